/* The kernel's types and numbers that only x86 has. kernel.h includes this file. */
#pragma once

#define KVM_MSR_RET_UNSUPPORTED 2
#define KVM_XEN_HVM_CONFIG_INTERCEPT_HCALL 2
#define VCPU_REGS_RAX 0
#define VCPU_REGS_RCX 1
#define URET_SLOT_OF_LSTAR 1
#define APIC_LVTT 0x320
#define PIT_PIN 2
#define RTC_PIN 8
#define PAGE_SPECIAL 0x200
#define GP_VECTOR 13
#define PF_VECTOR 14
#define EFER_LMA 0x400
#define CR0_TS_MP 0xa
#define PFERR_WRITE 2
#define PFERR_RSVD 8

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kthread_worker {
	struct task_struct *task;
};

struct kvm_pit {
	struct kthread_worker *worker;
};

struct kvm_kpic_state {
	__u8 irr, imr;
};

struct kvm_pic {
	struct kvm_kpic_state pics[2];
	int output;
};

struct kvm_ioapic {
	__u32 irr;
	union kvm_ioapic_redirect_entry {
		__u64 bits;
	} redirtbl[24];
};

struct kvm_arch {
	struct kvm_pic *vpic;
	struct kvm_ioapic *vioapic;
	struct kvm_pit *vpit;
	unsigned long apicv_inhibit_reasons;
	struct {
		__u64 hv_guest_os_id;
	} hyperv;
	struct {
		__u32 flags;
	} xen_hvm_config;
	struct {
		struct {
			__u32 flags;
		} hvm_config;
	} xen;
};

struct kvm_lapic {
	struct kvm_vcpu *vcpu;
	void *regs;
};

struct kvm_queued_exception {
	bool pending, injected;
	__u8 vector, nr; /* one field, renamed in 6.1 */
};

struct kvm_vcpu_arch {
	unsigned long regs[2];
	unsigned long cr0, cr0_guest_owned_bits, cr4, cr4_guest_owned_bits;
	__u64 efer, apic_base, msr_kvm_poll_control;
	struct kvm_queued_exception exception;
	bool guest_state_protected, hyperv_enabled;
	__u32 mp_state;
	int (*complete_userspace_io)(struct kvm_vcpu *);
	__u64 last_guest_tsc, l1_tsc_offset, l1_tsc_scaling_ratio;
	__u32 virtual_tsc_khz;
	struct {
		bool pageready_pending;
	} apf;
};

struct kvm_vcpu_stat {
	struct kvm_vcpu_stat_generic generic;
	__u64 exits;
	__u64 guest_mode, nested_run;
	__u64 pf_taken, pf_fixed, pf_spurious, pf_emulate, pf_mmio_spte_created;
};

/* Each vendor's vCPU begins with a struct kvm_vcpu. */

union vmx_exit_reason {
	__u32 full;
};

struct vmx_uret_msr {
	__u64 data;
};

struct vcpu_vmx {
	union vmx_exit_reason exit_reason;
	unsigned long exit_qualification;
	__u32 exit_intr_info;
	struct vmx_uret_msr guest_uret_msrs[2];
	bool disable_fb_clear;
};

struct vcpu_vt {
	union vmx_exit_reason exit_reason;
	unsigned long exit_qualification;
	__u32 exit_intr_info;
};

struct vcpu_vmx___vt {
	struct vcpu_vt vt;
};

struct vmcb_control_area {
	__u32 exit_code;
	__u64 exit_info_1, exit_info_2;
};

struct vmcb_save_area {
	__u64 rip, lstar;
};

struct vmcb {
	struct vmcb_control_area control;
	struct vmcb_save_area save;
};

struct vcpu_svm {
	struct vmcb *vmcb;
	struct {
		struct vmcb *ptr;
	} vmcb01;
};

#pragma clang attribute pop

/* x86 keeps loads in order, and stores, so only the compiler must be stopped. */
#define memory_barrier() barrier()
#define clear_in_order(pointer, member) store_constant(pointer, member, 0)
#define store_in_order(word, value)                                                                \
	do {                                                                                       \
		barrier();                                                                         \
		(word) = (value);                                                                  \
		barrier();                                                                         \
	} while (0)
