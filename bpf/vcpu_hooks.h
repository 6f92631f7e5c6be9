/* The hooks that see a vCPU leave its CPU or leave for its VMM. A plain exit runs none of them. */
#pragma once

#include "vcpu_stats.h"

static __always_inline int leave_for_vmm(struct vcpu_stats *stats, const struct task_struct *task,
					 enum vcpu_state state, bool can_defer)
{
	learn_reason(stats);
	if (can_defer && awaits_attribution(&stats->head))
		attribute_midway(stats);
	change_state(stats, state, task->sched_info.run_delay);
	return 0;
}

static __always_inline int return_from_vmm(const struct kvm_vcpu *vcpu, bool is_load)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = hinted_stats(bpf_get_smp_processor_id());

	if (unlikely(!belongs_to(stats, vcpu) || stats->head.tid != (__u32)task->pid)) {
		stats = claim_stats(vcpu, STATE_KERNEL, false);
		if (!stats)
			return 0;
	}
	if (is_load && unlikely(was_reloaded(&stats->head)))
		stats->head.state = STATE_KERNEL;
	change_state(stats, STATE_KERNEL, task->sched_info.run_delay);
	return 0;
}

static __always_inline struct vcpu_stats *loaded_stats(const struct kvm_vcpu *vcpu)
{
	struct vcpu_stats *stats = hinted_stats(bpf_get_smp_processor_id());

	if (belongs_to(stats, vcpu))
		return stats;
	stats = stats_of_vcpu(vcpu);
	if (stats)
		leave_hint(stats);
	return stats;
}

/* The scheduler calls KVM during the vCPU's other ioctls too. */
static __always_inline bool is_in_kvm_run(const struct vcpu_stats *stats)
{
	return stats && stats->head.state >= FIRST_KVM_STATE;
}

static __always_inline int leave_cpu(const struct kvm_vcpu *vcpu, enum reach reach, bool can_defer)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = loaded_stats(vcpu);

	if (!is_in_kvm_run(stats))
		return 0;
	/* Preempted before kvm_exit; see continue_exit(). */
	if (unlikely(stats->head.state == STATE_GUEST))
		stats->head.row = find_row(stats, last_exit_key(vcpu, STATE_GUEST));

	enum vcpu_state state = off_cpu_state(vcpu, task->__state, reach);

	if (state != STATE_PREEMPTED)
		learn_reason(stats);
	if (can_defer && awaits_attribution(&stats->head) &&
	    cause_is_final(&stats->head.pending, state))
		attribute_midway(stats);
	change_state(stats, state, task->sched_info.run_delay);
	return 0;
}

static __always_inline int return_to_cpu(const struct kvm_vcpu *vcpu)
{
	struct vcpu_stats *stats = loaded_stats(vcpu);

	if (is_in_kvm_run(stats))
		change_state(stats, STATE_KERNEL, own_run_delay());
	return 0;
}

/*
 * The kernel skips a hook on a CPU where another thread was preempted inside it. These two run with
 * preemption off, and from 6.11 the vCPU tells why KVM loads or puts it.
 */

SEC("fentry/kvm_arch_vcpu_load")
int kvmlens_load(const struct kvm_vcpu *const *arguments)
{
	const struct kvm_vcpu *vcpu = arguments[0];

	if (vcpu->scheduled_out)
		return return_to_cpu(vcpu);
	return vcpu->wants_to_run ? return_from_vmm(vcpu, true) : 0;
}

static __always_inline int on_put(const struct kvm_vcpu *vcpu, bool can_defer)
{
	if (vcpu->scheduled_out)
		return leave_cpu(vcpu, TYPED, can_defer);

	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = loaded_stats(vcpu);

	if (!stats || stats->head.tid != (__u32)task->pid)
		return 0;

	const struct kvm_run *run = (const void *)stats->head.run_address;
	enum vcpu_state state = STATE_INTERRUPTED;

	if (likely(vcpu->wants_to_run))
		state = state_in_vmm(read_word(&run->exit_reason, true));
	/* This is another ioctl, unless it is a KVM_RUN with immediate_exit and nothing to do. */
	else if (stats->head.state != STATE_VMM || !(__u8)read_word(&run->immediate_exit, false) ||
		 has_access_in_vmm(vcpu))
		return 0;
	return leave_for_vmm(stats, task, state, can_defer);
}

SEC("fentry/kvm_arch_vcpu_put")
int kvmlens_put(const struct kvm_vcpu *const *arguments)
{
	return on_put(arguments[0], false);
}

SEC("fentry/kvm_arch_vcpu_put")
int kvmlens_put_causes(const struct kvm_vcpu *const *arguments)
{
	return on_put(arguments[0], true);
}

/* Before 6.11, the next four hooks do the work of the two above. */

static __always_inline int on_userspace_exit(const __u64 *arguments, bool can_defer)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = running_stats(task->pid);
	int error = (int)arguments[1];
	enum vcpu_state state = error == -EINTR ? STATE_INTERRUPTED : STATE_VMM;

	return stats ? leave_for_vmm(stats, task, error ? state : state_in_vmm(arguments[0]),
				     can_defer)
		     : 0;
}

SEC("tp_btf/kvm_userspace_exit")
int kvmlens_to_vmm(const __u64 *arguments)
{
	return on_userspace_exit(arguments, false);
}

SEC("tp_btf/kvm_userspace_exit")
int kvmlens_to_vmm_causes(const __u64 *arguments)
{
	return on_userspace_exit(arguments, true);
}

SEC("fentry/kvm_arch_vcpu_ioctl_run")
int kvmlens_from_vmm(const struct kvm_vcpu *const *arguments)
{
	return return_from_vmm(arguments[0], false);
}

SEC("fentry/kvm_sched_out")
int kvmlens_sched_out(void *const *arguments)
{
	return leave_cpu(vcpu_of_notifier(arguments[0]), BY_ADDRESS, false);
}

SEC("fentry/kvm_sched_out")
int kvmlens_sched_out_causes(void *const *arguments)
{
	return leave_cpu(vcpu_of_notifier(arguments[0]), BY_ADDRESS, true);
}

SEC("fentry/kvm_sched_in")
int kvmlens_sched_in(void *const *arguments)
{
	return return_to_cpu(vcpu_of_notifier(arguments[0]));
}
