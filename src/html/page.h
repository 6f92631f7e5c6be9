/* A recording as one page that needs nothing else. It is well-formed XML too, and has no script. */
#pragma once

#include "html/sections.h"

void html_print_head(FILE *out, const char *title, const struct snapshot *snapshot);
void html_print_page(FILE *out, const struct html_page *page);
