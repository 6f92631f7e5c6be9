/* Rules on what an arm64 guest does that KVM must trap: SGIs, system registers and the GIC. */
#include "advise/device_words.h"
#include "arch/arm64/isa.h"

#define GIC_SETUP_EXITS 100

static enum arm64_tag tag_of(const struct exit_kind *exit)
{
	return arm64_tag_of(exit->kind, exit->operand);
}

static enum arm64_tag top_tag(const struct matched_exits *matched)
{
	return arm64_tag_of(kind_of_flags(matched->top.key), matched->top.operand);
}

static bool is_sgi(const struct exit_kind *exit)
{
	return tag_of(exit) == TAG_SGI;
}

static bool is_set_way(const struct exit_kind *exit)
{
	return tag_of(exit) == TAG_SET_WAY;
}

static bool is_other_sysreg(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_SYSREG && !is_sgi(exit) && !is_set_way(exit);
}

static bool is_gic_setup(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_MMIO && tag_of(exit) == TAG_GIC;
}

static bool asks_about_psci(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_SMCCC_CALL && tag_of(exit) == TAG_BOOT;
}

/* Only a kernel that starts asks what PSCI offers while it sets up every interrupt. */
static bool is_booting(const struct rule_context *context)
{
	return match_exits(context, is_gic_setup, 0).count >= GIC_SETUP_EXITS &&
	       match_exits(context, asks_about_psci, 0).count;
}

static void excuse_boot(struct finding *finding)
{
	excuse(finding);
	say(&finding->evidence, "The guest sets up its GIC, so it is probably booting.");
	say(&finding->action, "Most of these exits end with the boot.");
	add_safe_step(finding, WHERE_GUEST, false, ONLY_WAITING);
}

static bool evaluate_sgis(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	(void)matched;
	add_step(finding, WHERE_GUEST, false,
		 "With fewer vCPUs, the guest can do less at its peak.");
	say(&finding->action,
	    "An SGI is arm64's IPI, and sending one always exits. Keep threads that wake each other on one vCPU, or give the VM fewer vCPUs.");
	add_step(
		finding, WHERE_KERNEL, true,
		"Direct injection makes each load of a vCPU dearer, and needs a reboot of the host.");
	say(&finding->action,
	    "On a host with GICv4.1, booting with kvm-arm.vgic_v4_enable=1 spares the vCPU that gets the SGI its exit, though not the sender.");
	say_how_to_find_code(context, finding, "msr");
	return true;
}

static bool evaluate_set_way(const struct rule_context *context,
			     const struct matched_exits *matched, struct finding *finding)
{
	(void)matched;
	say(&finding->evidence,
	    "On a CPU without FEAT_S2FWB, KVM answers such an operation by flushing all of the VM's memory, and again when the guest turns its caches on or off.");
	add_step(finding, WHERE_GUEST, true, "The guest needs new firmware or a new kernel.");
	say(&finding->action,
	    "No setting helps. Have the guest's firmware, boot loader or driver clean its caches by address, as Linux does.");
	say_how_to_find_code(context, finding, "msr");
	return true;
}

static bool evaluate_sysreg(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	static const struct {
		const char *action, *risk;
		enum where where;
	} cures[TAG_BOOT + 1] = {
		[TAG_NONE] = { "No setting is known to spare these exits, so the guest has to make fewer.",
			       NO_HOST_RISK, WHERE_GUEST },
		[TAG_ID] = { "Each read of an ID register exits, also one that the guest's kernel makes for a program. Have that code read it once, or use getauxval(AT_HWCAP).",
			     NO_HOST_RISK, WHERE_GUEST },
		[TAG_CACHE_TYPE] = { "KVM traps the registers that describe the caches. Newer kernels trap CTR_EL0 too on a CPU without FEAT_EVT, such as Neoverse N1. Have the guest read them once, or move it to a newer CPU.",
				     NO_HOST_RISK, WHERE_GUEST },
		[TAG_PMU] = { "Each access to the PMU exits. Stop the profiler in the guest, or have it sample less often. In Linux, `sysctl kernel.nmi_watchdog=0` stops the kernel's own use.",
			      "The guest gets fewer samples, and may not notice a hard lockup.",
			      WHERE_GUEST },
		[TAG_DEBUG] = { "Stop the debugger or the hardware breakpoints in the guest.",
				NO_HOST_RISK, WHERE_GUEST },
		[TAG_TIMER] = { "KVM emulates the physical timer under nVHE, and under VHE if the VM has a counter offset that the CPU cannot apply. Have the guest use the virtual timer and counter.",
				NO_HOST_RISK, WHERE_GUEST },
		[TAG_GIC] = { "The GIC's CPU interface exits only if the host was booted with a kvm-arm.vgic_v3_*_trap option, or has an erratum. Boot the host without that option.",
			      "The host needs a reboot, and the option may hide a fault of its GIC.",
			      WHERE_KERNEL },
		[TAG_MMU] = { "KVM traps the MMU's registers while the guest's caches are off, and after a flush by set and way. Have the guest turn its caches on.",
			      NO_HOST_RISK, WHERE_GUEST },
	};
	enum arm64_tag tag = top_tag(matched);

	if (is_booting(context) && tag != TAG_PMU) {
		excuse_boot(finding);
		return true;
	}
	add_step(finding, cures[tag].where, cures[tag].where == WHERE_KERNEL, cures[tag].risk);
	say(&finding->action, "%s", cures[tag].action);
	say_how_to_find_code(context, finding, "msr");
	return true;
}

static bool explains_mmio(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	enum arm64_tag tag = top_tag(matched);

	if (tag && is_booting(context))
		excuse_boot(finding);
	if (tag == TAG_UART) {
		add_step(
			finding, WHERE_GUEST, true,
			"Less of the guest's log reaches the host. Without ttyAMA0, the serial console shows no login and no crash.");
		say(&finding->action,
		    "If this is the serial port, each byte costs two exits or more. Boot the guest with quiet, or give it a virtio console and console=hvc0.");
	} else if (tag == TAG_GIC && !finding->is_excuse) {
		add_step(finding, WHERE_GUEST, true,
			 "MSI may be off because a driver fails with it.");
		say(&finding->action,
		    "The guest keeps masking or moving interrupts. Have its drivers use MSI, and stop whatever changes their affinity, such as irqbalance.");
	}
	return finding->action;
}

const struct known_mmio arm64_mmio = { is_sgi, explains_mmio };

/* clang-format off */
const struct rule trap_rules[] = {
	{ "sgi-storm", "SGIs that an arm64 guest sends",
	  WITH_CAUSES, is_sgi, HANDLING, 1000, 1, 5, evaluate_sgis },
	{ "set-way-flush", "Cache operations by set and way on arm64",
	  WITH_CAUSES, is_set_way, HANDLING, 1, 1, 5, evaluate_set_way },
	{ "trapped-sysreg", "Accesses to all other system registers of arm64. A boot is only info",
	  WITH_CAUSES, is_other_sysreg, HANDLING, 1000, 1, 5, evaluate_sysreg },
	{ 0 },
};
/* clang-format on */
