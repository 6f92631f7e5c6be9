/* Adds time to a culprit's row. */
#pragma once

#include "vcpu_stats.h"

static __always_inline struct culprit_table *culprit_table_of(const struct vcpu_stats *stats)
{
	if (!with_culprits || !stats || !explains_since)
		return NULL;

	/* In a global function, the verifier of 6.1 takes a key only from the stack. */
	struct stats_keys keys = stats->head.keys;

	return in_chunks(&culprit_tables, &keys);
}

static __always_inline __u64 note_of(const struct note *note, const struct stats_head *head)
{
	return note->exit == head->guest_ns ? note->value : 0;
}

static __always_inline void leave_note(struct note *note, const struct stats_head *head,
				       __u64 value)
{
	note->value = value;
	note->exit = head->state == STATE_GUEST ? -1ULL : head->guest_ns;
}

static __always_inline bool is_same_culprit(const struct culprit *a, const struct culprit *b)
{
	return a->kind == b->kind && a->id == b->id && a->part == b->part && a->tgid == b->tgid &&
	       a->reason == b->reason;
}

/* The name of a function or cgroup is looked up here, so that user space needs no address. */
static __always_inline void name_row(struct culprit_counts *counts, const struct culprit *culprit)
{
	static const char function[] = "%ps";
	const struct task_group *group = (const void *)culprit->id;

	counts->culprit = *culprit;
	counts->renames = 0;
	__builtin_memcpy(counts->name, culprit->comm, sizeof(culprit->comm));
	if (culprit->id && culprit->kind == CULPRIT_SLEEP)
		bpf_snprintf(counts->name, sizeof(counts->name), function, &counts->culprit.id,
			     sizeof(culprit->id));
	else if (bpf_core_field_exists(group->cfs_bandwidth.quota) && group &&
		 culprit->kind == CULPRIT_QUOTA)
		bpf_probe_read_kernel_str(counts->name, sizeof(counts->name),
					  BPF_CORE_READ(group, css.cgroup, kn, name));
}

static __always_inline void follow_name(struct culprit_counts *counts,
					const struct culprit *culprit)
{
	__u64 *comm = counts->culprit.comm;

	if (!culprit->tgid || counts->renames >= MAX_RENAMES ||
	    (comm[0] == culprit->comm[0] && comm[1] == culprit->comm[1]))
		return;
	counts->renames++;
	__builtin_memcpy(comm, culprit->comm, sizeof(culprit->comm));
	__builtin_memcpy(counts->name, culprit->comm, sizeof(culprit->comm));
}

/* The next two are global, so that the verifier walks their loops once. */

__noinline __u64 find_culprit_row(const struct culprit_table *table, const struct culprit *culprit)
{
	if (!table || !culprit)
		return CULPRIT_ROWS;
	for (__u64 index = 0; index < CULPRIT_ROWS && index < table->rows_used; index++)
		if (is_same_culprit(&table->rows[index].culprit, culprit))
			return index;
	return CULPRIT_ROWS;
}

__noinline __u64 find_released_row(const struct culprit_table *table)
{
	__u64 index = 0;

	while (table && index < CULPRIT_ROWS &&
	       table->rows[index].updates != table->rows[index].released_at)
		index++;
	return index;
}

/* Returns the index of the culprit's row, or CULPRIT_ROWS if there is no room. */
static __always_inline __u64 take_culprit_row(struct culprit_table *table,
					      const struct culprit *culprit)
{
	__u64 index = find_culprit_row(table, culprit);

	if (index < CULPRIT_ROWS) {
		follow_name(&table->rows[at_most(index, CULPRIT_ROWS - 1)], culprit);
		return index;
	}
	index = find_released_row(table);
	if (index >= NAMED_CULPRIT_ROWS / 2 && !wants_reading) {
		wants_reading = true;
		wake_user_space();
	}
	if (index >= CULPRIT_ROWS || (culprit->id && index >= NAMED_CULPRIT_ROWS))
		return CULPRIT_ROWS;
	name_row(&table->rows[at_most(index, CULPRIT_ROWS - 1)], culprit);
	if (index >= table->rows_used)
		table->rows_used = index + 1;
	return index;
}

/*
 * Adds the time, counts it so often, and puts the sample into the histogram unless that is 0. Time
 * that finds the table busy or full is not lost: reports show it as the rest of its part. A culprit
 * that finds no room for its name loses the name.
 */
__noinline int add_to_culprit(struct culprit_table *table, struct culprit *culprit, __u64 ns,
			      __u64 count, __u64 sample_ns)
{
	if (!with_culprits || !table || !culprit || !ns ||
	    __sync_lock_test_and_set(&table->busy, 1))
		return 0;

	__u64 index = take_culprit_row(table, culprit), part = culprit->part;

	if (index >= CULPRIT_ROWS && culprit->id) {
		culprit->id = culprit->comm[0] = culprit->tgid = 0;
		index = take_culprit_row(table, culprit);
	}
	if (index < CULPRIT_ROWS) {
		struct culprit_counts *counts = &table->rows[at_most(index, CULPRIT_ROWS - 1)];

		counts->row.ns[at_most(part, PARTS - 1)] += ns;
		counts->row.exits += count;
		if (sample_ns > counts->row.max_ns)
			counts->row.max_ns = sample_ns;
		if (sample_ns)
			record_long_stall(&counts->row, sample_ns);
		memory_barrier();
		counts->updates++;
	}
	memory_barrier();
	table->busy = 0;
	return 0;
}

static __always_inline void blame(struct culprit_table *table, struct culprit *culprit, __u64 ns)
{
	add_to_culprit(table, culprit, ns, 1, ns);
}

/* Moves a mark on to now, and returns from when on the time is still to be told. */
static __always_inline __u64 claim_time(__u64 *told_until, __u64 start, __u64 now)
{
	__u64 told = __sync_lock_test_and_set(told_until, now);

	return told > start ? told : start;
}
