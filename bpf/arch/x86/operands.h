/*
 * Finds an exit's cause. Registers are read at the exit, before the handler changes them. On
 * Intel the rest is stale until the handler has read it from the VMCS, so it is taken afterwards.
 */
#pragma once

#include "arch_state.h"
#include "pending.h"

#define vmcb_field(base, field, can_cast)                                                          \
	read_word((base) + offset_of(struct vmcb, field), can_cast)

static __always_inline bool makes_hyperv_calls(const struct kvm_vcpu *vcpu)
{
	return bpf_core_field_exists(vcpu->arch.hyperv_enabled) && vcpu->arch.hyperv_enabled &&
	       BPF_CORE_READ(vcpu, kvm, arch.hyperv.hv_guest_os_id);
}

static __always_inline bool makes_xen_calls(const struct kvm_vcpu *vcpu)
{
	const struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);
	__u32 flags = 0;

	if (bpf_core_field_exists(kvm->arch.xen_hvm_config))
		flags = BPF_CORE_READ(kvm, arch.xen_hvm_config.flags);
	else if (bpf_core_field_exists(kvm->arch.xen.hvm_config))
		flags = BPF_CORE_READ(kvm, arch.xen.hvm_config.flags);
	return flags & KVM_XEN_HVM_CONFIG_INTERCEPT_HCALL;
}

static __always_inline void note_hypercall(struct pending_exit *pending,
					   const struct kvm_vcpu *vcpu)
{
	__u32 number = vcpu->arch.regs[VCPU_REGS_RAX];
	bool hyperv = makes_hyperv_calls(vcpu);

	/* Where a guest has both, Hyper-V's calls set the top bit. */
	if (makes_xen_calls(vcpu) && !(hyperv && number >> 31)) {
		set_cause(pending, CAUSE_XEN_CALL, 0, number);
	} else if (hyperv) {
		if (vcpu->arch.efer & EFER_LMA)
			number = vcpu->arch.regs[VCPU_REGS_RCX];
		set_cause(pending, CAUSE_HYPERV_CALL, 0, (__u16)number);
	} else {
		pending->operand = number;
	}
}

static __always_inline void note_registers(struct pending_exit *pending,
					   const struct kvm_vcpu *vcpu, enum cause_kind kind)
{
	if (kind == CAUSE_MSR) {
		pending->operand = (__u32)vcpu->arch.regs[VCPU_REGS_RCX];
	} else if (kind == CAUSE_CR) {
		pending->operand = vcpu->arch.cr0;
		pending->old_cr4 = vcpu->arch.cr4;
	} else if (kind == CAUSE_HYPERCALL) {
		note_hypercall(pending, vcpu);
	}
}

static __always_inline void note_vmcb(struct pending_exit *pending, const char *vmcb, __u32 code,
				      enum cause_kind kind, bool can_cast)
{
	if (kind == CAUSE_EXCEPTION)
		pending->operand = code - SVM_EXCEPTIONS;
	if (kind != CAUSE_MSR && kind != CAUSE_PORT && kind != CAUSE_RAM && kind != CAUSE_APIC)
		return;

	__u64 info = vmcb_field(vmcb, control.exit_info_1, can_cast);

	if (kind == CAUSE_MSR) {
		pending->key |= access_flag(info);
	} else if (kind == CAUSE_PORT) {
		pending->key |= access_flag(!(info & 1));
		pending->operand = (__u16)(info >> 16);
	} else if (kind == CAUSE_APIC) {
		pending->key |= access_flag(info >> 32 & 1);
		pending->operand = info & 0xff0;
	} else if (info & PFERR_RSVD) {
		set_cause(pending, CAUSE_MMIO, access_flag(info & PFERR_WRITE),
			  vmcb_field(vmcb, control.exit_info_2, can_cast));
	} else {
		pending->key |= access_flag(info & PFERR_WRITE);
	}
}

static __always_inline void note_rip(struct pending_exit *pending, const char *code, bool can_cast)
{
	if (isa == ISA_SVM)
		pending->rip = vmcb_field(vmcb_of_code(code), save.rip, can_cast);
	else if (pending->marks & MARK_RIP)
		pending->rip = pending->perf_rip;
}

/* Runs at the exit, and makes it pending. */
static __always_inline void defer(struct stats_head *head, const struct kvm_vcpu *vcpu,
				  void *const *arguments, const char *code, __u64 key,
				  enum cause_kind kind, bool is_close, bool can_cast)
{
	struct pending_exit *pending = &head->pending;

	begin_pending(head, key | flags_of_kind(kind));
	if (unlikely(is_close)) {
		begin_close_watch(pending);
		if (with_rips && !vcpu->arch.guest_state_protected)
			note_rip(pending, code, can_cast);
	}
	/* SEV-ES and TDX */
	if (unlikely(vcpu->arch.guest_state_protected)) {
		/* TDX has an exit handler of its own, which no probe sees. */
		if (isa == ISA_VMX)
			pending->marks |= MARK_SLOW_PATH;
		if (kind && kind != CAUSE_RAM) {
			set_cause(pending, CAUSE_UNKNOWN, 0, 0);
			return;
		}
	}
	if (kind == CAUSE_CPUID) {
		pending->operand = (__u32)vcpu->arch.regs[VCPU_REGS_RAX];
		return;
	}
	note_registers(pending, vcpu, kind);
	if (isa == ISA_SVM)
		note_vmcb(pending, vmcb_of_code(code), key, kind, can_cast);
}

/* KVM's copy of a bit that the guest owns may be old, and no write to it alone exits. */
static __always_inline void finish_cr(struct pending_exit *pending, const struct kvm_vcpu *vcpu,
				      __u64 number, bool is_write, enum reach reach)
{
	__u64 changed = 0;

	if (is_write && number == 0) {
		changed = (pending->operand ^ vcpu_field(vcpu, arch.cr0, reach)) &
			  ~vcpu_field(vcpu, arch.cr0_guest_owned_bits, reach);
		if (isa == ISA_SVM && (__u32)pending->key == SVM_CR0_SEL_WRITE)
			changed &= ~CR0_TS_MP;
	} else if (is_write && number == 4) {
		changed = (pending->old_cr4 ^ vcpu_field(vcpu, arch.cr4, reach)) &
			  ~vcpu_field(vcpu, arch.cr4_guest_owned_bits, reach);
	}
	pending->key |= access_flag(is_write);
	pending->operand = number << CR_NUMBER_SHIFT | changed;
}

static __always_inline void finish_from_vmcs(struct pending_exit *pending,
					     const struct kvm_vcpu *vcpu, enum cause_kind kind,
					     enum reach reach)
{
	const char *vmx = (const char *)vcpu;
	const bool can_cast = reach == TYPED_AND_CAST;
	__u32 code = pending->key;

	if (kind == CAUSE_MSR) {
		pending->key |= access_flag(code == VMX_MSR_WRITE || code == VMX_MSR_WRITE_IMM);
		if (code <= VMX_MSR_WRITE)
			return;
	}

	__u64 fresh = read_word(vmx + regs_avail_offset, can_cast);

	/* Only kvm_mmio tells an EPT misconfiguration's address. */
	if (kind == CAUSE_MMIO ||
	    !(fresh & (kind == CAUSE_EXCEPTION ? interruption_bit : qualification_bit))) {
		set_cause(pending, CAUSE_UNKNOWN, 0, 0);
		return;
	}
	if (kind == CAUSE_EXCEPTION) {
		pending->operand = (__u8)read_word(vmx + vmx_offset_of(exit_intr_info), can_cast);
		return;
	}

	__u64 qualification = read_word(vmx + vmx_offset_of(exit_qualification), can_cast);

	if (kind == CAUSE_PORT) {
		pending->key |= access_flag(!(qualification & 8));
		pending->operand = (__u16)(qualification >> 16);
	} else if (kind == CAUSE_RAM) {
		pending->key |= access_flag(qualification & 2);
	} else if (kind == CAUSE_APIC) {
		pending->key |=
			access_flag(code == VMX_APIC_WRITE || (qualification >> 12 & 0xf) == 1);
		pending->operand = qualification & 0xff0;
	} else if (kind == CAUSE_MSR) {
		pending->operand = (__u32)qualification;
	} else {
		finish_cr(pending, vcpu, qualification & 0xf, (qualification >> 4 & 3) != 1, reach);
	}
}

static __always_inline bool raises_gp(const struct kvm_vcpu *vcpu, enum reach reach)
{
	if (likely(!vcpu_field(vcpu, arch.exception.injected, reach) &&
		   !vcpu_field(vcpu, arch.exception.pending, reach)))
		return false;
	if (bpf_core_field_exists(vcpu->arch.exception.vector))
		return vcpu_field(vcpu, arch.exception.vector, reach) == GP_VECTOR;
	return vcpu_field(vcpu, arch.exception.nr, reach) == GP_VECTOR;
}

/* Runs once KVM has handled the exit. */
static __always_inline void finish_cause(struct stats_head *head, const struct kvm_vcpu *vcpu,
					 enum reach reach)
{
	struct pending_exit *pending = &head->pending;
	enum cause_kind kind = kind_of_flags(pending->key);
	__u32 code = pending->key;

	if (unlikely(pending->key & KEY_NESTED) && !vcpu_field(vcpu, stat.guest_mode, reach))
		pending->marks |= MARK_REFLECTED;
	if (!is_finished_later(kind))
		return;
	/* KVM now holds the nested hypervisor's registers, and has done nothing for its guest. */
	if (unlikely(pending->marks & MARK_REFLECTED) && (kind == CAUSE_CR || kind == CAUSE_RAM)) {
		set_cause(pending, CAUSE_UNKNOWN, 0, 0);
		return;
	}
	if (isa == ISA_VMX)
		finish_from_vmcs(pending, vcpu, kind, reach);
	else if (kind == CAUSE_CR)
		finish_cr(pending, vcpu, code == SVM_CR0_SEL_WRITE ? 0 : code & 0xf,
			  code >= SVM_WRITE_CR0, reach);

	if (kind == CAUSE_MSR || kind == CAUSE_CR) {
		bool failed = raises_gp(vcpu, reach);

		if (failed)
			pending->key |= CAUSE_FAILED;
		if (unlikely(pending->marks & MARK_MSR_UNSUPPORTED))
			pending->key |= failed ? CAUSE_UNSUPPORTED : CAUSE_IGNORED;
	} else if (pending->marks & MARK_MMIO &&
		   (kind == CAUSE_RAM || kind == CAUSE_MMIO ||
		    (kind == CAUSE_EXCEPTION && pending->operand == PF_VECTOR))) {
		set_cause(pending, CAUSE_MMIO, access_flag(pending->marks & MARK_MMIO_WRITE),
			  pending->mmio_address);
	}
}
