/* Describes an L2 guest that shares L1's page tables and starts at the site of nested-cpuid. */
#include <err.h>
#include <string.h>
#include <sys/ioctl.h>

#include "../../exitgen.h"

enum {
	MSR_FEATURE_CONTROL = 0x3a,
	MSR_VMX_BASIC = 0x480,
	MSR_VMX_PIN_CONTROLS,
	MSR_VMX_CPU_CONTROLS,
	MSR_VMX_EXIT_CONTROLS,
	MSR_VMX_ENTRY_CONTROLS,
};
#define MSR_SVM_HOST_AREA 0xc0010117

static uint64_t access_msr(struct vcpu *vcpu, unsigned long request, uint32_t index, uint64_t value)
{
	union {
		struct kvm_msrs list;
		char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
	} one = { .list.nmsrs = 1 };

	one.list.entries[0] = (struct kvm_msr_entry){ .index = index, .data = value };
	if (ioctl(vcpu->fd, request, &one) != 1)
		errx(1, "KVM refuses MSR %#x; is its module loaded with nested=1?", index);
	return one.list.entries[0].data;
}

/* A capability's low half has the controls that must be set. */
static uint32_t low_half(struct vcpu *vcpu, uint32_t msr)
{
	return (uint32_t)access_msr(vcpu, KVM_GET_MSRS, msr, 0);
}

static void prepare_vmx(struct vcpu *vcpu, struct kvm_sregs *sregs, uint64_t address, uint64_t rip)
{
	enum {
		LONG_MODE = 1 << 9,
		UNUSABLE = 1 << 16
	};
	char *page = (char *)vcpu->controls;
	uint32_t revision = low_half(vcpu, MSR_VMX_BASIC);

	sregs->cr4 |= 1 << 13; /* VMXE */

	const uint64_t fields[][2] = {
		{ 0x4000, low_half(vcpu, MSR_VMX_PIN_CONTROLS) },
		{ 0x4002, low_half(vcpu, MSR_VMX_CPU_CONTROLS) },
		{ 0x400c, low_half(vcpu, MSR_VMX_EXIT_CONTROLS) | LONG_MODE },
		{ 0x4012, low_half(vcpu, MSR_VMX_ENTRY_CONTROLS) | LONG_MODE },
		{ 0x2800, UINT64_MAX }, /* no linked VMCS */
		/* L1 */
		{ 0x6c00, sregs->cr0 },
		{ 0x6c02, sregs->cr3 },
		{ 0x6c04, sregs->cr4 },
		{ 0x0c02, GUEST_CODE_SELECTOR },
		{ 0x0c04, GUEST_DATA_SELECTOR },
		{ 0x0c0c, 24 }, /* TR, which must not be 0 */
		{ 0x6c0c, GUEST_GDT },
		{ 0x6c0e, GUEST_IDT },
		{ 0x6c16, address_of("on_l2_exit") },
		/* L2 */
		{ 0x6800, sregs->cr0 },
		{ 0x6802, sregs->cr3 },
		{ 0x6804, sregs->cr4 },
		{ 0x681e, rip },
		{ 0x6820, 2 },          /* flags */
		{ 0x4802, UINT32_MAX }, /* CS: limit and rights */
		{ 0x4816, 0xa09b },
		{ 0x480e, 0x67 }, /* TR */
		{ 0x4822, 0x8b },
		{ 0x4814, UNUSABLE }, /* ES, SS, DS, FS, GS and LDTR */
		{ 0x4818, UNUSABLE },
		{ 0x481a, UNUSABLE },
		{ 0x481c, UNUSABLE },
		{ 0x481e, UNUSABLE },
		{ 0x4820, UNUSABLE },
	};

	memcpy(page + CONTROL_VMCS_FIELDS, fields, sizeof(fields));
	memcpy(page + NESTED_CONTROL_BLOCK, &revision, sizeof(revision));
	memcpy(page + NESTED_HOST_AREA, &revision, sizeof(revision));
	vcpu->controls->vmcs = address + NESTED_CONTROL_BLOCK;
	vcpu->controls->vmxon = address + NESTED_HOST_AREA;
	access_msr(vcpu, KVM_SET_MSRS, MSR_FEATURE_CONTROL, 5); /* VMX allowed, and locked */
}

static void prepare_svm(struct vcpu *vcpu, struct kvm_sregs *sregs, uint64_t address, uint64_t rip)
{
	char *vmcb = (char *)vcpu->controls + NESTED_CONTROL_BLOCK;

	sregs->efer |= 1 << 12; /* SVME */

	const uint64_t fields[][2] = {
		{ 0x00c, 1 << 18 | 1ULL << 32 }, /* intercept CPUID and VMRUN */
		{ 0x058, 1 },                    /* ASID */
		{ 0x410, 0xffffffff0a9b0000 | GUEST_CODE_SELECTOR },
		{ 0x420, 0xffffffff0c930000 | GUEST_DATA_SELECTOR },
		{ 0x4d0, sregs->efer },
		{ 0x548, sregs->cr4 },
		{ 0x550, sregs->cr3 },
		{ 0x558, sregs->cr0 },
		{ 0x570, 2 }, /* flags; with interrupts on, L2 would take L1's */
		{ 0x578, rip },
	};

	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		memcpy(vmcb + fields[i][0], &fields[i][1], sizeof(uint64_t));
	access_msr(vcpu, KVM_SET_MSRS, MSR_SVM_HOST_AREA, address + NESTED_HOST_AREA);
}

void prepare_nesting(struct vcpu *vcpu, struct kvm_sregs *sregs)
{
	uint64_t address = (char *)vcpu->controls - vcpu->vm->ram;
	uint64_t rip = GUEST_CODE + symbol_named("nested-cpuid")->site;

	if (__builtin_cpu_is("intel"))
		prepare_vmx(vcpu, sregs, address, rip);
	else
		prepare_svm(vcpu, sregs, address, rip);
}
