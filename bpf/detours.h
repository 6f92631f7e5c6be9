/* The ways an exit leaves its CPU or the kernel. An exit that does neither runs none of these. */
#pragma once

#include "slots.h"

static __always_inline int on_leaving_for_vmm(const __u64 *arguments, bool can_hold)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct slot *slot = running_slot(task->pid);
	__u32 reason = arguments[0];
	int error = (int)arguments[1];
	enum vcpu_state state = STATE_VMM;

	if (!slot)
		return 0;
	if (error == -EINTR || (!error && stops_guest(reason)))
		state = STATE_STOPPED;
	else if (!error && halts_in_vmm(reason))
		state = STATE_VMM_HALTED;
	if (can_hold && awaits_place(&slot->head))
		place_midway(slot);
	change_state(slot, state, task->sched_info.run_delay);
	return 0;
}

SEC("tp_btf/kvm_userspace_exit")
int kvmlens_to_vmm(const __u64 *arguments)
{
	return on_leaving_for_vmm(arguments, false);
}

SEC("tp_btf/kvm_userspace_exit")
int kvmlens_to_vmm_held(const __u64 *arguments)
{
	return on_leaving_for_vmm(arguments, true);
}

SEC("fentry/kvm_arch_vcpu_ioctl_run")
int kvmlens_from_vmm(const struct kvm_vcpu *const *arguments)
{
	const struct kvm_vcpu *vcpu = arguments[0];
	const struct task_struct *task = bpf_get_current_task_btf();
	struct slot *slot = hinted_slot(bpf_get_smp_processor_id());

	if (unlikely(!holds(slot, vcpu) || slot->head.tid != (__u32)task->pid)) {
		slot = claim_slot(vcpu, STATE_KERNEL, false);
		if (!slot)
			return 0;
	}
	change_state(slot, STATE_KERNEL, task->sched_info.run_delay);
	return 0;
}

/* NULL outside KVM_RUN: the scheduler calls KVM during the vCPU's other ioctls too. */
static __always_inline struct slot *scheduled_slot(const struct kvm_vcpu *vcpu)
{
	struct slot *slot = hinted_slot(bpf_get_smp_processor_id());

	if (!holds(slot, vcpu)) {
		slot = slot_of_vcpu(vcpu);
		if (!slot)
			return NULL;
		leave_hint(slot);
	}
	return slot->head.state >= FIRST_KVM_STATE ? slot : NULL;
}

static __always_inline int on_sched_out(void *const *arguments, bool can_hold)
{
	const struct kvm_vcpu *vcpu = vcpu_of_notifier(arguments[0]);
	const struct task_struct *task = bpf_get_current_task_btf();
	struct slot *slot = scheduled_slot(vcpu);

	if (!slot)
		return 0;
	/* Preempted before kvm_exit; see continue_exit(). */
	if (unlikely(slot->head.state == STATE_GUEST))
		slot->head.row = find_row(slot, last_exit_key(vcpu));

	enum vcpu_state state = off_cpu_state(vcpu, task->__state);

	if (can_hold && awaits_place(&slot->head) && cause_is_final(&slot->head.held, state))
		place_midway(slot);
	change_state(slot, state, task->sched_info.run_delay);
	return 0;
}

SEC("fentry/kvm_sched_out")
int kvmlens_sched_out(void *const *arguments)
{
	return on_sched_out(arguments, false);
}

SEC("fentry/kvm_sched_out")
int kvmlens_sched_out_held(void *const *arguments)
{
	return on_sched_out(arguments, true);
}

SEC("fentry/kvm_sched_in")
int kvmlens_sched_in(void *const *arguments)
{
	struct slot *slot = scheduled_slot(vcpu_of_notifier(arguments[0]));

	if (slot)
		change_state(slot, STATE_KERNEL, own_run_delay());
	return 0;
}

/*
 * From 6.12 a sleeping task can linger on its run queue. If it is moved to another meanwhile, the
 * scheduler counts the rest of its sleep as a wait for a CPU.
 */
SEC("tp_btf/sched_migrate_task")
int kvmlens_migrate(const struct task_struct *const *arguments)
{
	const struct task_struct *task = arguments[0];

	if (!task || !task->se.sched_delayed)
		return 0;

	__u32 tid = task->pid;
	struct slot *slot = slot_of_thread(bpf_map_lookup_elem(&threads, &tid));

	if (slot && slot->head.tid == tid)
		slot->head.wait_is_unknown = true;
	return 0;
}
