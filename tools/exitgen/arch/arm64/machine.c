/* A machine with a GICv3, whose vCPUs start at EL1 with the MMU on. */
#include <err.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../exitgen.h"

#define CORE_REGISTER(member)                                                                      \
	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(regs.member))
#define SCTLR_EL1 ARM64_SYS_REG(3, 0, 1, 0, 0)
#define TTBR0_EL1 ARM64_SYS_REG(3, 0, 2, 0, 0)
#define TCR_EL1 ARM64_SYS_REG(3, 0, 2, 0, 2)
#define MAIR_EL1 ARM64_SYS_REG(3, 0, 10, 2, 0)

enum {
	GICD_CTLR = 0,
	IGROUPR = 0x80,
	ISENABLER = 0x100,
	SGI_FRAME = 0x10000,
	GROUP_1_WITH_AFFINITY = 0x12,
};

static void set_register(const struct vcpu *vcpu, uint64_t id, uint64_t value)
{
	must_ioctl(vcpu->fd, KVM_SET_ONE_REG, (&(struct kvm_one_reg){ id, (uintptr_t)&value }));
}

/* A register of the GIC is the lower half of the value. */
static void set_attribute(int gic, uint32_t group, uint64_t attribute, uint64_t value)
{
	must_ioctl(gic, KVM_SET_DEVICE_ATTR,
		   (&(struct kvm_device_attr){ 0, group, attribute, (uintptr_t)&value }));
}

/* Four blocks map the first 4 GiB to themselves. The lower two are RAM. */
void machine_create(struct vm *vm, int kvm)
{
	enum {
		SHARED_ACCESSED_BLOCK = 0x701,
		DEVICE = 1 << 2
	};
	uint64_t *blocks = (uint64_t *)(vm->ram + GUEST_PAGE_TABLES);

	(void)kvm;
	if (vm->plan->plug_ns)
		errx(1, "an arm64 VM takes no more vCPUs once it has run");
	for (uint64_t i = 0; i < 4; i++)
		blocks[i] = i << 30 | SHARED_ACCESSED_BLOCK | (i < 2 ? 0 : DEVICE);
}

void machine_add_vcpu(struct vcpu *vcpu, uint64_t controls)
{
	struct kvm_vcpu_init init;

	must_ioctl(vcpu->vm->fd, KVM_ARM_PREFERRED_TARGET, &init);
	init.features[0] = 1 << KVM_ARM_VCPU_PSCI_0_2 | is_parked(vcpu) << KVM_ARM_VCPU_POWER_OFF;
	must_ioctl(vcpu->fd, KVM_ARM_VCPU_INIT, &init);
	set_register(vcpu, CORE_REGISTER(pc), GUEST_CODE);
	set_register(vcpu, CORE_REGISTER(regs[19]), controls);
	set_register(vcpu, MAIR_EL1, 0x00ff);    /* cached memory, and a device */
	set_register(vcpu, TCR_EL1, 0x80803520); /* 32 bits in pages of 4 KiB, from TTBR0 alone */
	set_register(vcpu, TTBR0_EL1, GUEST_PAGE_TABLES);
	set_register(vcpu, SCTLR_EL1, 0x30d01805); /* the MMU and the caches are on */
}

/* The VMM enables the interrupts, so that the guest needs no exit for that. */
void machine_finish(struct vm *vm)
{
	struct kvm_create_device device = { KVM_DEV_TYPE_ARM_VGIC_V3 };

	must_ioctl(vm->fd, KVM_CREATE_DEVICE, &device);

	int gic = (int)device.fd;

	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_DIST, GUEST_GICD);
	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_V3_ADDR_TYPE_REDIST, GUEST_GICR);
	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, 0);
	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_DIST_REGS, GICD_CTLR, GROUP_1_WITH_AFFINITY);
	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_DIST_REGS, IGROUPR + WAKE_SPI / 8, UINT32_MAX);
	set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_DIST_REGS, ISENABLER + WAKE_SPI / 8, 1);
	for (uint64_t id = 0; id < (uint64_t)vm->vcpu_count; id++) {
		uint64_t frame = (id / 16 << 8 | id % 16) << 32 | SGI_FRAME; /* by its MPIDR */

		set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_REDIST_REGS, frame + IGROUPR, UINT32_MAX);
		set_attribute(gic, KVM_DEV_ARM_VGIC_GRP_REDIST_REGS, frame + ISENABLER, UINT32_MAX);
	}
	close(gic);
}

void machine_interrupt(const struct vm *vm)
{
	struct kvm_irq_level edge = {
		.irq = KVM_ARM_IRQ_TYPE_SPI << KVM_ARM_IRQ_TYPE_SHIFT | WAKE_SPI, .level = 1
	};

	must_ioctl(vm->fd, KVM_IRQ_LINE, &edge);
}

uint64_t machine_clock_khz(const struct vcpu *vcpu)
{
	uint64_t hz;

	(void)vcpu;
	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz / 1000;
}
