/* Finds an exit's cause. The exit itself tells all, except whether an abort is MMIO. */
#pragma once

#include "arch_state.h"
#include "pending.h"

#define INSTRUCTION_BYTES 4

static __always_inline __u64 sysreg_of(__u64 esr)
{
	return SYSREG(esr >> 20 & 3, esr >> 14 & 7, esr >> 10 & 15, esr >> 1 & 15, esr >> 17 & 7);
}

/* Runs at the exit, and makes it pending. */
static __always_inline void defer(struct stats_head *head, const struct kvm_vcpu *vcpu,
				  void *const *arguments, const char *code, __u64 key,
				  enum cause_kind kind, bool is_close, bool can_cast)
{
	struct pending_exit *pending = &head->pending;

	begin_pending(head, key | flags_of_kind(kind));
	/* An HVC has completed when it exits. */
	if (is_close && with_rips)
		pending->rip = (__u64)arguments[2] - (key == ARM64_HVC64 ? INSTRUCTION_BYTES : 0);
	if (kind == CAUSE_SMCCC_CALL) {
		pending->operand =
			(__u32)vcpu_field(vcpu, arch.ctxt.regs.regs[0], reach_of_hooks(can_cast));
		return;
	}

	__u64 esr = kind ? read_word(code, can_cast) : 0;

	if (kind == CAUSE_SYSREG) {
		pending->key |= access_flag(!(esr & ESR_SYSREG_READ));
		pending->operand = sysreg_of(esr);
	} else if (kind == CAUSE_WAIT) {
		pending->operand = esr & ESR_WFX_TYPE;
	} else if (kind == CAUSE_RAM) {
		pending->key |= access_flag(key == ARM64_DABT_LOW &&
					    (esr & (ESR_WRITE | ESR_TABLE_WALK)) == ESR_WRITE);
	}
}

/* The VMM chooses where the GIC lies. Of several regions of redistributors, this is the vCPU's own.
 */
__noinline __u64 gic_frame_of(__u64 vcpu_address, __u64 address)
{
	const struct kvm_vcpu *vcpu = (const void *)vcpu_address;
	const struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);
	const struct vgic_redist_region *region = BPF_CORE_READ(vcpu, arch.vgic_cpu.rdreg);
	__u64 offset = address - BPF_CORE_READ(kvm, arch.vgic.vgic_dist_base);

	if (!region)
		return offset < GICV2_FRAME_SIZE && BPF_CORE_READ(kvm, arch.vgic.vgic_model) ==
							    KVM_DEV_TYPE_ARM_VGIC_V2
			       ? GICV2_DISTRIBUTOR
			       : GIC_NONE;
	if (offset < GIC_FRAME_SIZE)
		return GIC_DISTRIBUTOR;
	offset = address - BPF_CORE_READ(region, base);
	if (offset >= 2 * GIC_FRAME_SIZE * BPF_CORE_READ(region, free_index))
		return GIC_NONE;
	return offset & GIC_FRAME_SIZE ? GIC_SGI_FRAME : GIC_REDISTRIBUTOR;
}

/* Runs once KVM has handled the exit. */
static __always_inline void finish_cause(struct stats_head *head, const struct kvm_vcpu *vcpu,
					 enum reach reach)
{
	struct pending_exit *pending = &head->pending;

	if (pending->marks & MARK_MMIO && kind_of_flags(pending->key) == CAUSE_RAM)
		set_cause(pending, CAUSE_MMIO, access_flag(pending->marks & MARK_MMIO_WRITE),
			  pending->mmio_address | gic_frame_of(head->vcpu, pending->mmio_address)
							  << GIC_FRAME_SHIFT);
}
