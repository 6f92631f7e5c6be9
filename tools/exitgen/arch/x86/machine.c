/* A PC whose vCPUs start in long mode. */
#include <asm/kvm_para.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../../exitgen.h"

#define MAX_CPUID_ENTRIES 256

/*
 * Turning asynchronous faults on queues a notice that all pages are ready. KVM cannot deliver it
 * while the guest seems to hold an earlier token, and ends each halt for it.
 */
static void leave_page_notice(struct vcpu *vcpu)
{
	enum {
		ENABLED = 1,
		BY_INTERRUPT = 8
	};
	struct {
		uint32_t count, padding;
		struct kvm_msr_entry entries[2];
	} msrs = { 2,
		   0,
		   { { .index = MSR_KVM_ASYNC_PF_INT, .data = WAKE_VECTOR },
		     { .index = MSR_KVM_ASYNC_PF_EN,
		       .data = GUEST_ASYNC_FAULTS | ENABLED | BY_INTERRUPT } } };

	((uint32_t *)(vcpu->vm->ram + GUEST_ASYNC_FAULTS))[1] = 1; /* the token */
	if (must_ioctl(vcpu->fd, KVM_SET_MSRS, &msrs) != 2)
		errx(1, "KVM refuses asynchronous page faults");
}

static void set_gate(char *ram, long vector, const char *routine)
{
	uint64_t *gate = (uint64_t *)(ram + GUEST_IDT + vector * 16);
	uint64_t handler = address_of(routine);

	*gate = (handler & 0xffff) | 8 << 16 | 0x8eULL << 40 | (handler >> 16) << 48;
}

static void load_guest(char *ram)
{
	enum {
		PRESENT_WRITABLE_ACCESSED = 0x23,
		HUGE_DIRTY = 0xc0,
		ENTRIES = 512
	};
	static const uint8_t vmcall[] = { 0x0f, 0x01, 0xc1 };
	uint64_t *top = (uint64_t *)(ram + GUEST_PAGE_TABLES);
	uint64_t *middle = top + ENTRIES, *leaves = middle + ENTRIES;
	uint64_t *gdt = (uint64_t *)(ram + GUEST_GDT);

	top[0] = (GUEST_PAGE_TABLES + PAGE) | PRESENT_WRITABLE_ACCESSED;
	for (uint64_t i = 0; i < 4; i++)
		middle[i] = (GUEST_PAGE_TABLES + (2 + i) * PAGE) | PRESENT_WRITABLE_ACCESSED;
	for (uint64_t i = 0; i < 4UL * ENTRIES; i++)
		leaves[i] = i << 21 | PRESENT_WRITABLE_ACCESSED | HUGE_DIRTY;
	gdt[1] = 0x00af9b000000ffff;
	gdt[2] = 0x00cf93000000ffff;
	set_gate(ram, UD_VECTOR, "on_ud");
	set_gate(ram, GP_VECTOR, "on_gp");
	set_gate(ram, TIMER_VECTOR, "on_timer");
	set_gate(ram, WAKE_VECTOR, "on_timer");
	if (__builtin_cpu_is("intel"))
		memcpy(ram + GUEST_CODE + symbol_named("hypercall")->site, vmcall, sizeof(vmcall));
}

static void enter_long_mode(struct vcpu *vcpu, uint64_t controls)
{
	struct kvm_segment data = { .limit = ~0U,
				    .selector = GUEST_DATA_SELECTOR,
				    .type = 3,
				    .present = 1,
				    .s = 1,
				    .g = 1 };
	struct kvm_regs regs = {
		.rip = GUEST_CODE, .rflags = 2, .r15 = controls, .rsp = controls + PAGE
	};
	struct kvm_sregs sregs;

	must_ioctl(vcpu->fd, KVM_GET_SREGS, &sregs);
	sregs.cs = sregs.ds = sregs.es = sregs.fs = sregs.gs = sregs.ss = data;
	sregs.cs.selector = GUEST_CODE_SELECTOR;
	sregs.cs.type = 11;
	sregs.cs.l = 1;
	sregs.gdt = (struct kvm_dtable){ .base = GUEST_GDT, .limit = 23 };
	sregs.idt = (struct kvm_dtable){ .base = GUEST_IDT, .limit = PAGE - 1 };
	sregs.cr0 = 0x80000033; /* paging, protection and the usual FPU bits */
	sregs.cr3 = GUEST_PAGE_TABLES;
	sregs.cr4 = 0x20;   /* PAE */
	sregs.efer = 0x500; /* long mode, enabled and active */
	if (!(vcpu->vm->plan->needs & HALTS_IN_VMM))
		sregs.apic_base |= vcpu->vm->plan->address >> 12 == GUEST_XAPIC >> 12
					   ? 0x800
					   : 0xc00; /* xAPIC or x2APIC */
	/*
	 * Under Bochs, the host's interrupts cannot stop a guest that was entered with its own off,
	 * so one that spins would hang the host. Only a guest that halts needs them off.
	 */
	if (!(vcpu->vm->plan->needs & NEEDS_INTERRUPTS))
		regs.rflags |= 0x200;
	if (vcpu->vm->plan->needs & NEEDS_NESTING)
		prepare_nesting(vcpu, &sregs);
	regs.r13 = sregs.cr4;
	must_ioctl(vcpu->fd, KVM_SET_SREGS, &sregs);
	must_ioctl(vcpu->fd, KVM_SET_REGS, &regs);
}

/*
 * The timer is periodic, so that no halt can miss its wake-up, and off if the period is 0. KVM's
 * APIC timer counts nanoseconds.
 */
static void start_apic(struct vcpu *vcpu, uint64_t period_ns)
{
	enum {
		SPURIOUS = 0xf0,
		TIMER = 0x320,
		INITIAL = 0x380,
		CURRENT = 0x390,
		DIVIDE = 0x3e0
	};
	union {
		struct kvm_lapic_state state;
		uint32_t words[KVM_APIC_REG_SIZE / 4];
	} apic;

	must_ioctl(vcpu->fd, KVM_GET_LAPIC, &apic.state);
	apic.words[SPURIOUS / 4] = 0x1ff;
	apic.words[TIMER / 4] = 1 << 17 | TIMER_VECTOR;
	apic.words[DIVIDE / 4] = 0xa; /* by 128 */
	apic.words[INITIAL / 4] = apic.words[CURRENT / 4] = (period_ns + 127) / 128;
	must_ioctl(vcpu->fd, KVM_SET_LAPIC, &apic.state);
}

void machine_create(struct vm *vm, int kvm)
{
	struct kvm_cpuid2 *cpuid = vm->machine =
		calloc(1, sizeof(*cpuid) + MAX_CPUID_ENTRIES * sizeof(*cpuid->entries));

	if (!cpuid)
		err(1, "calloc");
	cpuid->nent = MAX_CPUID_ENTRIES;
	must_ioctl(kvm, KVM_GET_SUPPORTED_CPUID, cpuid);
	if (!(vm->plan->needs & HALTS_IN_VMM))
		must_ioctl(vm->fd, KVM_CREATE_IRQCHIP, 0);
	load_guest(vm->ram);
}

void machine_add_vcpu(struct vcpu *vcpu, uint64_t controls)
{
	const struct plan *plan = vcpu->vm->plan;
	bool has_timer = plan->needs & NEEDS_TIMER && !(plan->needs & WAKES_BY_IPI && vcpu->id);

	if (is_parked(vcpu))
		return;
	must_ioctl(vcpu->fd, KVM_SET_CPUID2, vcpu->vm->machine);
	enter_long_mode(vcpu, controls);
	must_ioctl(vcpu->fd, KVM_SET_MP_STATE, &(struct kvm_mp_state){ KVM_MP_STATE_RUNNABLE });
	if (plan->needs & NEEDS_INTERRUPTS)
		start_apic(vcpu, has_timer ? plan->halt_ns : 0);
	if (plan->needs & NEEDS_PAGE_NOTICE)
		leave_page_notice(vcpu);
}

void machine_finish(struct vm *vm)
{
	(void)vm;
}

void machine_interrupt(const struct vm *vm)
{
	must_ioctl(vm->fd, KVM_SIGNAL_MSI,
		   (&(struct kvm_msi){ .address_lo = GUEST_XAPIC, .data = WAKE_VECTOR }));
}

uint64_t machine_clock_khz(const struct vcpu *vcpu)
{
	return must_ioctl(vcpu->fd, KVM_GET_TSC_KHZ, 0);
}
