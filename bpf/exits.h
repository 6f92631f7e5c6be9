/* The hook on every exit. */
#pragma once

#include "vcpu_stats.h"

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
	begin_pending(&stats->head, LATE_REASON_CODE);
	begin_close_watch(&stats->head.pending);
	stats->head.pending.reason_row = row;
	return continue_exit(stats, now, PENDING_ROW);
}

enum variant {
	COUNTS,
	TIMES,
	CAUSES, /* times, and causes when they are asked for */
};

/* Makes the exit pending if its cause is wanted, and returns whether it is. */
static __always_inline bool await_cause(struct stats_head *head, const struct kvm_vcpu *vcpu,
					void *const *arguments, const char *code, __u64 key,
					enum cause_kind kind, bool can_cast)
{
	__u32 wanted = deferring;

	if (wanted == DEFER_NONE || (wanted == DEFER_CAUSES && !kind))
		return false;
	if (unlikely(wanted == DEFER_ALL))
		head->traits |= TRAIT_UNFINISHED;
	defer(head, vcpu, arguments, code, key, kind, wanted == DEFER_ALL, can_cast);
	return true;
}

/* Without times, no other hook sees a vCPU change its thread, or a new one take its address. */
static __always_inline bool is_as_claimed(const struct vcpu_stats *stats,
					  const struct kvm_vcpu *vcpu, enum reach reach)
{
	/* A new vCPU's first exit is seen with a count of 0 or 1; see is_same_vcpu(). */
	return belongs_to(stats, vcpu) && likely(vcpu_field(vcpu, stat.exits, reach) > 1) &&
	       likely(stats->head.runner == runner_of(vcpu, reach));
}

static __always_inline void leave_guest(struct stats_head *head, __u64 now)
{
	__u64 guest_ns = head->guest_ns - head->since;

	clear_in_order(head, since);
	head->guest_ns = guest_ns + now;
	end_change_to(head, now, STATE_EXITED);
}

/* The long way, which serves any exit. */
static __always_inline int on_any_exit(const struct kvm_vcpu *vcpu, void *const *arguments,
				       enum variant variant, bool can_cast)
{
	struct vcpu_stats *stats = hinted_stats(cpu_of(vcpu));

	if (variant == TIMES ? !belongs_to(stats, vcpu)
			     : !is_as_claimed(stats, vcpu, reach_of_hooks(can_cast))) {
		stats = claim_stats(vcpu, STATE_GUEST, true);
		if (!stats)
			return 0;
	}

	struct stats_head *head = &stats->head;
	__u64 now = variant == COUNTS ? 0 : clock_of(head), key;
	const char *code = (const char *)head->code_address;

	if (runs_nested_guest(vcpu)) {
		code = code_address(vcpu, true, can_cast);
		key = read_code(code, can_cast) | KEY_NESTED;
	} else {
		key = code_of_exit(arguments, code, can_cast);
	}

	__u64 index = hinted_row(stats, key);

	if (row_at(stats, index)->key != key) {
		key = without_flags(key);
		index = find_row(stats, key);
		if (variant != COUNTS && has_late_reason(key))
			return await_reason(stats, now, index);
	}
	if (variant == CAUSES) {
		head->pending.reason_row = index;
		head->traits = stats->row_traits[bounded_row(index)];
	}
	if (variant == CAUSES &&
	    await_cause(head, vcpu, arguments, code, key, head->traits & TRAIT_KIND, can_cast)) {
		index = PENDING_ROW;
	} else {
		row_at(stats, index)->exits++;
	}
	if (variant == COUNTS)
		return 0;
	if (head->state != STATE_GUEST)
		return continue_exit(stats, now, index);
	head->row = index;
	leave_guest(head, now);
	return 0;
}

/*
 * The short way, for a known vCPU and reason. Returns whether it has served the exit. It keeps few
 * values across calls, since the program saves and restores a register for each.
 */
static __always_inline bool on_usual_exit(const struct kvm_vcpu *vcpu, void *const *arguments,
					  enum variant variant, bool can_cast, __u64 *now)
{
	struct vcpu_stats *stats;

	if (variant == COUNTS ? !follow_hint(cpu_of(vcpu), &stats) ||
					!is_as_claimed(stats, vcpu, reach_of_hooks(can_cast))
			      : !find_timed(cpu_of(vcpu), vcpu, &stats) ||
					unlikely(stats->head.state != STATE_GUEST))
		return false;
	if (unlikely(runs_nested_guest(vcpu)))
		return false;

	struct stats_head *head = &stats->head;
	__u64 key = code_of_exit(arguments, (const char *)head->code_address, can_cast);
	__u64 index = hinted_row(stats, (__u8)key);
	__u8 traits = variant == CAUSES ? stats->row_traits[index] : 0;

	/* While the state is STATE_GUEST, no reader minds which row is open. */
	if (variant != COUNTS)
		head->row = index;
	if (variant == CAUSES) {
		head->pending.reason_row = index;
		head->traits = traits;
	}

	struct row_base *base = base_of_row(stats, index);

	if (unlikely(base->row.key != key))
		return false;
	if (variant == CAUSES &&
	    await_cause(head, vcpu, arguments, (const char *)head->code_address, key,
			traits & TRAIT_KIND, can_cast))
		store_constant(head, row, PENDING_ROW);
	else
		base->row.exits++;
	if (variant != COUNTS)
		leave_guest(head, *now = bpf_ktime_get_ns());
	return true;
}

/*
 * User space loads one of these. An old verifier refuses the cast even in dead code, and a test of
 * a setting costs its three instructions even when the verifier has removed the branch.
 */
#define EXIT_PROGRAM(name, variant, can_cast)                                                      \
	static __noinline long name##_any(const struct kvm_vcpu *vcpu, void *const *arguments)     \
	{                                                                                          \
		return ignored(vcpu ? on_any_exit(vcpu, arguments, variant, can_cast) : 0);        \
	}                                                                                          \
	SEC("tp_btf/kvm_exit") long name(void *const *arguments)                                   \
	{                                                                                          \
		const struct kvm_vcpu *vcpu = exiting_vcpu(arguments, can_cast);                   \
		__u64 now = 0;                                                                     \
                                                                                                   \
		if (likely(vcpu && on_usual_exit(vcpu, arguments, variant, can_cast, &now)))       \
			return (long)now;                                                          \
		return name##_any(vcpu, arguments);                                                \
	}

/* clang-format off */
EXIT_PROGRAM(kvmlens_exit, TIMES, true)
EXIT_PROGRAM(kvmlens_exit_no_cast, TIMES, false)
EXIT_PROGRAM(kvmlens_exit_count, COUNTS, true)
EXIT_PROGRAM(kvmlens_exit_count_no_cast, COUNTS, false)
EXIT_PROGRAM(kvmlens_exit_causes, CAUSES, true)
EXIT_PROGRAM(kvmlens_exit_causes_no_cast, CAUSES, false)
/* clang-format on */
