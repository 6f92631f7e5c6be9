/* The hooks that only x86 has. */
#pragma once

#include "halts.h"
#include "marks.h"
#include "peek.h"
#include "probes.h"

SEC("raw_tp/kvm_fast_mmio")
int kvmlens_fast_mmio(const __u64 *arguments)
{
	return note_mmio(arguments[0], true);
}

static __always_inline int note_msr_result(int result)
{
	struct pending_exit *pending =
		result == KVM_MSR_RET_UNSUPPORTED ? own_pending_exit() : NULL;

	if (pending && kind_of_flags(pending->key) == CAUSE_MSR)
		pending->marks |= MARK_MSR_UNSUPPORTED;
	return 0;
}

SEC("fexit/kvm_get_msr_common")
int kvmlens_msr_read(const __u64 *arguments)
{
	return note_msr_result((int)arguments[2]);
}

SEC("fexit/kvm_set_msr_common")
int kvmlens_msr_write(const __u64 *arguments)
{
	return note_msr_result((int)arguments[2]);
}

/* Where a kernel's common fields are longer, they still leave the RIP at this offset. */
struct kvm_exit_event {
	__u64 common;
	__u32 exit_reason, padding;
	__u64 guest_rip;
};

/*
 * On Intel the RIP is in the VMCS, which BPF cannot read, and KVM reads it only if a handler needs
 * it. The perf event does read it. It can run before or after the hook on kvm_exit.
 */
SEC("tracepoint/kvm/kvm_exit")
int kvmlens_rip(const struct kvm_exit_event *event)
{
	struct vcpu_stats *stats = running_stats(bpf_get_current_pid_tgid());

	if (!stats)
		return 1;

	struct pending_exit *pending = &stats->head.pending;
	const struct kvm_vcpu *vcpu = (const void *)stats->head.vcpu;

	if (stats->head.state == STATE_GUEST) {
		pending->perf_rip = event->guest_rip;
		pending->marks |= MARK_RIP;
	} else if (!BPF_CORE_READ(vcpu, arch.guest_state_protected)) {
		pending->rip = event->guest_rip;
	}
	return 1; /* 0 would hide the event from perf */
}

/* The current thread, or a handler that has interrupted it, is sending the vCPU an interrupt. */
static __always_inline enum halt_end sender_of_interrupt(const struct vcpu_stats *target)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct vcpu_stats *own = may_run_vcpu(task->pid) ? running_stats(task->pid) : NULL;

	if (!own || own->head.state < FIRST_KVM_STATE || own->head.kvm != target->head.kvm)
		return END_DEVICE;

	const struct kvm_vcpu *vcpu = (const void *)own->head.vcpu;

	if (own->head.vcpu == target->head.vcpu && has_synthetic_timers(vcpu))
		return END_TIMER;
	return may_send_ipi(last_exit_key(vcpu, own->head.state)) ? END_IPI : END_DEVICE;
}

/* Every interrupt that software sends to a local APIC passes here. */
SEC("fentry/__apic_accept_irq")
int kvmlens_interrupt(const __u64 *arguments)
{
	const struct kvm_lapic *apic = (const void *)arguments[0];
	__u8 timer_vector = read_word((const char *)BPF_CORE_READ(apic, regs) + APIC_LVTT, false);
	const struct kvm_vcpu *vcpu = BPF_CORE_READ(apic, vcpu);
	__u8 vector = arguments[2];
	const struct vcpu_stats *stats = stats_of_vcpu(vcpu);

	if (!stats)
		return 0;

	bool is_timer = (timer_vector && vector == timer_vector) ||
			is_from_board_timer(BPF_CORE_READ(vcpu, kvm), vector);

	return note_interrupt(stats, is_timer ? END_TIMER : sender_of_interrupt(stats));
}
