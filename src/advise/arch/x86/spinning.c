/* Rules on a guest that keeps its CPU busy while it waits, or is hung. */
#include <string.h>

#include "advise/remedies.h"

#define NMI_VECTOR 2
/* Even an idle guest sets its timer more often than this. */
#define LOCKUP_SECONDS 3

/* KVM also stops a guest that spins on a lock, without the guest's asking. */
static bool is_unasked(const struct exit_kind *exit)
{
	return exit->class == CLASS_INTERRUPT || exit->class == CLASS_PAUSE ||
	       (exit->kind == CAUSE_EXCEPTION && exit->operand == NMI_VECTOR);
}

/* The whole VM must be silent, since a healthy guest can stop the tick on a vCPU that polls. */
static bool evaluate_lockup(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	const struct vm *vm = context->vm;
	const struct vcpu *busiest = vm->vcpus.items;

	if (vm_life_ns(vm) < LOCKUP_SECONDS * NS_PER_S || vm_exits(vm) != matched->tally.exits)
		return false;
	vec_each(vcpu, vm->vcpus)
		busiest = vcpu->guest_ns > busiest->guest_ns ? vcpu : busiest;
	if (busiest->guest_ns < NS_PER_S)
		return false;

	uint64_t pauses = match_exits(context, is_pause, 0).tally.exits;

	finding->severity = SEVERITY_MEDIUM;
	finding->gain_ns = finding->stake_ns = vm_guest_ns(vm) + matched->ns;
	replace(&finding->evidence,
		"The guest looks hung. vCPU %lu ran it for %s, but in %s no vCPU made an exit to halt, to set a timer or to use a device.",
		busiest->id, say_duration(busiest->guest_ns).text,
		say_duration(vm_life_ns(vm)).text);
	if (pauses)
		say(&finding->evidence, "It spins as on a lock, with %s PAUSE exits a second.",
		    per_second(context, pauses).text);
	else if (matched->tally.exits)
		say(&finding->evidence, "The only exits were for the host's own interrupts.");
	replace(&finding->gain,
		"If the guest is hung, it works again, and no longer wastes %s of a CPU.",
		cpu_share(context, finding->gain_ns).text);
	add_step(
		finding, WHERE_GUEST, false,
		"A reset loses what the guest has not saved, and the state that would explain the hang.");
	say(&finding->action,
	    "Check whether the guest answers, and look at its console for a panic. A guest that computes without a timer, or with one that needs no exit, looks the same. A report by RIP shows whether it stays at one address. If it is hung, save a dump of its memory, and then reset it.");
	add_look(context, finding, "kvmlens stat -d 5 --vm %u --by vcpu,rip");
	return true;
}

static bool is_mwait(const struct exit_kind *exit)
{
	return exit->reason_flags & REASON_MWAIT;
}

static bool evaluate_mwait(const struct rule_context *context, const struct matched_exits *matched,
			   struct finding *finding)
{
	(void)matched;
	say(&finding->evidence,
	    "KVM traps MONITOR and MWAIT and returns at once, so a guest that idles with them never sleeps.");
	add_step(
		finding, WHERE_GUEST, true,
		"With MWAIT let through, an idle vCPU keeps its CPU, and the host sees it as busy.");
	say(&finding->action,
	    "Have the guest idle with HLT: in Linux, boot with idle=halt. Or, if each vCPU has a CPU of its own, let MWAIT through. For that, %s.",
	    strcmp(context->vm->identity.vmm, "qemu")
		    ? "the VMM has to turn these exits off with KVM_CAP_X86_DISABLE_EXITS"
		    : "whatever starts QEMU has to give it -overcommit cpu-pm=on");
	say_how_to_find_code(context, finding, "halt");
	return true;
}

/* clang-format off */
const struct rule spinning_rules[] = {
	{ "guest-lockup", "For " TEXT(LOCKUP_SECONDS) " s or more, the VM has no exit but the host's interrupts and PAUSE, while a vCPU runs the guest for 1 s or more. The finding is always medium",
	  0, is_unasked, HANDLING, 0, 0, 0, evaluate_lockup },
	{ "mwait-storm", "MONITOR and MWAIT instructions that KVM traps",
	  0, is_mwait, HANDLING, 1000, 1, 5, evaluate_mwait },
	{ 0 },
};
/* clang-format on */
