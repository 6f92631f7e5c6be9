/* The kernel's types and numbers that only arm64 has. kernel.h includes this file. */
#pragma once

#define ARM_EXCEPTION_TRAP 2
#define ARM_EXIT_WITH_SERROR (1U << 31)
#define ESR_CLASS_SHIFT 26
#define ESR_WFX_TYPE 0x3
#define ESR_WFE 0x1
#define ESR_SYSREG_READ 0x1
#define ESR_WRITE 0x40
#define ESR_TABLE_WALK 0x80
#define PSR_MODE_MASK 0xf
#define PTE_SPECIAL (1ULL << 56)
#define KVM_DEV_TYPE_ARM_VGIC_V2 5
#define FIRST_PPI 16
#define PMU_PPI 23
#define FIRST_SPI 32

enum vcpu_sysreg {
	VBAR_EL1,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct vgic_irq {
	struct kvm_vcpu *target_vcpu;
	__u32 intid;
	bool line_level, pending_latch;
};

struct vgic_redist_region {
	__u64 base;
	__u32 free_index;
};

struct kvm_arch {
	struct {
		bool in_kernel;
		__u32 vgic_model;
		__u64 vgic_dist_base;
	} vgic;
};

struct kvm_vcpu_arch {
	struct {
		struct {
			__u64 regs[1], pstate;
		} regs;
		__u64 sys_regs[1];
	} ctxt;
	struct {
		__u64 esr_el2;
	} fault;
	struct {
		struct vgic_redist_region *rdreg;
	} vgic_cpu;
	struct {
		__u32 mp_state;
	} mp_state;
};

struct kvm_vcpu_stat {
	struct kvm_vcpu_stat_generic generic;
	__u64 exits, mmio_exit_user, mmio_exit_kernel;
};

#pragma clang attribute pop

/* Other CPUs may see stores out of order. BPF has no fence, but an exchange acts as a full one. */
static __always_inline void memory_barrier(void)
{
	__u64 unused = 0, *word = &unused;

	asm volatile("" : "+r"(word) : : "memory"); /* or the compiler drops the exchange */
	__sync_lock_test_and_set(word, 0);
	barrier();
}

/* No access before this store, or after it, changes places with it. */
#define clear_in_order(pointer, member) store_in_order((pointer)->member, 0)
#define store_in_order(word, value) ((void)__sync_lock_test_and_set(&(word), value))
