/* Reads the state of an x86 vCPU. Each architecture defines the functions that bpf/ calls here. */
#pragma once

#include "arch/x86/exit_codes.h"
#include "compat.h"
#include "culprit_table.h"

const volatile bool exit_passes_reason_first = false;
/* Where KVM notes what it has read of the VMCS. The field's type and the bits' names vary. */
const volatile __u32 regs_avail_offset = 0;
const volatile __u64 qualification_bit = 0, interruption_bit = 0;

#define entering_vcpu(arguments, can_cast) ((const struct kvm_vcpu *)(arguments)[0])
#define reach_of_hooks(can_cast) ((can_cast) ? TYPED_AND_CAST : TYPED)
#define cpu_of(vcpu) ((vcpu)->cpu)
#define code_of_exit(arguments, address, can_cast) read_code(address, can_cast)
#define was_reloaded(head) false
#define last_slot_of(vcpu) BPF_CORE_READ(vcpu, last_used_slot)

/* Up to 5.15, kvm_exit's arguments are (reason, vcpu, isa). */
static __always_inline struct kvm_vcpu *exiting_vcpu(void *const *arguments, bool can_cast)
{
	struct kvm_vcpu *vcpu;

	/* The barriers keep each load's offset a constant, as the verifier demands. */
	if (!can_cast && exit_passes_reason_first) {
		vcpu = arguments[1];
		barrier_var(vcpu);
	} else {
		vcpu = arguments[0];
		barrier();
	}
	return vcpu;
}

#define vmx_offset_of(field)                                                                       \
	(bpf_core_field_exists(((struct vcpu_vmx___vt *)0)->vt)                                    \
		 ? offset_of(struct vcpu_vmx___vt, vt.field)                                       \
		 : offset_of(struct vcpu_vmx, field))

#define code_in_vmcb(vmcb_address)                                                                 \
	((const char *)(vmcb_address) + offset_of(struct vmcb, control.exit_code))
#define vmcb_of_code(address) ((address)-offset_of(struct vmcb, control.exit_code))

/* Where the vendor keeps the exit code. On AMD, a nested guest has a VMCB of its own. */
static __always_inline const char *code_address(const struct kvm_vcpu *vcpu, bool is_nested,
						bool can_cast)
{
	const char *vendor = (const char *)vcpu;

	if (isa != ISA_SVM)
		return vendor + vmx_offset_of(exit_reason);
	return code_in_vmcb(read_word(vendor + (is_nested ? offset_of(struct vcpu_svm, vmcb)
							  : offset_of(struct vcpu_svm, vmcb01.ptr)),
				      can_cast));
}

/* Intel's code has flags in its upper half. */
static __always_inline __u64 without_flags(__u64 key)
{
	return isa == ISA_VMX ? key & ~0xffff0000ULL : key;
}

/* The key of the last exit, for a vCPU known only by its address. */
static __always_inline __u64 last_exit_key(const struct kvm_vcpu *vcpu, enum vcpu_state state)
{
	bool is_nested = BPF_CORE_READ(vcpu, stat.guest_mode);

	return without_flags(read_code(code_address(vcpu, is_nested, false), false)) |
	       (is_nested ? KEY_NESTED : 0);
}

static __always_inline bool runs_nested_guest(const struct kvm_vcpu *vcpu)
{
	return vcpu->stat.guest_mode;
}

static __always_inline enum cause_kind cause_kind_of(__u64 key)
{
	return isa == ISA_SVM ? svm_cause_kind(key) : vmx_cause_kind(key);
}

static __always_inline bool is_finished_later(enum cause_kind kind)
{
	return 1 << kind & (1 << CAUSE_PORT | 1 << CAUSE_MSR | 1 << CAUSE_MMIO | 1 << CAUSE_RAM |
			    1 << CAUSE_CR | 1 << CAUSE_EXCEPTION | 1 << CAUSE_APIC);
}

/* An SEV-ES or SNP guest gives its reason in the GHCB, from which KVM's handler copies it. */
#define LATE_REASON_CODE SVM_VMGEXIT

static __always_inline bool has_late_reason(__u64 key)
{
	return isa == ISA_SVM && (__u32)key == LATE_REASON_CODE;
}

/*
 * SVM's codes from 0x400 share hints with its first few, which are rare when those occur: reading
 * CR0 or CR3 exits only without nested paging. The shift brings KEY_NESTED to bit 8.
 */
static __always_inline __u64 hash_of_key(__u64 key)
{
	return (key & 0xff) | key >> 24;
}

static __always_inline bool is_halted(const struct kvm_vcpu *vcpu, __u64 key)
{
	return BPF_CORE_READ(vcpu, arch.mp_state) == KVM_MP_STATE_HALTED;
}

/* The VMM still has to finish a port or MMIO access. */
static __always_inline bool has_access_in_vmm(const struct kvm_vcpu *vcpu)
{
	return BPF_CORE_READ(vcpu, arch.complete_userspace_io);
}

/* Why a vCPU in KVM_RUN is off its CPU. Waiting for a page leaves it runnable, so that is stall. */
static __always_inline enum vcpu_state off_cpu_state(const struct kvm_vcpu *vcpu, __u32 task_state,
						     enum reach reach)
{
	if (task_state == TASK_RUNNING || task_state == TASK_WAKING)
		return STATE_PREEMPTED;
	if (vcpu_field(vcpu, arch.mp_state, reach) == KVM_MP_STATE_RUNNABLE)
		return STATE_BLOCKED;
	return vcpu_field(vcpu, async_pf.queued, reach) ? STATE_AWAITS_PAGE : STATE_HALTED;
}

/* At an entry: the guest still waits for a page, or is about to hear that one has come. */
static __always_inline bool awaited_page(const struct kvm_vcpu *vcpu)
{
	return vcpu->async_pf.queued | vcpu->arch.apf.pageready_pending;
}

static __always_inline void date_last_exit(struct exit_date *date, const struct kvm_vcpu *vcpu)
{
	date->tsc =
		BPF_CORE_READ(vcpu, arch.last_guest_tsc) - BPF_CORE_READ(vcpu, arch.l1_tsc_offset);
	date->ratio = BPF_CORE_READ(vcpu, arch.l1_tsc_scaling_ratio);
	date->khz = BPF_CORE_READ(vcpu, arch.virtual_tsc_khz);
}

/* Without EPT or NPT. On VMX, the code is that of all exceptions. */
static __always_inline bool is_shadow_fault(__u64 key)
{
	return (__u32)key == (isa == ISA_SVM ? SVM_EXCEPTIONS + PF_VECTOR : VMX_EXCEPTION);
}

/* With page-modification logging, Intel CPUs log writes without faults, and exit once in 512. */
static __always_inline bool empties_dirty_log(__u64 key)
{
	return isa == ISA_VMX && (__u32)key == VMX_PML_FULL;
}

/* Whether this exit may be a fault on RAM, or take the place of some. */
static __always_inline bool is_fault(__u64 key)
{
	return !(key & (KEY_NO_EXIT_YET | KEY_OTHER)) &&
	       ((__u32)key == (isa == ISA_SVM ? SVM_NPF : VMX_EPT_VIOLATION) ||
		is_shadow_fault(key) || empties_dirty_log(key));
}

/* Before 5.19, KVM counts only the faults that it has fixed. */
static __always_inline struct fault_counts fault_counts_of(const struct kvm_vcpu *vcpu)
{
	__u64 fixed = BPF_CORE_READ(vcpu, stat.pf_fixed);

	if (!bpf_core_field_exists(vcpu->stat.pf_taken))
		return (struct fault_counts){ fixed, fixed, 0 };
	return (struct fault_counts){ BPF_CORE_READ(vcpu, stat.pf_taken),
				      fixed + BPF_CORE_READ(vcpu, stat.pf_spurious),
				      BPF_CORE_READ(vcpu, stat.pf_emulate) +
					      BPF_CORE_READ(vcpu, stat.pf_mmio_spte_created) };
}

/* In these two exits, a vCPU's thread sends an interrupt only from a handler of the host's. */
static __always_inline bool may_send_ipi(__u64 key)
{
	if (isa == ISA_SVM)
		return (__u32)key != SVM_INTERRUPT && (__u32)key != SVM_HLT;
	return (__u32)key != VMX_EXTERNAL_INTERRUPT && (__u32)key != VMX_HLT;
}

/* Whether the PIT or the RTC, or an HPET in their place, is sending this vector now. */
static __always_inline bool is_from_board_timer(const struct kvm *kvm, __u8 vector)
{
	if (!bpf_core_field_exists(kvm->arch.vioapic))
		return false;

	const struct kvm_ioapic *ioapic = BPF_CORE_READ(kvm, arch.vioapic);
	__u32 raised = BPF_CORE_READ(ioapic, irr);

	return (raised >> PIT_PIN & 1 &&
		(__u8)BPF_CORE_READ(ioapic, redirtbl[PIT_PIN].bits) == vector) ||
	       (raised >> RTC_PIN & 1 &&
		(__u8)BPF_CORE_READ(ioapic, redirtbl[RTC_PIN].bits) == vector);
}

/* An interrupt from the PIC passes no hook. The first line of each of its chips is a timer's. */
static __always_inline enum halt_end pending_without_hook(const struct kvm *kvm)
{
	if (!bpf_core_field_exists(kvm->arch.vpic))
		return END_UNKNOWN;

	const struct kvm_pic *pic = BPF_CORE_READ(kvm, arch.vpic);

	if (!BPF_CORE_READ(pic, output))
		return END_UNKNOWN;

	__u8 first = BPF_CORE_READ(pic, pics[0].irr) & ~BPF_CORE_READ(pic, pics[0].imr);
	__u8 second = BPF_CORE_READ(pic, pics[1].irr) & ~BPF_CORE_READ(pic, pics[1].imr);

	return (first & ~0x5) || (first & 0x4 && second & ~0x1) ? END_DEVICE : END_TIMER;
}

/* The zero page is the only special page that a write fault replaces. */
static __always_inline bool maps_zero_page(__u64 pte)
{
	return pte & PAGE_SPECIAL;
}

/* Hyper-V's timers, whose interrupts the vCPU's own thread delivers. */
static __always_inline bool has_synthetic_timers(const struct kvm_vcpu *vcpu)
{
	return bpf_core_field_exists(vcpu->arch.hyperv_enabled) &&
	       BPF_CORE_READ(vcpu, arch.hyperv_enabled);
}

/* The id of the kernel thread that runs the VM's timer, or 0. */
static __always_inline __u32 pit_thread_of(const struct kvm *kvm)
{
	return bpf_core_field_exists(kvm->arch.vpit)
		       ? BPF_CORE_READ(kvm, arch.vpit, worker, task, pid)
		       : 0;
}

/*
 * Returns 0 if the guest's registers are hidden: a TDX guest's vCPU is no vcpu_vmx. Also returns 0
 * once the guest has run a nested guest, whose LSTAR may be the one in the register.
 */
static __always_inline __u64 guest_lstar(const struct kvm_vcpu *vcpu)
{
	if (BPF_CORE_READ(vcpu, stat.nested_run) || BPF_CORE_READ(vcpu, arch.guest_state_protected))
		return 0;
	if (isa == ISA_SVM)
		return BPF_CORE_READ((const struct vcpu_svm *)vcpu, vmcb01.ptr, save.lstar);
	return BPF_CORE_READ((const struct vcpu_vmx *)vcpu,
			     guest_uret_msrs[URET_SLOT_OF_LSTAR].data);
}

static __always_inline __u64 toggles_fb_clear(const struct kvm_vcpu *vcpu)
{
	const struct vcpu_vmx *vmx = (const void *)vcpu;

	if (isa == ISA_SVM)
		return false;
	if (!bpf_core_field_exists(vmx->disable_fb_clear) ||
	    BPF_CORE_READ(vcpu, arch.guest_state_protected))
		return -1;
	return BPF_CORE_READ(vmx, disable_fb_clear);
}

static __always_inline void note_arch_config(struct vcpu_config *config,
					     const struct kvm_vcpu *vcpu, const struct kvm *kvm)
{
	config->apicv_inhibits = BPF_CORE_READ(kvm, arch.apicv_inhibit_reasons);
	if (!defers_exits)
		return;
	config->lstar = guest_lstar(vcpu) ?: config->lstar;
	config->cr0_owned = BPF_CORE_READ(vcpu, arch.cr0_guest_owned_bits);
	config->toggles_fb_clear = toggles_fb_clear(vcpu);
	config->apic_base = BPF_CORE_READ(vcpu, arch.apic_base);
	config->poll_control = BPF_CORE_READ(vcpu, arch.msr_kvm_poll_control);
}
