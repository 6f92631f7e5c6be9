/* Follows every path that one exit code can take through the dispatch functions. */
#pragma once

#include "arch/x86/decoder/kernel_text.h"

#define MAX_MATCHES 16

struct table_branch {
	uint64_t address; /* 0 if it was not reached */
	uint64_t table;
	enum branch_kind kind;
};

struct walk {
	const char *problem;
	struct table_branch branch;
	uint64_t matches[MAX_MATCHES]; /* each JE or JNE that found the code equal to something */
	size_t match_count;
};

/* Keeps the text that it has read and decoded, from one walk to the next. */
struct dispatch;

struct dispatch *dispatch_open(const struct kernel_code *kernel, const struct symbol *entry);
void dispatch_close(struct dispatch *dispatch);

/* The match at the address `denied`, if not 0, goes the other way. */
struct walk dispatch_walk(struct dispatch *dispatch, uint64_t code, uint64_t denied);

/* Whether the last walk passed that instruction. */
bool dispatch_passed(struct dispatch *dispatch, uint64_t address);
