/* Finds a reason's row in a vCPU's stats. */
#pragma once

#include "arch_state.h"

static __always_inline __u64 row_hint(__u64 key)
{
	__u64 hint = hash_of_key(key);

	barrier_var(hint); /* or the compiler drops the mask that the verifier needs */
	return hint % ROW_HINTS;
}

/* The index, or OTHER_ROW. From C, the compiler adds a move, and the verifier loses the bound. */
#define at_most(index, last)                                                                       \
	({                                                                                         \
		__u64 bounded = (index);                                                           \
		asm("if %0 <= %1 goto +1\n%0 = %2" : "+r"(bounded) : "i"(last), "i"(OTHER_ROW));   \
		bounded;                                                                           \
	})

static __always_inline __u64 bounded_row(__u64 index)
{
	return at_most(index, PENDING_ROW);
}

static __always_inline __u64 hinted_row(const struct vcpu_stats *stats, __u64 key)
{
	return bounded_row(stats->row_hints[key >> 8 ? row_hint(key) : key]);
}

/* A row at a constant distance from a pointer, which saves the addition of that distance. */
struct row_base {
	char before[__builtin_offsetof(struct vcpu_stats, rows)];
	struct exit_row row;
};

static __always_inline struct row_base *base_of_row(struct vcpu_stats *stats, __u64 bounded_index)
{
	struct row_base *base = (void *)stats + bounded_index * sizeof(struct exit_row);

	barrier_var(base); /* or the compiler works it out again at each use */
	return base;
}

static __always_inline struct exit_row *row_at(struct vcpu_stats *stats, __u64 index)
{
	return &stats->rows[bounded_row(index)];
}

/* Global, or the verifier would walk the rest of each caller once for every row. */
__noinline __u64 find_row(struct vcpu_stats *stats, __u64 key)
{
	if (!stats)
		return OTHER_ROW;

	__u64 used = stats->head.rows_used, index;

	for (index = OTHER_ROW + 1; index < ROWS_PER_VCPU; index++) {
		if (index >= used) {
			stats->rows[index].key = key;
			memory_barrier();
			stats->head.rows_used = used + 1;
		} else if (stats->rows[index].key != key) {
			continue;
		}
		/* Without a hint, an exit with a late reason always takes the slow way. */
		if (!has_late_reason(key) || !(timed || defers_exits))
			stats->row_hints[row_hint(key)] = index;
		return index;
	}
	return OTHER_ROW;
}
