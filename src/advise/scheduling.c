/* Rules on vCPUs that wait for a CPU. */
#include <string.h>
#include <sys/param.h>

#include "advise/concerns.h"
#include "advise/remedies.h"
#include "model/why_words.h"
#include "platform/platform.h"

#define NAMED_CULPRITS 3
#define OTHER_WORK_PERCENT 25
#define MOVE_RISK "The work that is moved or limited can get slower."
#define MIGRATION_RISK "A migration pauses its VM for a moment."

/* The largest party of a kind, which must have one. */
static struct party top_party(const struct rule_context *context, enum culprit_kind kind)
{
	party_list parties = why_parties(&context->why, ANY_PART);
	struct party top = { 0 };

	vec_each(party, parties)
		if (!top.first && party->first->key.kind == kind)
			top = *party;
	vec_free(parties);
	return top;
}

static void describe_crowd(const struct rule_context *context, const struct matched_exits *waits,
			   enum culprit_kind chief, struct finding *finding)
{
	party_list parties = why_parties(&context->why, ANY_PART);
	size_t named = 0, vms = 0;
	bool has_more_vms = false;

	vec_each(party, parties) {
		const struct why_row *row = party->first;
		bool is_folded = !*row->key.name && !row->key.pid;

		if (row->key.kind == CULPRIT_OTHER || concern_of(context, row) != CONCERN_CROWD)
			continue;
		vms += row->key.kind == CULPRIT_VM;
		has_more_vms |= row->key.kind == CULPRIT_VM && is_folded;
		if (named >= NAMED_CULPRITS ||
		    ((named || chief == CULPRIT_OTHER) && party->ns < waits->ns / 20))
			continue;

		char *name = make_plain(why_party_name(&context->why, party));

		say(&finding->evidence,
		    named++ ? "%s is behind %s." : "%s of the wait is behind %s.",
		    say_share(share_of(party->ns, waits->ns)).text, name);
		free(name);
	}
	vec_free(parties);
	if (vms > 1 && top_party(context, CULPRIT_VM).ns < culprit_ns(context, CULPRIT_VM) / 10 * 9)
		say(&finding->evidence, "%s%zu other VMs together cause %s of the wait.",
		    has_more_vms ? "At least " : "", vms,
		    say_share(share_of(culprit_ns(context, CULPRIT_VM), waits->ns)).text);
}

/* Without culprits, only the use of all CPUs together is known. */
static void describe_other_work(const struct rule_context *context, struct finding *finding)
{
	const struct snapshot *snapshot = context->snapshot;
	uint64_t whole_ns = snapshot->duration_ns * snapshot->host.cpus, vms_ns = 0;

	vec_each(vm, snapshot->vms)
		vms_ns = vm == context->vm ? vms_ns : add_known(vms_ns, vm_vcpu_cpu_ns(vm));

	uint64_t known_ns =
		add_known(add_known(vms_ns, vm_vcpu_cpu_ns(context->vm)), snapshot->host_idle_ns);
	uint64_t rest = share_of(whole_ns - MIN(known_ns, whole_ns), snapshot->duration_ns);

	if (vms_ns && vms_ns != UNKNOWN)
		say(&finding->evidence,
		    "The other watched VMs use %s of a CPU together, perhaps on other CPUs.",
		    say_share(share_of(vms_ns, snapshot->duration_ns)).text);
	if (rest == UNKNOWN || rest < PERCENT(OTHER_WORK_PERCENT))
		return;
	say(&finding->evidence, "Work other than the watched vCPUs uses about %s of a CPU.",
	    say_share(rest).text);
	say(&finding->cause, "the host's other work");
}

static void suggest_for_process(const struct why_row *row, const char *name,
				struct finding *finding)
{
	add_step(finding, WHERE_HOST, false, MOVE_RISK);
	say(&finding->action, "Move %s to other CPUs, or run that work at another time.", name);
	if (!*row->unit) {
		say(&finding->action, "Or give that work a lower priority, or a CPU quota.");
	} else if (!is_group_of_vm(row->unit) && strcmp(row->unit, "init.scope") != 0) {
		say(&finding->action,
		    "Or give %s a lower CPU weight or a CPU quota; for a unit of systemd, set CPUWeight or CPUQuota with systemctl set-property.",
		    plain_name(row->unit).text);
		add_risk(
			finding,
			"A unit or container may hold this VM too, and its limit then slows the VM.");
	}
}

static void suggest_for_vms(const struct rule_context *context, const struct party *top,
			    const char *name, struct finding *finding)
{
	add_step(finding, WHERE_HOST, false, MOVE_RISK " " MIGRATION_RISK);
	if (top->ns > culprit_ns(context, CULPRIT_VM) / 3 * 2) {
		say(&finding->cause, "%s", name);
		say(&finding->action,
		    "Move %s to other CPUs or to another host, or give it a lower CPU weight.",
		    name);
		return;
	}
	say(&finding->cause, "too many busy VMs");
	say(&finding->action,
	    "No single VM is at fault: together they want more than these CPUs can give. Move some of them to other CPUs or to another host.");
}

static void suggest_room(const struct rule_context *context, enum culprit_kind kind,
			 struct finding *finding)
{
	struct party top = top_party(context, kind);
	char *name = make_plain(why_party_name(&context->why, &top));

	if (kind == CULPRIT_PROCESS || kind == CULPRIT_KERNEL_THREAD)
		say(&finding->cause, "%s", name);
	if (kind == CULPRIT_PROCESS) {
		suggest_for_process(top.first, name, finding);
	} else if (kind == CULPRIT_VM) {
		suggest_for_vms(context, &top, name, finding);
	} else if (kind == CULPRIT_KERNEL_THREAD) {
		add_step(finding, WHERE_HOST, false, MOVE_RISK);
		say(&finding->action,
		    "Find what keeps %s busy, such as interrupts, storage or the merging of pages. Reduce that work, or keep it and the vCPUs on different CPUs.",
		    name);
	} else if (kind == CULPRIT_OWN_VCPU) {
		bool fits = context->vm->vcpus.count <= context->snapshot->host.cpus;

		add_step(finding, WHERE_VM_CONFIG, !fits,
			 "With fewer vCPUs, the guest can do less at its peak.");
		say(&finding->action, "%s",
		    fits ? "The VM's vCPUs wait for each other. Widen its pinning or cpuset, so that each vCPU has a CPU. Or restart it with fewer vCPUs."
			 : "The VM has more vCPUs than the host has CPUs. Restart it with fewer vCPUs, or move it to a larger host.");
	} else if (context->snapshot->host.cpus == 1) {
		/* The thread does the guest's own work, such as its I/O, and has nowhere to go. */
		excuse(finding);
		add_step(finding, WHERE_HOST, false, MIGRATION_RISK);
		say(&finding->action,
		    "The VM shares the host's only CPU with %s. Only a host with more CPUs helps.",
		    name);
	} else {
		add_step(finding, WHERE_VM_CONFIG, false, "Other work then gets fewer CPUs.");
		say(&finding->action,
		    "The VM waits behind %s. Give that thread a CPU that the vCPUs do not use.",
		    name);
		prescribe(context, finding, REMEDY_PIN_THREADS);
	}
	if (kind != CULPRIT_OWN_THREAD && has_room_to_pin(context))
		prescribe(context, finding, REMEDY_PIN);
	free(name);
}

static void describe_waits(const struct rule_context *context, const struct matched_exits *waits,
			   const char *for_what, struct finding *finding)
{
	say(&finding->evidence, "vCPU %lu waits for %s for %s of its time.", waits->worst_vcpu,
	    for_what, say_share(waits->share).text);
	say(&finding->gain, "At most the time that the vCPUs wait: %s of a CPU.",
	    cpu_share(context, waits->ns).text);
}

static bool evaluate_overcommit(const struct rule_context *context,
				const struct matched_exits *matched, struct finding *finding)
{
	uint64_t pauses = match_exits(context, is_pause, 0).tally.exits;
	const struct snapshot *snapshot = context->snapshot;
	enum culprit_kind kind = chief_kind(context, CONCERN_CROWD);

	describe_waits(context, matched, "a CPU", finding);
	describe_crowd(context, matched, kind, finding);
	if (kind == CULPRIT_OTHER) {
		describe_other_work(context, finding);
		say_how_to_find_culprit(context, finding);
		say(&finding->action,
		    "If a busy process or VM shares the vCPUs' CPUs, move it to other CPUs or to another host.");
		add_risk(finding, MOVE_RISK " " MIGRATION_RISK);
	} else {
		suggest_room(context, kind, finding);
	}
	if (pauses)
		say(&finding->evidence, "The guest spins on locks, with %s %s exits a second.",
		    per_second(context, pauses).text, is_x86(context) ? "PAUSE" : "WFE");
	say(&finding->evidence, "The VM has %zu vCPU%s. The host has %u CPU%s and is %s idle.",
	    context->vm->vcpus.count, context->vm->vcpus.count == 1 ? "" : "s", snapshot->host.cpus,
	    snapshot->host.cpus == 1 ? "" : "s",
	    say_share(share_of(snapshot->host_idle_ns, snapshot->duration_ns * snapshot->host.cpus))
		    .text);
	return true;
}

static bool evaluate_throttled(const struct rule_context *context,
			       const struct matched_exits *matched, struct finding *finding)
{
	const struct vm *vm = context->vm;
	struct plain_name group = { "" };

	if (culprit_ns(context, CULPRIT_QUOTA))
		group = plain_name(top_party(context, CULPRIT_QUOTA).first->key.name);

	bool is_managers =
		!*group.text || is_managers_limit(&vm->identity, group.text, CONFIG_QUOTA);

	describe_waits(context, matched, "its CPU quota", finding);
	if (*group.text)
		say(&finding->evidence, "The cgroup %s has the limit.", group.text);
	if (vm_throttled_ns(vm))
		say(&finding->evidence,
		    "The VM's cgroup was throttled for %s, at a quota of %s of a CPU.",
		    say_duration(vm_throttled_ns(vm)).text, say_share(vm->config.quota_share).text);
	if (is_managers && prescribe(context, finding, REMEDY_NO_QUOTA))
		return true;
	add_step(
		finding, WHERE_HOST, false,
		"The VM can then take CPU from its neighbours, and so can everything else in that cgroup.");
	if (!is_managers)
		say(&finding->cause, "the CPU quota of cgroup %s", group.text);
	if (*group.text)
		say(&finding->action, "Raise the quota in cpu.max of the cgroup %s.", group.text);
	else
		say(&finding->action,
		    "Raise the quota in cpu.max of the cgroup in /proc/%u/cgroup, or of the parent cgroup that has the limit.",
		    vm->identity.pid);
	say(&finding->action,
	    "Under systemd, raise that unit's CPUQuota with systemctl set-property.");
	return true;
}

/* clang-format off */
const struct rule scheduling_rules[] = {
	{ "cpu-overcommit", "Waits for a CPU that another VM, a process or a thread has",
	  0, any_exit, 0, 0, 10, 20, evaluate_overcommit, CONCERN_CROWD },
	{ "cpu-throttled", "Waits for a CPU quota",
	  0, any_exit, 0, 0, 2, 5, evaluate_throttled, CONCERN_QUOTA },
	{ 0 },
};
/* clang-format on */
