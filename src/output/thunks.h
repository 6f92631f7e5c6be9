/* The parts of dispatch's report on all thunk sites, and on the handlers' own times. */
#pragma once

#include "output/json_values.h"
#include "output/output.h"

void table_print_thunks(FILE *out, const struct page *page);
void json_put_thunks(json_t *document, const struct page *page);

void table_print_handler_times(FILE *out, const struct page *page);
/* Returns null unless the handlers were timed. */
json_t *json_of_handler_times(const struct page *page, const struct group *group);
