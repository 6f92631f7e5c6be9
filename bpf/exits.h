/* The hot path: every exit and every entry. */
#pragma once

#include "slots.h"

/* One exit in this many also times the hook itself. */
#define HOOK_SAMPLE_PERIOD 256

/*
 * The exit was reported late. SVM up to 6.1 reports it after a point where the thread can be
 * preempted, and by then the clock of this exit is running.
 */
static __noinline int continue_exit(struct slot *slot, __u64 now, __u32 row)
{
	charge(slot, begin_change(&slot->head, now), own_run_delay());
	slot->head.row = row;
	slot->head.adopted = false;
	end_change(&slot->head, now, STATE_KERNEL);
	return 0;
}

static __always_inline int on_exit(void *const *arguments, bool with_times, bool can_cast)
{
	__u64 now = with_times ? bpf_ktime_get_ns() : 0;
	const struct kvm_vcpu *vcpu = can_cast ? arguments[0] : exiting_vcpu(arguments);

	if (!vcpu)
		return 0;

	struct slot *slot = hinted_slot(vcpu->cpu);

	/* A new vCPU's first exit is seen with a count of 0 or 1; see is_same_vcpu(). */
	if (unlikely(!holds(slot, vcpu) || (!with_times && vcpu->stat.exits <= 1))) {
		slot = claim_slot(vcpu, STATE_GUEST, true);
		if (!slot)
			return 0;
		now = with_times ? bpf_ktime_get_ns() : 0;
	}

	__u64 key = exit_code(vcpu, can_cast);

	if (unlikely(vcpu->stat.guest_mode))
		key |= KEY_NESTED;

	__u64 index = bounded_row(slot->row_hints[row_hint(key)]);
	struct exit_row *row = &slot->rows[index];

	barrier_var(row); /* or the compiler works the address out twice */
	if (unlikely(row->key != key)) {
		index = find_row(slot, key);
		row = row_at(slot, index);
	}

	__u64 exits = ++row->exits;
	struct slot_head *head = &slot->head;

	if (!with_times)
		return 0;
	if (unlikely(head->state != STATE_GUEST))
		return continue_exit(slot, now, index);
	head->guest_ns += begin_change(head, now);
	head->row = index;
	end_change(head, now, STATE_EXITED);
	if (unlikely(exits % HOOK_SAMPLE_PERIOD == 0)) {
		head->hook_ns += bpf_ktime_get_ns() - now;
		head->hook_samples++;
	}
	return 0;
}

/*
 * User space loads one of these. An old verifier refuses the cast even in dead code, and a test of
 * a setting costs its three instructions even when the verifier has removed the branch.
 */
#define EXIT_PROGRAM(name, with_times, can_cast)                                                   \
	SEC("tp_btf/kvm_exit") int name(void *const *arguments)                                    \
	{                                                                                          \
		return on_exit(arguments, with_times, can_cast);                                   \
	}

/* clang-format off */
EXIT_PROGRAM(kvmlens_exit, true, true)
EXIT_PROGRAM(kvmlens_exit_no_cast, true, false)
EXIT_PROGRAM(kvmlens_count, false, true)
EXIT_PROGRAM(kvmlens_count_no_cast, false, false)
/* clang-format on */

static __noinline int end_exit_with_detours(struct slot *slot, __u64 elapsed, __u64 polled_total)
{
	struct slot_head *head = &slot->head;

	charge(slot, elapsed, own_run_delay());
	if (head->state == STATE_GUEST) {
		count_loss(LOST_UNREPORTED);
		return 0;
	}

	if (!head->adopted && part_of_state(head->state) != PART_KERNEL)
		count_loss(LOST_MISSED_HOOK);

	__u64 stall = settle(slot, polled_total);

	if (!head->adopted)
		record_stall(row_at(slot, head->row), stall);
	head->adopted = false;
	return 0;
}

SEC("tp_btf/kvm_entry")
int kvmlens_entry(const struct kvm_vcpu *const *arguments)
{
	const struct kvm_vcpu *vcpu = arguments[0];

	if (!vcpu)
		return 0;

	struct slot *slot = hinted_slot(vcpu->cpu);

	if (unlikely(!holds(slot, vcpu))) {
		slot = claim_slot(vcpu, STATE_KERNEL, false);
		if (!slot)
			return 0;
	}

	struct slot_head *head = &slot->head;
	__u64 now = bpf_ktime_get_ns(), elapsed = begin_change(head, now);
	__u64 polled_total = polled_ns(vcpu);

	if (likely(head->state == STATE_EXITED && polled_total == head->poll_seen)) {
		struct exit_row *row = row_at(slot, head->row);

		row->ns[PART_KERNEL] += elapsed;
		record_stall(row, elapsed);
	} else {
		end_exit_with_detours(slot, elapsed, polled_total);
	}
	end_change(head, now, STATE_GUEST);
	return 0;
}
