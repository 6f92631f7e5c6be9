/* Rules on halts. Neither rule on polling advises a change that would raise the other's finding. */
#include <stdio.h>
#include <sys/param.h>

#include "advise/concerns.h"
#include "advise/remedies.h"

/* Polling is waste where it takes this many times the guest's own running time. */
#define WASTE_FACTOR 2
#define SPIN_RATE 2000
#define SPIN_PERCENT 5
#define SPIN_MEDIUM_PERCENT 10
#define FREE_CPU_PERCENT 25
#define KERNEL_DEFAULT_POLL_NS (200 * NS_PER_US)

static bool is_halt(const struct exit_kind *exit)
{
	return exit->class == CLASS_HALT && !(exit->reason_flags & REASON_MWAIT);
}

/* KVM passes a nested guest's halt on to its hypervisor, so that exit need not sleep. */
static bool is_own_halt(const struct exit_kind *exit)
{
	return is_halt(exit) && !(exit->reason_key & KEY_NESTED);
}

/* One vCPU can spin while the others sleep, so each is judged alone. */
static bool evaluate_spin(const struct rule_context *context, const struct matched_exits *all,
			  struct finding *finding)
{
	const unsigned elsewhere = IN(PART_VMM) | IN(PART_BLOCKED) | IN(PART_POLL) | IN(PART_IDLE);
	struct matched_exits spins = { 0 };

	(void)all;
	vec_each(vcpu, context->vm->vcpus) {
		struct matched_exits own =
			match_exits_of(context, vcpu, is_own_halt, IN(PART_KERNEL));

		if (ns_in_parts(own.tally.ns, elsewhere) < own.ns / 10) {
			spins.tally.exits += own.count;
			match_vcpu(context, &spins, vcpu->id, own.count, own.ns);
		}
	}
	if (!is_enough(&spins, SPIN_RATE, SPIN_PERCENT))
		return false;
	restate(context, &spins, SPIN_MEDIUM_PERCENT, finding);
	replace(&finding->evidence,
		"%s halts a second return at once: they neither sleep nor poll. vCPU %lu loses %s of its time to them, and they keep its CPU busy.",
		per_second(context, spins.tally.exits).text, spins.worst_vcpu,
		say_share(spins.share).text);
	say(&finding->action,
	    "KVM ends a halt at once while an event waits for the vCPU, so look for one that the guest never takes. One such event is an interrupt that a device keeps raising, which the guest's /proc/interrupts shows.");
	if (is_x86(context)) {
		add_step(
			finding, WHERE_GUEST, true,
			"Without asynchronous page faults, a page that is in the host's swap stops the whole vCPU.");
		say(&finding->action,
		    "Another is the notice of an asynchronous page fault: in a Linux guest, boot with no-kvmapf to rule that out.");
	}
	add_safe_step(finding, WHERE_GUEST, false, ONLY_LOOKING);
	say(&finding->action,
	    "If this began with a restore or a migration, the VMM may have restored the vCPU's state wrongly.");
	say_how_to_find_code(context, finding, "halt");
	return true;
}

static uint64_t mean_halt_ns(const struct matched_exits *matched)
{
	return tally_total_ns(&matched->tally) / MAX(matched->tally.exits, 1);
}

/* Such halts end when the device or the page comes, and no limit on polling changes that. */
static bool mostly_wait_for_io(const struct rule_context *context,
			       const struct matched_exits *halts, enum part part)
{
	return why_kind_ns(&context->why, part, CULPRIT_IO_WAIT) > halts->tally.ns[part] / 2 ||
	       halts->tally.ns[PART_BLOCKED] >
		       halts->tally.ns[PART_POLL] + halts->tally.ns[PART_IDLE];
}

static uint64_t poll_limit_ns(const struct rule_context *context)
{
	const struct kvm_config *config = &context->vm->config;

	return config->has_own_halt_poll == TRISTATE_NO ? context->setup->halt_poll_ns
							: config->halt_poll_ns;
}

static void prescribe_limit(const struct rule_context *context, struct finding *finding,
			    uint64_t ns)
{
	enum tristate has_own = context->vm->config.has_own_halt_poll;
	char value[WORD_SIZE];

	snprintf(value, sizeof(value), "%lu", ns);
	if (has_own == TRISTATE_YES) {
		finding->where = WHERE_VM_CONFIG;
		say(&finding->action,
		    "The VMM has set a limit of its own (KVM_CAP_HALT_POLL), so halt_poll_ns does not apply to this VM. Have the VMM set %s ns.",
		    value);
		return;
	}
	finding->needs_restart = !has_own;
	if (ns == context->setup->halt_poll_ns) {
		finding->where = WHERE_VM_CONFIG;
		say(&finding->action,
		    "halt_poll_ns is %s already, but on this kernel a VM keeps the value that it started with. Restart the VM.",
		    value);
		return;
	}
	say(&finding->cause, "the host's limit on halt polling");
	prescribe_live(finding, "kvm.halt_poll_ns", value);
	if (has_own)
		say(&finding->action,
		    "`kvmlens tune try kvm.halt_poll_ns=%s` measures the effect first.", value);
	else
		say(&finding->action,
		    "On this kernel the change reaches only VMs that start afterwards.");
}

static bool evaluate_burn(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	/* KVM stops polling for a vCPU whose halts outlast the limit. Others keep polling. */
	static const uint64_t limits[] = { 50 * NS_PER_US, 10 * NS_PER_US, 0 };
	uint64_t guest_ns = vm_guest_ns(context->vm), now = poll_limit_ns(context);
	uint64_t per_halt = matched->ns / MAX(matched->tally.exits, 1);
	const uint64_t *limit = limits;

	if (matched->ns < WASTE_FACTOR * guest_ns || now == UNKNOWN || !now ||
	    mostly_wait_for_io(context, matched, PART_POLL))
		return false;
	while (*limit && (*limit > per_halt / 4 || *limit >= now))
		limit++;
	replace(&finding->evidence,
		"Polling takes %s of a CPU, %s for each of %s halts a second, while the guest runs for %s of a CPU. The polling limit is %s.",
		cpu_share(context, matched->ns).text, say_duration(per_halt).text,
		per_second(context, matched->tally.exits).text, cpu_share(context, guest_ns).text,
		say_duration(now).text);
	replace(&finding->gain, "At most the time spent polling: %s of a CPU.",
		cpu_share(context, matched->ns).text);
	add_risk(
		finding,
		"Each VM on the host then sleeps sooner, and takes some microseconds longer to wake.");
	prescribe_limit(context, finding, *limit);
	return true;
}

static bool evaluate_short(const struct rule_context *context, const struct matched_exits *matched,
			   struct finding *finding)
{
	const struct snapshot *snapshot = context->snapshot;
	uint64_t now = poll_limit_ns(context), mean = mean_halt_ns(matched);
	uint64_t idle_ns = matched->tally.ns[PART_IDLE], poll_ns = matched->tally.ns[PART_POLL];
	uint64_t free_share =
		share_of(snapshot->host_idle_ns, snapshot->duration_ns * snapshot->host.cpus);
	uint64_t step = 50 * NS_PER_US, wanted = (2 * mean + step - 1) / step * step;

	if (mostly_wait_for_io(context, matched, PART_IDLE) ||
	    earlier_finding(context, "halt-spin") || earlier_finding(context, "cpu-overcommit") ||
	    earlier_finding(context, "cpu-throttled"))
		return false;
	if (context->vm->config.polls_by_itself || now == UNKNOWN || free_share == UNKNOWN ||
	    free_share < PERCENT(FREE_CPU_PERCENT) || mean <= now ||
	    mean > MAX(2 * now, KERNEL_DEFAULT_POLL_NS) || idle_ns <= poll_ns ||
	    tally_total_ns(&matched->tally) >= WASTE_FACTOR * vm_guest_ns(context->vm))
		return false;
	replace(&finding->evidence,
		"%s halts a second last %s on average, which is just past the polling limit of %s. vCPU %lu loses %s of its time to waking from them. The host's CPUs are %s idle.",
		per_second(context, matched->tally.exits).text, say_duration(mean).text,
		say_duration(now).text, matched->worst_vcpu, say_share(matched->share).text,
		say_share(free_share).text);
	replace(&finding->gain,
		"At most the delay of the wake-ups: %s of a CPU. Polling would then take another %s of a CPU.",
		cpu_share(context, matched->ns).text, cpu_share(context, idle_ns).text);
	add_risk(finding, "Each VM on the host that halts briefly then uses more CPU.");
	prescribe_limit(context, finding, wanted);
	say(&finding->action, "Or leave the host as it is.");
	if (is_x86(context))
		suggest_guest_polling(finding);
	return true;
}

/* clang-format off */
const struct rule halt_rules[] = {
	{ "halt-spin", "KVM's work on halts that return at once. Sleep, polling and the VMM together take under a tenth as long",
	  0, is_own_halt, IN(PART_KERNEL), SPIN_RATE, SPIN_PERCENT, SPIN_MEDIUM_PERCENT, evaluate_spin },
	{ "halt-poll-burn", "Halt polling, if it takes at least " TEXT(WASTE_FACTOR) " times as long as the guest runs. Halts that wait for a device or for swap raise neither rule on polling",
	  0, is_halt, IN(PART_POLL), 100, 2, 10, evaluate_burn },
	{ "halt-poll-short", "The stall of halts that just miss the polling limit, and so mostly sleep. The average halt is longer than the limit, but at most twice the limit or at most 200 us. The host must be " TEXT(FREE_CPU_PERCENT) "% idle, and the longer polling must not raise halt-poll-burn",
	  0, is_halt, IN(PART_KERNEL) | IN(PART_RUNQUEUE), 50, 1, 5, evaluate_short },
	{ 0 },
};
/* clang-format on */
