/* A snapshot's stacks, summed by VM and exit reason. */
#pragma once

#include "model/report.h"

enum run_state {
	ON_CPU,
	ASLEEP,
	RUN_STATES,
};

extern const char *const run_state_names[RUN_STATES];

struct weighed_stack {
	uint64_t index; /* among the snapshot's stacks */
	uint64_t count, ns;
};

/* What one reason's exits of one VM did in one state. */
struct stack_set {
	VEC(struct weighed_stack) stacks;
	uint64_t count, ns; /* the count is of samples; on a CPU, the time is an estimate from it */
};

struct profiled_reason {
	uint64_t serial, key;
	const struct group *vm;
	struct reason reason;
	uint64_t exits;
	struct stack_set states[RUN_STATES];
};

/* It points into its snapshot. */
struct profile {
	const struct snapshot *snapshot;
	struct report vms;
	VEC(struct profiled_reason) reasons; /* the most time on a CPU first */
};

struct profiled_function {
	const char *name; /* points into a stack, and does not end with the name */
	size_t length;
	uint64_t self_count, self_ns, total_ns;
};

typedef VEC(struct profiled_function) function_list;

void profile_build(struct profile *profile, const struct snapshot *snapshot,
		   const struct filter *filter);
void profile_free(struct profile *profile);

/* Each function of the stacks, with the most time of its own first. */
function_list profile_functions(const struct profile *profile, const struct stack_set *set);

static inline const char *stack_text(const struct profile *profile,
				     const struct weighed_stack *stack)
{
	return profile->snapshot->stacks->texts.items[stack->index];
}

/* VM;REASON. It is safe for a terminal, and has no other semicolon. Free it. */
char *profile_label(const struct profiled_reason *reason);

/* How the samples were taken, and what they leave out: a line for each remark. Free the text. */
char *profile_remarks(const struct profile *profile);
