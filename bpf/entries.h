/* The hook on every entry, which ends the open exit. */
#pragma once

#include "explain.h"
#include "trace.h"

#define NOT_TIMED (-1ULL)
/* For the screen, an entry also times itself if these bits of the guest's time are 0. */
#define HOOK_SAMPLE_BITS 0x3fc0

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

static __always_inline __u64 polls_of(const struct kvm_vcpu *vcpu, bool can_cast)
{
	return vcpu_field(vcpu, stat.generic.halt_attempted_poll, reach_of_hooks(can_cast));
}

static __always_inline __u64 stall_of_exit(struct vcpu_stats *stats, const struct kvm_vcpu *vcpu,
					   __u64 now, __u64 elapsed, __u64 polled_total)
{
	if (unlikely(!is_known_in_kvm(stats->head.state)))
		return close_exit(stats, now, elapsed, polled_total, awaited_page(vcpu));
	stats->head.open_ns[PART_KERNEL] += elapsed;
	return settle(stats, polled_total, awaited_page(vcpu));
}

/* Attributes the pending exit unless that is done, and returns its row. */
static __always_inline struct exit_row *end_pending(struct vcpu_stats *stats,
						    const struct kvm_vcpu *vcpu, bool is_plain,
						    __u64 stall, __u64 now, bool can_cast)
{
	struct stats_head *head = &stats->head;
	bool is_attributed = !is_plain && head->pending.row != NO_ROW, is_probed = false;

	if (!is_plain || head->traits & TRAIT_UNFINISHED) {
		__u64 kernel_ns = is_plain ? stall : 0;

		if (!is_attributed)
			finish_cause(head, vcpu, reach_of_hooks(can_cast));
		if (tracing && unlikely(traced_ns(stats, kernel_ns, stall) >= slower_than_ns))
			trace_exit(stats, kernel_ns, now);
		is_probed = head->pending.marks & MARK_PROBED;
	}
	head->row = head->pending.reason_row;
	if (is_attributed)
		return attributed_row(stats);
	return is_probed ? attribute_by_search(stats) : attribute(stats, true);
}

static __always_inline int enter_guest(struct stats_head *head, __u64 now, bool can_defer)
{
	if (can_defer)
		store_constant(head, pending.marks, 0);
	end_change_to(head, now, STATE_GUEST);
	return 0;
}

static __always_inline void sample_hook(struct stats_head *head, __u64 now)
{
	if (unlikely(!(head->guest_ns & HOOK_SAMPLE_BITS)) && head->timed_vcpu) {
		head->hook_ns += bpf_ktime_get_ns() - now;
		head->hook_samples++;
	}
}

/* The long way, which ends any exit. */
static __always_inline int end_any_exit(struct vcpu_stats *stats, const struct kvm_vcpu *vcpu,
					__u64 now, bool can_defer, bool can_cast)
{
	struct stats_head *head = &stats->head;
	__u64 elapsed = begin_change(head, now);
	__u64 polled_total = polled_ns(vcpu, reach_of_hooks(can_cast));

	head->polls_seen = polls_of(vcpu, can_cast);
	if (can_defer && with_culprits &&
	    (head->traits & TRAIT_EVENTFUL || polled_total != head->polled_ns_seen))
		explain_exit(stats, now, elapsed, polled_total, awaited_page(vcpu));

	__u64 stall = stall_of_exit(stats, vcpu, now, elapsed, polled_total);

	if (can_defer && head->row == PENDING_ROW) {
		struct exit_row *row = end_pending(stats, vcpu, false, stall, now, can_cast);

		move_pending_time(stats, row);
		record_stall(row, stall);
	} else if (stall != NOT_TIMED) {
		record_stall(row_at(stats, head->row), stall);
	}
	if (can_defer)
		sample_hook(head, now);
	return enter_guest(head, now, can_defer);
}

static __always_inline void add_plain(struct exit_row *row, __u64 ns)
{
	row->ns[PART_KERNEL] += ns;
	record_stall(row, ns);
}

/*
 * The short way, for a plain exit: one that is short, has no culprit, and has spent all its time on
 * a CPU in KVM's handler. Returns whether it has ended the exit.
 */
static __always_inline bool end_plain_exit(struct vcpu_stats *stats, const struct kvm_vcpu *vcpu,
					   __u64 now, bool can_defer, bool can_cast)
{
	struct stats_head *head = &stats->head;
	__u64 elapsed = now - head->since;

	if (head->state != STATE_EXITED || !is_short(elapsed) ||
	    polls_of(vcpu, can_cast) != head->polls_seen ||
	    (can_defer && head->traits & TRAIT_EVENTFUL))
		return false;
	clear_in_order(head, since);
	if (can_defer && head->row == PENDING_ROW) {
		add_plain(end_pending(stats, vcpu, true, elapsed, now, can_cast), elapsed);
	} else {
		add_plain(row_at(stats, head->row), elapsed);
		if (can_defer)
			sample_hook(head, now);
	}
	enter_guest(head, now, can_defer);
	return true;
}

#define ENTRY_PROGRAM(name, can_defer, can_cast)                                                   \
	static __noinline long name##_any(struct vcpu_stats *stats, const struct kvm_vcpu *vcpu,   \
					  __u64 now)                                               \
	{                                                                                          \
		return ignored(end_any_exit(stats, vcpu, now, can_defer, can_cast));               \
	}                                                                                          \
	static __noinline long name##_claim(const struct kvm_vcpu *vcpu)                           \
	{                                                                                          \
		struct vcpu_stats *stats = vcpu ? hinted_stats(cpu_of(vcpu)) : NULL;               \
                                                                                                   \
		if (vcpu && !belongs_to(stats, vcpu))                                              \
			stats = claim_stats(vcpu, STATE_KERNEL, false);                            \
		return stats ? name##_any(stats, vcpu, clock_of(&stats->head)) : 0;                \
	}                                                                                          \
	SEC("tp_btf/kvm_entry") long name(void *const *arguments)                                  \
	{                                                                                          \
		const struct kvm_vcpu *vcpu = entering_vcpu(arguments, can_cast);                  \
		struct vcpu_stats *stats;                                                          \
                                                                                                   \
		if (unlikely(!vcpu || !find_timed(cpu_of(vcpu), vcpu, &stats)))                    \
			return name##_claim(vcpu);                                                 \
                                                                                                   \
		__u64 now = bpf_ktime_get_ns();                                                    \
                                                                                                   \
		if (likely(end_plain_exit(stats, vcpu, now, can_defer, can_cast)))                 \
			return (long)now;                                                          \
		return name##_any(stats, vcpu, now);                                               \
	}

/* clang-format off */
ENTRY_PROGRAM(kvmlens_entry, false, true)
ENTRY_PROGRAM(kvmlens_entry_no_cast, false, false)
ENTRY_PROGRAM(kvmlens_entry_causes, true, true)
ENTRY_PROGRAM(kvmlens_entry_causes_no_cast, true, false)
/* clang-format on */
