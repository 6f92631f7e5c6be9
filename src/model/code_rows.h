/* What one vCPU's exits did at places in the host kernel's code. It has names, and no address. */
#pragma once

#include "code_counts.h"
#include "model/routes.h"

/* Rows are sorted by these words, so the names are padded with zeros. */
struct code_key {
	uint64_t kind;
	uint64_t number; /* the bucket of a handler's time, or the index of a stack */
	uint64_t reason;
	char place[FUNCTION_NAME_SIZE], target[FUNCTION_NAME_SIZE];
};

struct code_row {
	struct code_key key;
	uint64_t count, ns;
};

/* Each stack is its functions from the outermost on, with semicolons between them. */
struct stacks {
	VEC(char *) texts;
	const char *event; /* what the samples on a CPU were taken by: "cycles" or "cpu-clock" */
	uint64_t sample_ns;
	bool misses_masked_code; /* no sample is taken while interrupts are off */
};

#define UNKNOWN_FUNCTION "[unknown]"

/* The stack of a sample that found the vCPU's thread in its VMM's own code. */
#define USER_SPACE_FRAME "[user space]"
