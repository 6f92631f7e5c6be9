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

/* The short way back from a halt whose wake-up was seen. Returns whether it has served. */
static __always_inline bool resume_halted(struct vcpu_stats *stats, __u64 run_delay)
{
	struct stats_head *head = &stats->head;
	__u64 woken_at = head->wake.at;

	if (head->state != STATE_HALTED || head->adopted || !head->timed_vcpu ||
	    woken_at < head->since)
		return false;
	head->run_delay_seen = run_delay;
	head->wait_is_unknown = false;
	head->traits |= TRAIT_EVENTFUL;

	__u64 now = bpf_ktime_get_ns(), elapsed = begin_change(head, now);
	__u64 waited = smaller(now - head->wake.at, elapsed);
	struct exit_row *row = row_at(stats, head->row);

	add_stall(head, row, PART_RUNQUEUE, waited);
	row->ns[PART_IDLE] += elapsed - waited;
	end_change_to(head, now, STATE_RESUMED);
	return true;
}

static __always_inline int return_to_cpu(const struct kvm_vcpu *vcpu)
{
	struct vcpu_stats *stats = loaded_stats(vcpu);

	if (is_in_kvm_run(stats) && !resume_halted(stats, own_run_delay()))
		change_state(stats, STATE_KERNEL, own_run_delay());
	return 0;
}

/*
 * The kernel skips a hook on a CPU where another thread was preempted inside it. These two run with
 * preemption off, and from 6.11 the vCPU tells why KVM loads or puts it.
 */

static __noinline int on_any_load(const struct kvm_vcpu *vcpu)
{
	if (vcpu->scheduled_out)
		return return_to_cpu(vcpu);
	return vcpu->wants_to_run ? return_from_vmm(vcpu, true) : 0;
}

/* Its short way is for the same thread's return from an access in the VMM, with no wait for a CPU.
 */
SEC("fentry/kvm_arch_vcpu_load")
int kvmlens_load(const struct kvm_vcpu *const *arguments)
{
	const struct kvm_vcpu *vcpu = arguments[0];
	struct vcpu_stats *stats;

	if (!find_timed(bpf_get_smp_processor_id(), vcpu, &stats))
		return on_any_load(vcpu);

	const struct task_struct *task = bpf_get_current_task_btf();
	struct stats_head *head = &stats->head;

	if (resume_halted(stats, task->sched_info.run_delay))
		return 0;
	if (head->state != STATE_VMM || head->adopted || head->tid != (__u32)task->pid ||
	    head->run_delay_seen != task->sched_info.run_delay || !vcpu->wants_to_run ||
	    was_reloaded(head))
		return on_any_load(vcpu);

	__u64 now = bpf_ktime_get_ns(), elapsed = begin_change(head, now);

	add_stall(head, row_at(stats, head->row), PART_VMM, elapsed);
	end_change_to(head, now, STATE_RESUMED);
	return 0;
}

static __always_inline int on_any_put(const struct kvm_vcpu *vcpu, bool can_defer)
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

/* The short way, for an access that goes to the VMM. Returns whether it has served. */
static __always_inline bool put_for_access(const struct kvm_vcpu *vcpu, bool can_defer)
{
	struct vcpu_stats *stats;

	if (!find_timed(bpf_get_smp_processor_id(), vcpu, &stats) ||
	    !is_known_in_kvm(stats->head.state) || vcpu->scheduled_out)
		return false;

	struct stats_head *head = &stats->head;
	const struct kvm_run *run = (const void *)head->run_address;
	__u32 reason = read_code((const char *)&run->exit_reason, true);

	if (reason != KVM_EXIT_IO && reason != KVM_EXIT_MMIO)
		return false;
	if (can_defer && awaits_attribution(head))
		attribute_midway(stats);

	__u64 now = bpf_ktime_get_ns();

	head->open_ns[PART_KERNEL] += begin_change(head, now);
	end_change_to(head, now, STATE_VMM);
	return true;
}

#define PUT_PROGRAM(name, can_defer)                                                               \
	static __noinline int name##_any(const struct kvm_vcpu *vcpu)                              \
	{                                                                                          \
		return on_any_put(vcpu, can_defer);                                                \
	}                                                                                          \
	SEC("fentry/kvm_arch_vcpu_put") int name(const struct kvm_vcpu *const *arguments)          \
	{                                                                                          \
		const struct kvm_vcpu *vcpu = arguments[0];                                        \
                                                                                                   \
		if (!put_for_access(vcpu, can_defer))                                              \
			name##_any(vcpu);                                                          \
		return 0;                                                                          \
	}

/* clang-format off */
PUT_PROGRAM(kvmlens_put, false)
PUT_PROGRAM(kvmlens_put_causes, true)
/* clang-format on */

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
