/* The self-test's machine on x86. */
#include "arch/x86/inhibits.h"
#include "selftest/guest.h"
#include "util/units.h"

#define MAX_CPUID_ENTRIES 256
#define MSR_ARCH_CAPABILITIES 0x10a
#define X2APIC_ON 0xc00
#define INTERRUPTS_ON 0x202

extern const char guest_port[], guest_msr[];

const struct known_exit known_exits[] = {
	{ guest_plain, "CPUID", "cpuid", CAUSE_CPUID, 1 },
	{ guest_port, "port", "io", CAUSE_PORT, 0x10 },
	{ guest_msr, "MSR", "msr", CAUSE_MSR, 0x1b },
	{ guest_quick_device, "MMIO", NULL, CAUSE_MMIO, QUICK_DEVICE },
	{ 0 },
};

static void offer_all_features(struct guest *guest)
{
	struct kvm_cpuid2 *cpuid =
		allocated(calloc(1, sizeof(*cpuid) + MAX_CPUID_ENTRIES * sizeof(*cpuid->entries)));

	cpuid->nent = MAX_CPUID_ENTRIES;
	guest_call(guest, guest->kvm, KVM_GET_SUPPORTED_CPUID, cpuid);
	guest_call(guest, guest->vcpu, KVM_SET_CPUID2, cpuid);
	free(cpuid);
}

/* KVM toggles FB_CLEAR only for a guest whose CPU model hides that, as the named models do. */
static void hide_arch_capabilities(const struct guest *guest)
{
	struct {
		uint32_t count, padding;
		struct kvm_msr_entry entry;
	} msrs = { 1, 0, { .index = MSR_ARCH_CAPABILITIES } };

	ioctl(guest->vcpu, KVM_SET_MSRS, &msrs); /* not every CPU has it */
}

uintptr_t machine_type(struct guest *guest)
{
	(void)guest;
	return 0;
}

void machine_create(struct guest *guest)
{
	const struct kvm_segment flat = {
		.limit = ~0U, .selector = 16, .type = 3, .present = 1, .db = 1, .s = 1, .g = 1
	};
	struct kvm_sregs sregs = { 0 };

	guest_call(guest, guest->vm, KVM_CREATE_IRQCHIP, NULL);
	guest->vcpu = guest_call(guest, guest->vm, KVM_CREATE_VCPU, NULL);
	offer_all_features(guest);
	hide_arch_capabilities(guest);
	guest_call(guest, guest->vcpu, KVM_GET_SREGS, &sregs);
	sregs.cs = sregs.ds = sregs.es = sregs.fs = sregs.gs = sregs.ss = flat;
	sregs.cs.selector = 8;
	sregs.cs.type = 11;
	sregs.cr0 = 0x31; /* protected mode, with the caches on */
	sregs.apic_base |= X2APIC_ON;
	guest_call(guest, guest->vcpu, KVM_SET_SREGS, &sregs);
	guest_call(guest, guest->vcpu, KVM_SET_REGS, &(struct kvm_regs){ .rflags = INTERRUPTS_ON });
}

void machine_end_halt(struct guest *guest)
{
	guest_call(guest, guest->vcpu, KVM_SET_MP_STATE,
		   &(struct kvm_mp_state){ KVM_MP_STATE_RUNNABLE });
}

uint64_t machine_khz(const struct guest *guest)
{
	int khz = ioctl(guest->vcpu, KVM_GET_TSC_KHZ, 0);

	return khz > 0 ? khz : 0;
}

static void note_fast_path(const struct snapshot *snapshot, const struct vm *vm,
			   struct checkup *checkup)
{
	uint64_t exits = 0, fast = 0;

	vec_each(row, vm->vcpus.items->rows)
		if (reason_class(snapshot->host.isa, row->key) == CLASS_MSR) {
			exits += row->tally.exits;
			fast += row->probed.exits[WAY_FAST];
		}
	if (exits && !(snapshot->dispatch->probes & PROBE_SLOW_PATH))
		checkup_note(checkup, "self-test fast path", CHECK_SKIP, NULL,
			     "unknown: the fast path probe did not attach");
	else
		checkup_note(
			checkup, "self-test fast path", CHECK_OK, NULL,
			"of %s IPIs, %s exited as MSR writes, and %s of those took the fast path",
			say_count(PATH_TRIES).text, say_count(exits).text, say_count(fast).text);
}

void machine_note_paths(const struct snapshot *snapshot, const struct vm *vm,
			struct checkup *checkup)
{
	const struct kvm_config *config = &vm->config;
	const char *apicv = isa_of(snapshot->host.isa)->apicv_name;
	struct inhibit inhibit =
		inhibit_of(&snapshot->host, __builtin_ctzll(config->apicv_inhibits ?: 1));

	note_fast_path(snapshot, vm, checkup);
	if (!config->inhibits_known)
		checkup_note(checkup, "self-test APICv", CHECK_SKIP, NULL,
			     "unknown: KVM's state of the guest could not be read");
	else if (config->apicv_inhibits)
		checkup_note(checkup, "self-test APICv", CHECK_OK, NULL,
			     "%s is off for this guest (%s)", apicv, inhibit.name);
	else
		checkup_note(checkup, "self-test APICv", CHECK_OK, NULL, "%s is on for this guest",
			     apicv);
	checkup_note(
		checkup, "self-test FB_CLEAR",
		config->toggles_fb_clear == TRISTATE_UNKNOWN ? CHECK_SKIP : CHECK_OK, NULL, "%s",
		config->toggles_fb_clear == TRISTATE_YES
			? "KVM toggles it at each entry of a guest whose CPU model lacks it"
		: config->toggles_fb_clear == TRISTATE_NO ? "KVM does not toggle it on this host"
							  : "unknown: this kernel does not tell");
}
