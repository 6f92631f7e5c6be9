/* A profile as one page of flame graphs. It zooms by its style sheet, and has no script. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

void html_print_flame_graphs(FILE *out, const struct profile *profile, const char *release);
