/*
 * A vCPU's timeline. Each hook closes the stretch since the one before and charges it to one part,
 * so the parts cannot overlap or leave a gap.
 */
#pragma once

#include "rows.h"

/* Without the clock, the timeline still moves, as readers rely on that. */
static __always_inline __u64 clock_of(const struct stats_head *head)
{
	return likely(head->timed_vcpu) ? bpf_ktime_get_ns() : head->since + 1;
}

/* Returns the length of the stretch. Readers wait until end_change(). */
static __always_inline __u64 begin_change(struct stats_head *head, __u64 now)
{
	__u64 elapsed = now - head->since;

	clear_in_order(head, since);
	return elapsed;
}

/* The same as end_change(), for a state that is a constant. */
#define end_change_to(head, now, next)                                                             \
	do {                                                                                       \
		store_constant(head, state, next);                                                 \
		store_in_order((head)->since, now);                                                \
	} while (0)

static __always_inline void end_change(struct stats_head *head, __u64 now, enum vcpu_state state)
{
	head->state = state;
	store_in_order(head->since, now);
}

/* The exit was seen to begin and has its reason, and no wait for a CPU can have gone unseen. */
static __always_inline bool is_known_in_kvm(__u32 state)
{
	return state == STATE_EXITED || state == STATE_RESUMED;
}

static __always_inline __u64 smaller(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline __u64 larger(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

static __always_inline void add_stall(struct stats_head *head, struct exit_row *row, enum part part,
				      __u64 ns)
{
	row->ns[part] += ns;
	head->open_ns[part] += ns;
}

/* The part of a stretch that was a wait for a CPU. */
static __always_inline __u64 waited_ns(struct stats_head *head, __u64 now, __u64 elapsed,
				       __u64 run_delay)
{
	__u64 waited = run_delay - head->run_delay_seen, since_wake_up = now - head->wake.at;
	bool is_unknown = head->wait_is_unknown;

	head->run_delay_seen = run_delay;
	head->wait_is_unknown = false;
	/* run_delay misses the time that an idle CPU takes to wake. */
	if (head->state >= FIRST_ASLEEP_STATE && since_wake_up <= elapsed)
		return since_wake_up;
	if (waited && unlikely(is_unknown)) {
		head->unknown_waits++;
		waited = wait_after_wake_up(waited, now - elapsed, head->wake.at);
	}
	return smaller(waited, elapsed); /* the scheduler has another clock */
}

/* Global, so that the verifier walks its many ways once. */
__noinline int charge_any(struct vcpu_stats *stats, __u64 now, __u64 elapsed, __u64 run_delay)
{
	if (!stats)
		return 0;

	struct stats_head *head = &stats->head;
	struct exit_row *row = row_at(stats, head->row);
	__u64 waited = waited_ns(head, now, elapsed, run_delay);
	__u32 state = head->state;

	head->traits |= TRAIT_EVENTFUL;
	if (state == STATE_GUEST) {
		head->guest_ns += elapsed;
		return 0;
	}
	if (waited) {
		add_stall(head, row, PART_RUNQUEUE, waited);
		elapsed -= waited;
	}
	if (part_of_state(state) == PART_KERNEL) {
		head->open_ns[PART_KERNEL] += elapsed;
		return 0;
	}
	if (rests_in_vmm(state)) {
		__u64 slept = smaller(head->wake.slept_ns, elapsed);

		head->wake.slept_ns = 0;
		add_stall(head, row, PART_VMM, elapsed - slept);
		elapsed = slept;
		if (state == STATE_INTERRUPTED && slept)
			head->last_stop_ns = slept;
		if (state == STATE_INTERRUPTED && slept < PAUSE_NS) {
			head->open_stop_ns += slept;
			return 0;
		}
	}

	enum part part = part_of_state(state);

	if (part <= LAST_STALL_PART)
		add_stall(head, row, part, elapsed);
	else
		row->ns[part] += elapsed;
	return 0;
}

/* Charges the stretch that ends now. Most are spent in KVM or the VMM, with no wait for a CPU. */
static __always_inline void charge(struct vcpu_stats *stats, __u64 now, __u64 elapsed,
				   __u64 run_delay)
{
	struct stats_head *head = &stats->head;
	bool has_waited = run_delay != head->run_delay_seen;

	if (!has_waited && part_of_state(head->state) == PART_KERNEL)
		head->open_ns[PART_KERNEL] += elapsed;
	else if (!has_waited && head->state == STATE_VMM)
		add_stall(head, row_at(stats, head->row), PART_VMM, elapsed);
	else
		charge_any(stats, now, elapsed, run_delay);
}

/* The guest has not run since its brief stops and does not want to, so the stops are no stall. */
static __always_inline void excuse_stops(struct vcpu_stats *stats)
{
	if (unlikely(stats->head.open_stop_ns)) {
		row_at(stats, stats->head.row)->ns[PART_STOPPED] += stats->head.open_stop_ns;
		stats->head.open_stop_ns = 0;
	}
}

static __always_inline void note_hang(struct vcpu_stats *stats, __u64 ns)
{
	struct stats_head *head = &stats->head;

	if (ns <= HANG_NS || ns <= head->hang.ns)
		return;
	head->hang.ns = ns;
	head->hang.key = open_key(stats);
	__builtin_memcpy(head->hang.parts, head->open_ns, sizeof(head->open_ns));
}

/* Moves the rest of the open exit's time into its row, and returns its stall. */
static __always_inline __u64 settle(struct vcpu_stats *stats, __u64 polled_total, bool awaited_page)
{
	struct stats_head *head = &stats->head;
	struct exit_row *row = row_at(stats, head->row);
	__u64 *open = head->open_ns, polled = polled_total - head->polled_ns_seen;

	if (polled) {
		head->polled_ns_seen = polled_total;
		polled = smaller(polled, open[PART_KERNEL]);
		open[PART_KERNEL] -= polled;
		if (awaited_page)
			add_stall(head, row, PART_BLOCKED, polled);
		else
			row->ns[PART_POLL] += polled;
	}
	row->ns[PART_KERNEL] += open[PART_KERNEL];

	__u64 own_stall = open[PART_KERNEL] + open[PART_VMM] + open[PART_BLOCKED];
	__u64 stall = own_stall + open[PART_RUNQUEUE];

	note_hang(stats, own_stall);
	/* A throttle's stops are stall, but no hang. */
	if (unlikely(head->open_stop_ns)) {
		row->ns[PART_VMM] += head->open_stop_ns;
		stall += head->open_stop_ns;
		head->open_stop_ns = 0;
	}
	__builtin_memset(open, 0, sizeof(head->open_ns));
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

static __always_inline bool is_short(__u64 ns)
{
	return likely(ns < 1 << SHORT_NS_BITS);
}

/* Where in the histogram each short time's bucket lies, in bytes. A search would take 14 steps. */
const volatile __u8 short_buckets[1 << (SHORT_NS_BITS - BUCKET_UNIT_SHIFT)] = { 0 };

static __always_inline void record_stall(struct exit_row *row, __u64 stall)
{
	if (unlikely(stall > row->max_ns))
		row->max_ns = stall;
	if (is_short(stall))
		++*(__u32 *)((char *)row->buckets + short_buckets[stall >> BUCKET_UNIT_SHIFT]);
	else
		record_long_stall(row, stall);
}

static __always_inline __u64 own_run_delay(void)
{
	return bpf_get_current_task_btf()->sched_info.run_delay;
}

/* Called by the vCPU's own thread. */
static __always_inline void change_state(struct vcpu_stats *stats, enum vcpu_state state,
					 __u64 run_delay)
{
	__u64 now = clock_of(&stats->head);

	charge(stats, now, begin_change(&stats->head, now), run_delay);
	if (state == STATE_HALTED)
		excuse_stops(stats);
	end_change(&stats->head, now, state);
}

static __always_inline __u64 time_awake(const struct task_struct *task)
{
	return task->se.sum_exec_runtime + task->sched_info.run_delay;
}

/* The scheduler's clock and ours drift apart, so an estimate holds only for this long. */
#define MAX_AWAKE_NS 10000000000ULL

/*
 * Returns when a thread that rests in its VMM fell asleep. No hook sees that, but since its last
 * wake-up the thread has only run and waited for a CPU.
 */
static __always_inline __u64 fell_asleep(const struct stats_head *head,
					 const struct task_struct *task)
{
	__u64 earliest = head->since > head->wake.at ? head->since : head->wake.at;
	__u64 estimate = head->wake.awake_base + time_awake(task);

	if (!head->wake.awake_base || head->wait_is_unknown ||
	    earliest - (head->wake.at ?: head->born) > MAX_AWAKE_NS)
		return earliest;
	return estimate > earliest ? estimate : earliest;
}
