/*
 * Tells libbpf where each hook attaches. Left to itself, it searches the kernel's types once more
 * for each hook and module, which is a third of our start-up.
 */
#pragma once

#include "collect/recipe.h"

struct targets {
	const struct recipe *recipe;
	int module_fd;
};

/* From before the programs are opened until they are closed. */
void targets_begin(struct targets *targets, const struct recipe *recipe);
void targets_end(struct targets *targets);
