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

/* The compiler would add to a copy of the pointer, which takes one more instruction. */
static __always_inline void *past(const void *pointer, __u64 bytes)
{
	asm("%0 += %1" : "+r"(bytes) : "r"(pointer));
	return (void *)bytes;
}

static __always_inline __u64 bounded_row(__u64 index)
{
	return at_most(index, PENDING_ROW);
}

static __always_inline __u64 hinted_row(const struct vcpu_stats *stats, __u64 key)
{
	const struct vcpu_stats *moved = past(stats, key >> 8 ? row_hint(key) : key);

	return bounded_row(moved->row_hints[0]);
}

/* A row at a constant distance from a pointer, which saves the addition of that distance. */
struct row_base {
	char before[__builtin_offsetof(struct vcpu_stats, rows)];
	struct exit_row row;
};

static __always_inline struct row_base *base_of_row(struct vcpu_stats *stats, __u64 bounded_index)
{
	return past(stats, bounded_index * sizeof(struct exit_row));
}

static __always_inline struct exit_row *row_at(struct vcpu_stats *stats, __u64 index)
{
	return &base_of_row(stats, bounded_row(index))->row;
}

static __always_inline __u64 open_reason_row(const struct stats_head *head)
{
	return head->row == PENDING_ROW ? head->pending.reason_row : head->row;
}

/* The key of the exit that the vCPU is in, or was in last. */
static __always_inline __u64 open_key(struct vcpu_stats *stats)
{
	return row_at(stats, open_reason_row(&stats->head))->key;
}

static __always_inline __u8 traits_of(__u64 key)
{
	enum cause_kind kind = cause_kind_of(key);

	return kind | (is_finished_later(kind) || key & KEY_NESTED ? TRAIT_UNFINISHED : 0) |
	       (is_fault(key) ? TRAIT_EVENTFUL : 0);
}

/* Global, or the verifier would walk the rest of each caller once for every row. */
__noinline __u64 take_row(struct vcpu_stats *stats, __u64 key)
{
	if (!stats)
		return OTHER_ROW;

	__u64 used = stats->head.rows_used;

	for (__u64 index = OTHER_ROW + 1; index < ROWS_PER_VCPU; index++) {
		if (index >= used) {
			stats->rows[index].key = key;
			memory_barrier();
			stats->head.rows_used = used + 1;
			return index;
		}
		if (stats->rows[index].key == key)
			return index;
	}
	return OTHER_ROW;
}

/* Also leaves a hint for the next exit. */
__noinline __u64 find_row(struct vcpu_stats *stats, __u64 key)
{
	__u64 index = bounded_row(take_row(stats, key));

	if (!stats)
		return OTHER_ROW;
	stats->row_traits[index] = traits_of(key);
	/* Without a hint, an exit with a late reason always takes the long way. */
	if (index != OTHER_ROW && (!has_late_reason(key) || !(timed || defers_exits)))
		stats->row_hints[row_hint(key)] = index;
	return index;
}
