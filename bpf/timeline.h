/*
 * A vCPU's timeline. Each hook closes the stretch since the one before and charges it to one part,
 * so the parts cannot overlap or leave a gap.
 */
#pragma once

#include "rows.h"

/* Returns the length of the stretch. Readers wait until end_change(). */
static __always_inline __u64 begin_change(struct slot_head *head, __u64 now)
{
	__u64 elapsed = now - head->since;

	head->since = 0;
	barrier();
	return elapsed;
}

static __always_inline void end_change(struct slot_head *head, __u64 now, enum vcpu_state state)
{
	head->state = state;
	barrier();
	head->since = now;
}

static __always_inline __u64 smaller(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

/* Charges a stretch that may hold a wait for a CPU, which only the scheduler saw. */
static __always_inline void charge(struct slot *slot, __u64 elapsed, __u64 run_delay)
{
	struct slot_head *head = &slot->head;
	struct exit_row *row = row_at(slot, head->row);
	/* The scheduler has another clock. */
	__u64 waited = smaller(run_delay - head->run_delay_seen, elapsed);
	__u32 state = head->state;

	head->run_delay_seen = run_delay;
	if (state == STATE_GUEST) {
		head->guest_ns += elapsed;
		return;
	}
	if (waited && unlikely(head->wait_is_unknown)) {
		head->wait_is_unknown = false;
		head->unknown_waits++;
	} else if (waited) {
		row->ns[PART_RUNQUEUE] += waited;
		head->open_stall_ns += waited;
		elapsed -= waited;
	}

	enum part part = part_of_state(state);

	if (part == PART_KERNEL) {
		head->open_kernel_ns += elapsed;
		return;
	}
	row->ns[part] += elapsed;
	if (part <= LAST_STALL_PART)
		head->open_stall_ns += elapsed;
}

/* Moves the open exit's time on the CPU into its row, and returns its stall. */
static __always_inline __u64 settle(struct slot *slot, __u64 polled_total)
{
	struct slot_head *head = &slot->head;
	struct exit_row *row = row_at(slot, head->row);
	__u64 polled = smaller(polled_total - head->poll_seen, head->open_kernel_ns);
	__u64 kernel = head->open_kernel_ns - polled, stall = head->open_stall_ns + kernel;

	row->ns[PART_POLL] += polled;
	row->ns[PART_KERNEL] += kernel;
	head->poll_seen = polled_total;
	head->open_kernel_ns = head->open_stall_ns = 0;
	return stall;
}

/* Global, so that the verifier walks its many ways once. */
__noinline int record_long_stall(struct exit_row *row, __u64 stall)
{
	__u64 bucket = bucket_of(stall);

	barrier_var(bucket);
	if (row && bucket < BUCKETS)
		row->buckets[bucket]++;
	return 0;
}

static __always_inline void record_stall(struct exit_row *row, __u64 stall)
{
	if (unlikely(stall > row->max_ns))
		row->max_ns = stall;
	if (likely(stall < 1 << SHORT_NS_BITS))
		row->buckets[bucket_of_short(stall)]++;
	else
		record_long_stall(row, stall);
}

static __always_inline __u64 own_run_delay(void)
{
	return bpf_get_current_task_btf()->sched_info.run_delay;
}

/* Called by the vCPU's own thread. */
static __always_inline void change_state(struct slot *slot, enum vcpu_state state, __u64 run_delay)
{
	__u64 now = bpf_ktime_get_ns();

	charge(slot, begin_change(&slot->head, now), run_delay);
	end_change(&slot->head, now, state);
}
