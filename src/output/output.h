/* Reports, checkups and exit reasons as a table, JSON or CSV. */
#pragma once

#include <stdio.h>

#include "arch/x86/dispatch/figures.h"
#include "arch/x86/dispatch/thunk_study.h"
#include "model/checkup.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,   /* only of `report` and `profile` */
	FORMAT_FOLDED, /* only of `profile` */
};

#define JSON_SCHEMA 1

struct page {
	const struct report *rows, *vms;   /* sorted; the second is by VM alone */
	size_t top;                        /* the most rows to print */
	bool in_series, is_first;          /* one of many intervals */
	const struct ladder_study *ladder; /* these three are for dispatch */
	const struct thunk_study *thunks;
	const struct filter *filter;
};

void table_print(FILE *out, const struct page *page);
void json_print(FILE *out, const struct page *page);
void csv_print(FILE *out, const struct page *page);

void table_print_dispatch(FILE *out, const struct page *page);
void json_print_dispatch(FILE *out, const struct page *page);

/* A line for each slow exit. */
void table_print_exits(FILE *out, const struct page *page);
void json_print_exits(FILE *out, const struct page *page);

void print_checkup(FILE *out, enum format format, const struct checkup *checkup,
		   const char *verdict);
/* Of one ISA, or with ISA_NONE of all. */
void print_reasons(FILE *out, enum format format, enum isa_id only);

static inline size_t rows_shown(const struct page *page, const struct report *report)
{
	return report->groups.count < page->top ? report->groups.count : page->top;
}
