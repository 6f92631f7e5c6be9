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
	return with_cause_tables ? in_chunks(&cause_tables, &stats->head.keys) : NULL;
}

static __always_inline bool awaits_attribution(const struct stats_head *head)
{
	return head->row == PENDING_ROW && head->pending.row == NO_ROW;
}

static __always_inline struct cause_row *cause_row_at(struct cause_table *cause_table, __u64 index)
{
	barrier_var(index); /* or the compiler drops the mask that the verifier needs */
	return &cause_table->causes[index % CAUSE_ROWS];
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
	__u64 hash =
		(pending->key + pending->operand * 0x10001 + (pending->rip << 9)) * golden_ratio;

	if (unlikely(pending->key & (CAUSE_FAILED | CAUSE_IGNORED)))
		return FIRST_RARE_ROW;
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

static __noinline int count_way(struct cause_table *cause_table, const struct pending_exit *pending)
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

/* Counts the exit in the row of its cause, or else of its reason, and returns that row. */
static __always_inline struct exit_row *attribute(struct vcpu_stats *stats)
{
	struct pending_exit *pending = &stats->head.pending;
	struct cause_table *cause_table = cause_table_of(stats);
	struct exit_row *row;

	pending->count++;
	if (likely(cause_table)) {
		if (unlikely(pending->marks & MARK_PROBED))
			count_way(cause_table, pending);

		__u64 index = first_cause_row(pending);
		struct cause_row *cause = cause_row_at(cause_table, index);

		barrier_var(cause); /* or the compiler works it out again at each use */
		if (unlikely(!is_row_of(cause, pending))) {
			index = find_cause_row(cause_table, pending, index);
			cause = cause_row_at(cause_table, index);
		}
		if (likely(index < CAUSE_ROWS)) {
			pending->row = FIRST_CAUSE_ROW + index;
			memory_barrier();
			cause->row.exits++;
			return &cause->row;
		}
	}
	pending->row = pending->reason_row;
	row = row_at(stats, pending->reason_row);
	row->exits++;
	return row;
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
	attribute(stats);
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
