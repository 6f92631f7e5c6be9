/* Attributes a pending exit to the row of its cause. */
#pragma once

#include "maps.h"
#include "operands.h"
#include "rows.h"

#define CAUSE_SEARCH 16
/* Failed and ignored accesses start here, so that a flood of other causes cannot hide one. */
#define FIRST_RARE_ROW (CAUSE_ROWS - 8)

static __always_inline struct cause_table *cause_table_of(const struct vcpu_stats *stats)
{
	return in_chunks(&cause_tables, &stats->head.keys);
}

static __always_inline bool awaits_attribution(const struct stats_head *head)
{
	return head->row == PENDING_ROW && head->pending.row == NO_ROW;
}

static __always_inline struct cause_row *cause_row_at(struct cause_table *cause_table, __u64 index)
{
	barrier_var(index); /* or the compiler drops the mask that the verifier needs */
	return past(cause_table->causes, index % CAUSE_ROWS * sizeof(struct cause_row));
}

static __always_inline bool is_row_of(const struct cause_row *cause,
				      const struct pending_exit *pending)
{
	return cause->row.key == pending->key && cause->operand == pending->operand &&
	       cause->rip == pending->rip;
}

static __always_inline __u64 first_cause_row(const struct pending_exit *pending)
{
	const __u64 golden_ratio = 0x9e3779b97f4a7c15;
	__u64 hash = (pending->key + pending->operand + pending->rip) * golden_ratio;

	return (hash >> 32) * (FIRST_RARE_ROW - CAUSE_SEARCH + 1) >> 32;
}

static __always_inline void add_pressure(struct cause_table *cause_table, __u32 more)
{
	if (cause_table->pressure >= CAUSE_TABLE_PRESSURE_LIMIT)
		return;
	cause_table->pressure += more;
	if (cause_table->pressure >= CAUSE_TABLE_PRESSURE_LIMIT && !wants_reading) {
		wants_reading = true;
		wake_user_space();
	}
}

/*
 * Returns the index of a row for the cause, or CAUSE_ROWS. A cause can come to have two rows, which
 * user space adds up. The function is global, so that the verifier walks its loop only once.
 */
__noinline int find_cause_row(struct cause_table *cause_table, const struct pending_exit *pending,
			      __u64 first)
{
	if (!cause_table || !pending)
		return CAUSE_ROWS;
	if (pending->key & (CAUSE_FAILED | CAUSE_IGNORED))
		first = FIRST_RARE_ROW;
	for (__u64 step = 0; step < CAUSE_SEARCH; step++) {
		struct cause_row *cause = cause_row_at(cause_table, first + step);

		if (!is_row_of(cause, pending)) {
			if (cause->row.exits != cause->released_at)
				continue;
			cause->row.key = pending->key;
			cause->operand = pending->operand;
			cause->rip = pending->rip;
			add_pressure(cause_table, 1);
		}
		return (int)((first + step) % CAUSE_ROWS);
	}
	add_pressure(cause_table, CAUSE_TABLE_PRESSURE_LIMIT);
	return CAUSE_ROWS;
}

static __always_inline struct probe_counts *probe_counts_at(struct cause_table *cause_table,
							    __u64 index)
{
	return &cause_table->probed[at_most(index, ROWS_PER_VCPU - 1)];
}

static __always_inline int count_way(struct cause_table *cause_table,
				     const struct pending_exit *pending)
{
	__u64 *exits = probe_counts_at(cause_table, pending->reason_row)->exits;

	if (pending->marks & MARK_TABLE)
		exits[WAY_TABLE]++;
	else if (!(pending->marks & MARK_SLOW_PATH))
		exits[WAY_FAST]++;
	else if (pending->marks & MARK_REFLECTED)
		exits[WAY_REFLECTED]++;
	else
		exits[WAY_ELSE]++;
	return 0;
}

/* An exit that has ended needs no note of its row, and so gives NO_ROW. */
static __always_inline struct exit_row *count_in_cause(struct stats_head *head,
						       struct cause_row *cause, __u64 index)
{
	head->pending.count++;
	if (index != NO_ROW)
		head->pending.row = FIRST_CAUSE_ROW + index;
	memory_barrier();
	cause->row.exits++;
	return &cause->row;
}

/* Counts the exit in the row of its cause, or else of its reason, and returns that row. */
static __noinline struct exit_row *attribute_by_search(struct vcpu_stats *stats)
{
	struct cause_table *cause_table = cause_table_of(stats);
	struct pending_exit *pending = &stats->head.pending;

	if (cause_table) {
		__u64 index = (__u32)find_cause_row(cause_table, pending, first_cause_row(pending));

		if (pending->marks & MARK_PROBED)
			count_way(cause_table, pending);
		if (index < CAUSE_ROWS)
			return count_in_cause(&stats->head, cause_row_at(cause_table, index),
					      index);
	}

	struct exit_row *row = row_at(stats, pending->reason_row);

	pending->count++;
	pending->row = pending->reason_row;
	row->exits++;
	return row;
}

/* The same, but quicker for a cause that is in its first row. It counts nothing for the probes. */
static __always_inline struct exit_row *attribute(struct vcpu_stats *stats, bool has_ended)
{
	const struct pending_exit *pending = &stats->head.pending;
	struct cause_table *cause_table = cause_table_of(stats);

	if (likely(cause_table)) {
		__u64 index = first_cause_row(pending);
		struct cause_row *cause = past(cause_table->causes, index * sizeof(*cause));

		if (likely(is_row_of(cause, pending)))
			return count_in_cause(&stats->head, cause, has_ended ? NO_ROW : index);
	}
	return attribute_by_search(stats);
}

static __always_inline struct exit_row *attributed_row(struct vcpu_stats *stats)
{
	__u64 index = stats->head.pending.row;
	struct cause_table *cause_table = index >= FIRST_CAUSE_ROW ? cause_table_of(stats) : NULL;

	return cause_table ? &cause_row_at(cause_table, index - FIRST_CAUSE_ROW)->row
			   : row_at(stats, index);
}

/* Attributes an exit that is still open, so that it shows in its row meanwhile. */
static __noinline int attribute_midway(struct vcpu_stats *stats)
{
	finish_cause(&stats->head, (const void *)stats->head.vcpu, BY_ADDRESS);
	if (stats->head.pending.marks & MARK_PROBED)
		attribute_by_search(stats);
	else
		attribute(stats, false);
	return 0;
}

static __always_inline void move_pending_time(struct vcpu_stats *stats, struct exit_row *row)
{
#pragma unroll
	for (int part = 0; part < PARTS; part++) {
		row->ns[part] += stats->rows[PENDING_ROW].ns[part];
		stats->rows[PENDING_ROW].ns[part] = 0;
	}
}

/* For an exit that will never end. */
static __always_inline void abandon_pending(struct vcpu_stats *stats)
{
	if (stats->head.pending.row == NO_ROW)
		attribute_midway(stats);
	move_pending_time(stats, attributed_row(stats));
	stats->head.row = stats->head.pending.reason_row;
}
