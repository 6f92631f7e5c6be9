/* A profile as a table, JSON, CSV or folded stacks. */
#pragma once

#include "output/output.h"
#include "profile/profile.h"

/* Lists so many functions for each reason and state; SIZE_MAX is the format's default. */
void profile_print(FILE *out, enum format format, const struct profile *profile, size_t top);
