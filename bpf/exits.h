/* The hot path: every exit and every entry. */
#pragma once

#include "explain.h"
#include "trace.h"

/* For the screen, one exit in this many also times the hook itself. */
#define HOOK_SAMPLE_PERIOD 256

/*
 * For an exit whose clock is running already. Up to 6.1, one vendor's module fires kvm_exit after a
 * point where the thread can be preempted.
 */
static __noinline int continue_exit(struct vcpu_stats *stats, __u64 now, __u32 row)
{
	charge_any(stats, now, begin_change(&stats->head, now), own_run_delay());
	stats->head.row = row;
	stats->head.adopted = false;
	end_change(&stats->head, now, STATE_KERNEL);
	return 0;
}

static __noinline int await_reason(struct vcpu_stats *stats, __u64 now, __u32 row)
{
	stats->head.awaits_reason = true;
	if (!defers_exits || !deferring)
		return continue_exit(stats, now, row);
	begin_pending(&stats->head.pending, LATE_REASON_CODE);
	stats->head.pending.reason_row = row;
	return continue_exit(stats, now, PENDING_ROW);
}

enum variant {
	COUNTS,
	TIMES,
	CAUSES, /* times, and causes when they are asked for */
};

static __always_inline int on_exit(void *const *arguments, enum variant variant, bool can_cast)
{
	bool with_times = variant != COUNTS;
	const struct kvm_vcpu *vcpu = exiting_vcpu(arguments, can_cast);
	const enum reach reach = reach_of_hooks(can_cast);

	if (!vcpu)
		return 0;

	struct vcpu_stats *stats = hinted_stats(cpu_of(vcpu));

	/* A new vCPU's first exit is seen with a count of 0 or 1; see is_same_vcpu(). */
	if (unlikely(!belongs_to(stats, vcpu)) ||
	    (variant != TIMES && unlikely(vcpu_field(vcpu, stat.exits, reach) <= 1)) ||
	    /* Without times, no other hook sees it change its thread. */
	    (variant != TIMES && unlikely(stats->head.runner != runner_of(vcpu, reach)))) {
		stats = claim_stats(vcpu, STATE_GUEST, true);
		if (!stats)
			return 0;
	}

	__u64 now = with_times ? clock_of(&stats->head) : 0;
	const char *code = (const char *)stats->head.code_address;
	__u64 key, index;

	if (likely(!runs_nested_guest(vcpu))) {
		key = code_of_exit(arguments, code, can_cast);
		index = hinted_row(stats, (__u8)key);
	} else {
		code = code_address(vcpu, true, can_cast);
		key = read_code(code, can_cast) | KEY_NESTED;
		index = hinted_row(stats, key);
	}

	struct row_base *base = base_of_row(stats, index);

	if (unlikely(base->row.key != key)) {
		key = without_flags(key);
		index = bounded_row(find_row(stats, key));
		if (with_times && has_late_reason(key))
			return await_reason(stats, now, index);
		base = base_of_row(stats, index);
	}

	struct stats_head *head = &stats->head;
	__u64 exits;

	if (variant == CAUSES && deferring && defer(head, vcpu, arguments, code, key, can_cast)) {
		head->pending.reason_row = index;
		index = PENDING_ROW;
		exits = head->pending.count + 1;
	} else {
		exits = ++base->row.exits;
	}

	if (!with_times)
		return 0;
	if (unlikely(head->state != STATE_GUEST))
		return continue_exit(stats, now, index);
	head->guest_ns += begin_change(head, now);
	head->row = index;
	end_change(head, now, STATE_EXITED);
	if (variant == CAUSES && unlikely(exits % HOOK_SAMPLE_PERIOD == 0) && !head->skips_clock) {
		head->hook_ns += bpf_ktime_get_ns() - now;
		head->hook_samples++;
	}
	return 0;
}

/*
 * User space loads one of these. An old verifier refuses the cast even in dead code, and a test of
 * a setting costs its three instructions even when the verifier has removed the branch.
 */
#define EXIT_PROGRAM(name, variant, can_cast)                                                      \
	SEC("tp_btf/kvm_exit") int name(void *const *arguments)                                    \
	{                                                                                          \
		return on_exit(arguments, variant, can_cast);                                      \
	}

/* clang-format off */
EXIT_PROGRAM(kvmlens_exit, TIMES, true)
EXIT_PROGRAM(kvmlens_exit_no_cast, TIMES, false)
EXIT_PROGRAM(kvmlens_exit_count, COUNTS, true)
EXIT_PROGRAM(kvmlens_exit_count_no_cast, COUNTS, false)
EXIT_PROGRAM(kvmlens_exit_causes, CAUSES, true)
EXIT_PROGRAM(kvmlens_exit_causes_no_cast, CAUSES, false)
/* clang-format on */

#define NOT_TIMED (-1ULL)

/*
 * For an exit that is not plain. Returns its stall, or NOT_TIMED. Global, so that the verifier does
 * not follow each of its ways through the rest of the hook.
 */
__noinline __u64 close_exit(struct vcpu_stats *stats, __u64 now, __u64 elapsed, __u64 polled_total,
			    bool awaited_page)
{
	if (!stats)
		return NOT_TIMED;

	struct stats_head *head = &stats->head;
	bool adopted = head->adopted;

	learn_reason(stats);
	charge(stats, now, elapsed, own_run_delay());
	if (head->state == STATE_GUEST) {
		count_loss(LOST_UNREPORTED);
		return NOT_TIMED;
	}
	if (!adopted && part_of_state(head->state) != PART_KERNEL)
		count_loss(LOST_MISSED_HOOK);

	__u64 stall = settle(stats, polled_total, awaited_page);

	head->adopted = false;
	return adopted ? NOT_TIMED : stall;
}

static __noinline int record_exit(struct vcpu_stats *stats, __u64 stall)
{
	if (stall != NOT_TIMED)
		record_stall(row_at(stats, stats->head.row), stall);
	return 0;
}

/* A plain exit is short, and has spent all its time on a CPU in KVM's handler. */
static __always_inline bool is_plain_exit(const struct stats_head *head, __u64 elapsed,
					  __u64 polled_total)
{
	return likely(head->state == STATE_EXITED) && likely(polled_total == head->poll_seen) &&
	       is_short(elapsed);
}

static __always_inline void end_pending_exit(struct vcpu_stats *stats, const struct kvm_vcpu *vcpu,
					     __u64 elapsed, __u64 polled_total, __u64 now,
					     bool can_cast)
{
	struct stats_head *head = &stats->head;
	__u64 stall = elapsed;
	bool is_plain = is_plain_exit(head, elapsed, polled_total);

	if (!is_plain)
		stall = close_exit(stats, now, elapsed, polled_total, awaited_page(vcpu));

	bool is_attributed = head->pending.row != NO_ROW;

	if (!is_attributed)
		finish_cause(head, vcpu, reach_of_hooks(can_cast));
	if (tracing && unlikely(traced_ns(stats, is_plain ? elapsed : 0, stall) >= slower_than_ns))
		trace_exit(stats, is_plain ? elapsed : 0, now);

	struct exit_row *row = is_attributed ? attributed_row(stats) : attribute(stats);

	if (is_plain)
		row->ns[PART_KERNEL] += elapsed;
	else
		move_pending_time(stats, row);
	record_stall(row, stall);
	head->row = head->pending.reason_row;
}

static __always_inline int on_entry(const struct kvm_vcpu *vcpu, bool can_defer, bool can_cast)
{
	if (!vcpu)
		return 0;

	struct vcpu_stats *stats = hinted_stats(cpu_of(vcpu));

	if (unlikely(!belongs_to(stats, vcpu))) {
		stats = claim_stats(vcpu, STATE_KERNEL, false);
		if (!stats)
			return 0;
	}

	struct stats_head *head = &stats->head;
	__u64 now = clock_of(head), elapsed = begin_change(head, now);
	__u64 polled_total = polled_ns(vcpu, reach_of_hooks(can_cast));

	if (can_defer && with_culprits && explains_since &&
	    (!is_plain_exit(head, elapsed, polled_total) || is_fault(open_key(stats))))
		explain_exit(stats, now, elapsed, polled_total, awaited_page(vcpu));
	if (can_defer && head->row == PENDING_ROW) {
		end_pending_exit(stats, vcpu, elapsed, polled_total, now, can_cast);
	} else if (is_plain_exit(head, elapsed, polled_total)) {
		struct row_base *base = base_of_row(stats, bounded_row(head->row));

		base->row.ns[PART_KERNEL] += elapsed;
		record_stall(&base->row, elapsed);
	} else {
		record_exit(stats,
			    close_exit(stats, now, elapsed, polled_total, awaited_page(vcpu)));
	}
	if (can_defer)
		head->pending.marks = 0;
	end_change(head, now, STATE_GUEST);
	return 0;
}

#define ENTRY_PROGRAM(name, can_defer, can_cast)                                                   \
	SEC("tp_btf/kvm_entry") int name(void *const *arguments)                                   \
	{                                                                                          \
		return on_entry(entering_vcpu(arguments, can_cast), can_defer, can_cast);          \
	}

/* clang-format off */
ENTRY_PROGRAM(kvmlens_entry, false, true)
ENTRY_PROGRAM(kvmlens_entry_no_cast, false, false)
ENTRY_PROGRAM(kvmlens_entry_causes, true, true)
ENTRY_PROGRAM(kvmlens_entry_causes_no_cast, true, false)
/* clang-format on */
