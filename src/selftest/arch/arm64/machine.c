/* The self-test's machine on arm64. It needs no GIC, since a signal ends each halt. */
#include <sys/param.h>

#include "arch/arm64/exit_codes.h"
#include "selftest/guest.h"

extern const char guest_sysreg[];

const struct known_exit known_exits[] = {
	{ guest_plain, "HVC", "hvc64", CAUSE_SMCCC_CALL, 0x80000000 },
	{ guest_sysreg, "system register", "sys64", CAUSE_SYSREG, SYSREG(3, 0, 0, 4, 0) },
	{ guest_quick_device, "MMIO", NULL, CAUSE_MMIO, QUICK_DEVICE },
	{ 0 },
};

/* The bits of an address. Some CPUs have fewer than the default. */
uintptr_t machine_type(struct guest *guest)
{
	return MIN(
		guest_call(guest, guest->kvm, KVM_CHECK_EXTENSION, (void *)KVM_CAP_ARM_VM_IPA_SIZE),
		40);
}

/* A vCPU is reset to address 0. */
void machine_create(struct guest *guest)
{
	struct kvm_vcpu_init init = { 0 };

	guest->vcpu = guest_call(guest, guest->vm, KVM_CREATE_VCPU, NULL);
	guest_call(guest, guest->vm, KVM_ARM_PREFERRED_TARGET, &init);
	init.features[0] = 1 << KVM_ARM_VCPU_PSCI_0_2;
	guest_call(guest, guest->vcpu, KVM_ARM_VCPU_INIT, &init);
}

/* The guest goes on after its WFI by itself. */
void machine_end_halt(struct guest *guest)
{
	(void)guest;
}

/* The counter's rate is not the CPU's. */
uint64_t machine_khz(const struct guest *guest)
{
	(void)guest;
	return 0;
}

void machine_note_paths(const struct snapshot *snapshot, const struct vm *vm,
			struct checkup *checkup)
{
	(void)snapshot, (void)vm;
	checkup_note(checkup, "self-test paths", CHECK_SKIP, NULL,
		     "the fast path, APICv and the FB_CLEAR toggle exist only on x86");
}
