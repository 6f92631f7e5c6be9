/* Reads the state of an arm64 vCPU. Each architecture defines the functions that bpf/ calls here.
 */
#pragma once

#include "arch/arm64/exit_codes.h"
#include "compat.h"
#include "culprit_table.h"

/* KVM's tracepoints do not pass the vCPU, but its thread has the vCPU's preempt notifier. */
static __always_inline const struct kvm_vcpu *entering_vcpu(void *const *arguments, bool can_cast)
{
	const struct kvm_vcpu *vcpu =
		vcpu_of_notifier(bpf_get_current_task_btf()->preempt_notifiers.first);

	return can_cast ? bpf_rdonly_cast(vcpu, bpf_core_type_id_kernel(struct kvm_vcpu)) : vcpu;
}

#define exiting_vcpu entering_vcpu
#define reach_of_hooks(can_cast) ((can_cast) ? TYPED_AND_CAST : BY_ADDRESS)
#define is_finished_later(kind) ((kind) == CAUSE_RAM)
#define cpu_of(vcpu) bpf_get_smp_processor_id()

static __always_inline const char *code_address(const struct kvm_vcpu *vcpu, bool is_nested,
						bool can_cast)
{
	return (const char *)vcpu + offset_of(struct kvm_vcpu, arch.fault.esr_el2);
}

static __always_inline __u64 code_of_esr(__u64 esr)
{
	__u64 class = (__u32)esr >> ESR_CLASS_SHIFT;

	return class == ARM64_WFX && esr & ESR_WFE ? ARM64_WFE : class;
}

/* The arguments are the kind of exception and the class, which is stale unless it was a trap. */
static __always_inline __u64 code_of_exit(void *const *arguments, const char *esr, bool can_cast)
{
	__u32 exception = (__u32)(__u64)arguments[0] & ~ARM_EXIT_WITH_SERROR;
	__u64 class = (__u8)(__u64)arguments[1];

	if (unlikely(exception != ARM_EXCEPTION_TRAP)) {
		if (exception > ARM64_HYP_GONE - ARM64_IRQ)
			exception = ARM64_HYP_GONE - ARM64_IRQ;
		barrier_var(exception); /* or the compiler drops the mask that the verifier needs */
		return ARM64_IRQ + exception % 8;
	}
	return unlikely(class == ARM64_WFX) ? code_of_esr(read_word(esr, can_cast)) : class;
}

static __always_inline __u64 without_flags(__u64 key)
{
	return key;
}

/* An interrupt leaves the ESR as it was, so only a state that needs a trap tells the last exit. */
static __always_inline __u64 last_exit_key(const struct kvm_vcpu *vcpu, enum vcpu_state state)
{
	if (state != STATE_VMM && state != STATE_BLOCKED && state != STATE_HALTED)
		return KEY_OTHER;
	return code_of_esr(read_word(code_address(vcpu, false, false), false));
}

static __always_inline enum cause_kind cause_kind_of(__u64 key)
{
	return arm64_cause_kind(key);
}

static __always_inline __u64 hash_of_key(__u64 key)
{
	return key & 0xff;
}

static __always_inline bool is_halted(const struct kvm_vcpu *vcpu, __u64 key)
{
	return key == ARM64_WFX;
}

static __always_inline bool has_access_in_vmm(const struct kvm_vcpu *vcpu)
{
	return BPF_CORE_READ(vcpu, mmio_needed);
}

/* KVM also puts and loads a vCPU within KVM_RUN, to reset it or to enter a nested guest. */
static __always_inline bool was_reloaded(const struct stats_head *head)
{
	const struct kvm_run *run = (const void *)head->run_address;

	return head->state == STATE_VMM && !(__u32)read_word(&run->exit_reason, true);
}

/* Why a vCPU in KVM_RUN is off its CPU. WFI leaves it runnable, and PSCI turns it off. */
static __always_inline enum vcpu_state off_cpu_state(const struct kvm_vcpu *vcpu, __u32 task_state,
						     enum reach reach)
{
	if (task_state == TASK_RUNNING || task_state == TASK_WAKING)
		return STATE_PREEMPTED;
	if (vcpu_field(vcpu, stat.generic.blocking, reach) ||
	    vcpu_field(vcpu, arch.mp_state.mp_state, reach) != KVM_MP_STATE_RUNNABLE)
		return STATE_HALTED;
	return STATE_BLOCKED;
}

static __always_inline bool is_fault(__u64 key)
{
	return key == ARM64_DABT_LOW || key == ARM64_IABT_LOW;
}

/* KVM counts no faults here, so each abort that is not MMIO is taken as fixed. */
static __always_inline struct fault_counts fault_counts_of(const struct kvm_vcpu *vcpu)
{
	__u64 exits = BPF_CORE_READ(vcpu, stat.exits);

	return (struct fault_counts){ exits, exits,
				      BPF_CORE_READ(vcpu, stat.mmio_exit_user) +
					      BPF_CORE_READ(vcpu, stat.mmio_exit_kernel) };
}

/* A fault leaves its memslot behind as the last one that the VM used. */
static __always_inline const struct kvm_memory_slot *last_slot_of(const struct kvm_vcpu *vcpu)
{
	return (const void *)BPF_CORE_READ(vcpu, kvm, memslots[0], last_used_slot.counter);
}

static __always_inline bool maps_zero_page(__u64 pte)
{
	return pte & PTE_SPECIAL;
}

/* The guest's vector base does for KASLR what LSTAR does on x86. */
static __always_inline void note_arch_config(struct vcpu_config *config,
					     const struct kvm_vcpu *vcpu, const struct kvm *kvm)
{
	const char *registers = (const char *)vcpu + offset_of(struct kvm_vcpu, arch.ctxt.sys_regs);
	__u64 index = bpf_core_enum_value(enum vcpu_sysreg, VBAR_EL1);

	config->apicv_inhibits = config->toggles_fb_clear = -1;
	config->poll_control = 1;
	/* Under KPTI a guest has other vectors at EL0. The two agree once KVM has put the vCPU. */
	if (defers_exits &&
	    (!config->lstar || (BPF_CORE_READ(vcpu, cpu) < 0 &&
				BPF_CORE_READ(vcpu, arch.ctxt.regs.pstate) & PSR_MODE_MASK)))
		config->lstar =
			read_word(registers + index * sizeof(__u64), false) ?: config->lstar;
}

/* What arm64 lacks, or what is not told apart there. */
#define runs_nested_guest(vcpu) false
#define has_late_reason(key) false
#define LATE_REASON_CODE 0
#define awaited_page(vcpu) ((void)(vcpu), false)
#define date_last_exit(date, vcpu) ((void)0)
#define is_shadow_fault(key) ((void)(key), false)
#define empties_dirty_log(key) ((void)(key), false)
#define pending_without_hook(kvm) END_UNKNOWN
#define pit_thread_of(kvm) ((void)(kvm), 0)
