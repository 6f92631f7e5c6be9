/* Rules on faults on the guest's RAM. */
#include <sys/param.h>

#include "advise/concerns.h"
#include "advise/remedies.h"

#define SMALL_PAGE 4096
#define HUGE_PAGE (2 << 20)
#define LOGGING_PERCENT 1
#define LOGGING_MEDIUM_PERCENT 5
#define RESIDENT_RISK "The RAM that this VM keeps is lost to the host's other work."

static bool is_ram_fault(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_RAM;
}

static void describe_loss(const struct rule_context *context, const struct matched_exits *matched,
			  const char *to_what, struct finding *finding)
{
	say(&finding->evidence, "vCPU %lu loses %s of its time to %s.", matched->worst_vcpu,
	    say_share(matched->share).text, to_what);
	say(&finding->gain, "At most the time that is lost: %s of a CPU.",
	    cpu_share(context, matched->ns).text);
}

/* A cgroup's limit also covers its page cache and other processes, so any limit may be the cause.
 */
static void suggest_more_ram(const struct rule_context *context, struct finding *finding)
{
	const struct vm_memory *memory = &context->vm->memory;
	bool has_limit = memory->limit_bytes && memory->limit_bytes != UNKNOWN;

	if (memory->resident_bytes != UNKNOWN && memory->swap_bytes != UNKNOWN)
		say(&finding->evidence, "The VM's process has %s in RAM and %s in swap.",
		    say_bytes(memory->resident_bytes).text, say_bytes(memory->swap_bytes).text);
	else if (memory->resident_bytes != UNKNOWN)
		say(&finding->evidence,
		    "The VM's process has %s in RAM. How much is in swap is not known.",
		    say_bytes(memory->resident_bytes).text);
	if (!memory->limit_bytes) {
		say(&finding->evidence, "Its cgroups have no memory limit.");
		say(&finding->cause, "the host's lack of RAM");
	}
	if (has_limit) {
		const char *file = limit_file(memory);
		struct plain_name group = plain_name(memory->limit_group);

		say(&finding->evidence, "The cgroup %s has a %s of %s.", group.text, file,
		    say_bytes(memory->limit_bytes).text);
		if (!is_managers_limit(&context->vm->identity, group.text, CONFIG_MEMORY_LIMIT) ||
		    !prescribe(context, finding, REMEDY_NO_MEMORY_LIMIT))
			say(&finding->action,
			    "Raise %s of the cgroup %s, if it is below the RAM of all that runs there. The VM's manager may own that setting.",
			    file, group.text);
	}
	add_step(finding, WHERE_HOST, false, RESIDENT_RISK);
	say(&finding->action,
	    "%s `free -h` shows that the host is short of RAM, move a VM or other work to another host.",
	    has_limit ? "Also, if" : "If");
}

static bool evaluate_swap(const struct rule_context *context, const struct matched_exits *matched,
			  struct finding *finding)
{
	describe_loss(context, matched, "pages that must come back from the host's swap", finding);
	suggest_more_ram(context, finding);
	say(&finding->action,
	    "To keep this VM out of swap, set memory.low of its cgroup and of the cgroups above to its RAM or more. Pages that are in swap come back as the guest uses them.");
	return true;
}

static bool evaluate_logging(const struct rule_context *context,
			     const struct matched_exits *matched, struct finding *finding)
{
	const struct finding *throttle = earlier_finding(context, "vcpu-throttled");

	if ((!logs_dirty_pages(context) && matched->share < PERCENT(LOGGING_PERCENT)) ||
	    (throttle && throttle->stake_ns > matched->ns))
		return false;
	finding->severity = severity_of(matched->share, LOGGING_MEDIUM_PERCENT);
	describe_loss(context, matched, "the logging of its writes to memory", finding);
	if (context->side_effect_of[CULPRIT_OWN_THREAD] &&
	    culprit_ns(context, CULPRIT_OWN_THREAD) > matched->ns / 10)
		say(&finding->evidence,
		    "%s of that loss is a wait for a CPU behind the VMM's own threads.",
		    say_share(share_of(culprit_ns(context, CULPRIT_OWN_THREAD), matched->ns)).text);
	if (context->vm->config.logs_dirty_pages == TRISTATE_NO) {
		say(&finding->evidence, "No reading saw all of the VM's RAM being logged.");
		add_step(
			finding, WHERE_HOST, false,
			"A change of display needs a restart, and the guest needs the new display's driver.");
		say(&finding->action,
		    "Either a migration or a snapshot began and ended between two readings, or the VMM logs only some memory, such as an emulated display's. Run `kvmlens advise` again. If the finding stays and the VM has such a display, a virtio display avoids the logging.");
		return true;
	}
	if (logs_dirty_pages(context))
		say(&finding->evidence, "Dirty logging is on.");
	say(&finding->action,
	    "A live migration or a snapshot tracks the pages that the guest changes. The cost ends with the migration, and no setting of the VM's memory helps.");
	suggest_ending_migration(context, finding);
	return true;
}

/* Swap and dirty logging handle small pages, so huge pages would not help such a VM. */
static void suggest_huge_pages(const struct rule_context *context, struct finding *finding)
{
	uint64_t share = context->vm->memory.huge_share;

	if (share != UNKNOWN)
		say(&finding->evidence, "%s of the VM's mapped memory is in huge pages.",
		    say_share(share).text);
	else if (!is_x86(context))
		say(&finding->evidence,
		    "KVM does not count huge pages here, so the VM may have them already: see AnonHugePages in /proc/%u/smaps_rollup.",
		    context->vm->identity.pid);
	if (!is_swapping(context) && !logs_dirty_pages(context) &&
	    !earlier_finding(context, "dirty-logging") && !has_config(context, CONFIG_HUGE_PAGES) &&
	    (share == UNKNOWN || share < PERCENT(50)))
		prescribe(context, finding, REMEDY_HUGE_PAGES);
}

/* The host may have had a page before KVM mapped it, as with preallocated RAM. */
static int64_t growth_bytes(const struct vm_memory *memory)
{
	return MAX(memory->growth_bytes, memory->mapped_growth_bytes);
}

/* A first touch adds its page for good. A page that is discarded again adds none. */
static enum tristate are_first_touches(const struct rule_context *context)
{
	const struct vm_memory *memory = &context->vm->memory;
	double huge = memory->huge_share == UNKNOWN ? 0 : (double)memory->huge_share / WHOLE_SHARE;
	double mean_page = 1 / (huge / HUGE_PAGE + (1 - huge) / SMALL_PAGE);
	uint64_t faults = 0;

	if (memory->resident_bytes == UNKNOWN)
		return TRISTATE_UNKNOWN;
	vec_each(row, context->why.rows)
		if (row->key.kind == CULPRIT_NOT_PRESENT && row->count != UNKNOWN)
			faults = MAX(faults, row->count);
	/* A third is enough: a boot also maps the same pages anew, each time its firmware changes
	 * the memory map. */
	if ((double)growth_bytes(memory) >= (double)faults * mean_page / 3)
		return TRISTATE_YES;
	return memory->huge_share == UNKNOWN ? TRISTATE_UNKNOWN : TRISTATE_NO;
}

static void suggest_for_absent(const struct rule_context *context, struct finding *finding)
{
	enum tristate are_first = are_first_touches(context);

	if (are_first == TRISTATE_YES) {
		excuse(finding);
		say(&finding->evidence,
		    "These are %sfirst touches: the VM's RAM in use grew by %s.",
		    !is_x86(context) ? "probably " : "",
		    say_bytes(growth_bytes(&context->vm->memory)).text);
		say(&finding->action,
		    "The faults end once the guest has touched its RAM, as after a boot or a migration.");
		suggest_huge_pages(context, finding);
		add_safe_step(finding, WHERE_HOST, false, ONLY_WAITING);
		return;
	}
	if (are_first == TRISTATE_NO)
		say(&finding->evidence,
		    "The VM's RAM in use does not grow to match, so the same pages are discarded and touched again.");
	else
		say(&finding->action,
		    "Whether the VM's RAM in use grows is not known. First touches end by themselves, as after a boot. If the faults go on, pages are being discarded.");
	if (has_config(context, CONFIG_DEVICES_KNOWN) &&
	    !has_config(context, CONFIG_PAGE_REPORTING)) {
		say(&finding->action,
		    "The VM has no free page reporting. Find the program that keeps moving its balloon, and slow or stop that.");
		add_step(finding, WHERE_HOST, false, KEEPS_FREED_RAM);
		return;
	}
	say(&finding->action,
	    "Slow or stop free page reporting, or whatever else moves the VM's balloon. In a Linux guest, a higher page_reporting.page_reporting_order reports fewer pages.");
	add_step(finding, WHERE_GUEST, false, KEEPS_FREED_RAM);
	prescribe(context, finding, REMEDY_NO_PAGE_REPORTING);
}

static void suggest_for_kind(const struct rule_context *context, enum culprit_kind kind,
			     struct finding *finding)
{
	bool balances = context->setup->numa_balancing == TRISTATE_YES;
	bool merges = context->setup->ksm == TRISTATE_YES;

	if (kind == CULPRIT_NOT_PRESENT) {
		suggest_for_absent(context, finding);
	} else if (kind == CULPRIT_RECLAIM) {
		suggest_more_ram(context, finding);
		say(&finding->action,
		    "If it has RAM to spare, the faults wait for compaction: write defer to /sys/kernel/mm/transparent_hugepage/defrag.");
		add_risk(finding, "With defer, every process gets its huge pages later.");
	} else if (kind == CULPRIT_FILE || kind == CULPRIT_USERFAULT) {
		add_step(finding, WHERE_HOST, false,
			 "Prefetching delays the VM's start, and takes the host's RAM sooner.");
		say(&finding->action, "%s",
		    kind == CULPRIT_FILE
			    ? "The VM's RAM is read from a file on demand, as after a lazy restore. Prefetch that file into the page cache before the VM runs, or keep it on tmpfs."
			    : "Another program supplies the VM's pages on demand. After a lazy restore, have it prefetch them, or supply many at once. After a post-copy migration, wait until all pages have arrived.");
		if (kind == CULPRIT_USERFAULT)
			suggest_huge_pages(context, finding);
	} else if (balances && (kind == CULPRIT_NUMA || kind == CULPRIT_RETRY)) {
		add_step(
			finding, WHERE_HOST, false,
			"Without NUMA balancing, the memory of any process on the host can stay on a far node.");
		say(&finding->cause, "NUMA balancing");
		say(&finding->action,
		    "NUMA balancing is on, and unmaps the VM's pages again and again. Bind the VM's vCPUs and memory to one node, or run `sysctl kernel.numa_balancing=0`.");
	} else if (merges && (kind == CULPRIT_COW || kind == CULPRIT_RETRY)) {
		add_step(finding, WHERE_HOST, false,
			 "Without KSM, VMs use more of the host's RAM.");
		say(&finding->cause, "KSM");
		say(&finding->action,
		    "KSM is on, and merges pages that the guest then writes to. Write 0 to /sys/kernel/mm/ksm/run, and stop any ksmtuned, which would start it again.");
	} else {
		add_safe_step(finding, WHERE_HOST, false, ONLY_LOOKING);
		say(&finding->action, "%s",
		    kind == CULPRIT_NUMA
			    ? "NUMA balancing is not on now, so these faults end by themselves."
		    : kind == CULPRIT_COW
			    ? "The VM shares pages with a snapshot's file or a forked process, or KSM merged them earlier. Each page is copied once, so the faults end unless the VMM keeps forking."
			    : "Find what keeps changing the VM's pages: a balloon, or the host's compaction. The compact and thp counters in /proc/vmstat show the host's share.");
	}
}

static bool evaluate_faults(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	enum culprit_kind kind = chief_kind(context, CONCERN_FAULTS);

	if (has_culprits(context->snapshot)) {
		describe_loss(context, matched, "faults on its RAM", finding);
		say(&finding->evidence, "The VM has %s of them a second.",
		    per_second(context, matched->tally.exits).text);
	} else if (matched->tally.ns[PART_BLOCKED] > matched->ns / 2) {
		say(&finding->evidence, "The vCPU sleeps for most of that time.");
	}
	if (kind == CULPRIT_OTHER) {
		say_how_to_find_culprit(context, finding);
		return true;
	}
	say(&finding->evidence, "%s of the loss is '%s': %s.",
	    say_share(share_of(culprit_ns(context, kind), matched->ns)).text,
	    culprit_kinds[kind].name, culprit_kinds[kind].meaning);
	suggest_for_kind(context, kind, finding);
	return true;
}

/* clang-format off */
const struct rule memory_rules[] = {
	{ "host-swapping", "Faults and halts for pages that come back from the host's swap",
	  WITH_CULPRITS, any_exit, 0, 0, SWAP_PERCENT, 5, evaluate_swap, CONCERN_SWAP },
	{ "dirty-logging", "Dirty logging is on, or its faults take " TEXT(LOGGING_PERCENT) "% of the time. The finding is info, medium from " TEXT(LOGGING_MEDIUM_PERCENT) "%, and high from " TEXT(HIGH_PERCENT) "%",
	  WITH_CULPRITS, any_exit, 0, 0, 0, 0, evaluate_logging, CONCERN_LOGGING },
	{ "page-fault-storm", "All other faults on the guest's RAM. First touches are only info",
	  WITH_CAUSES, is_ram_fault, HANDLING, 20, 2, 10, evaluate_faults, CONCERN_FAULTS },
	{ 0 },
};
/* clang-format on */
