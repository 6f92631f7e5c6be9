#include "collect/load_plan.h"

#include "host/facts.h"

static bool is_wanted(const struct load_plan *plan, const struct hook *hook)
{
	if (hook->feature)
		return plan->features & hook->feature &&
		       (plan->timed || !(hook->feature & ALL_OF_CULPRITS));
	return plan->timed || !hook_is_for_times(hook) ||
	       (hook->need == FOR_ENDS && load_plan_defers_exits(plan));
}

bool load_plan_uses(const struct load_plan *plan, size_t hook)
{
	return plan->present[hook] && is_wanted(plan, &hooks[hook]);
}

bool load_plan_hooks_functions(const struct load_plan *plan)
{
	return plan->arch.hooks_by_kprobe ? host_runs_kprobes() : host_has_ftrace();
}

static bool has_target(const struct hook *hook, const struct kernel_types *types)
{
	bool is_tracepoint = hook->kind == TRACEPOINT || hook->kind == PERF_EVENT;

	return (is_tracepoint ? kernel_tracepoint : kernel_function)(types, hook->target).id;
}

/* Returns why a hook cannot work here, or NULL. */
static const char *obstacle_to(const struct load_plan *plan, const struct hook *hook,
			       const struct kernel_types *types)
{
	if (!has_target(hook, types))
		return "is not in this kernel";
	/* The hook would attach all the same, and never run. */
	if (hook->kind == FUNCTION && !load_plan_hooks_functions(plan))
		return plan->arch.hooks_by_kprobe
			       ? "cannot be hooked while kprobes or ftrace are off"
			       : "cannot be hooked while ftrace is off";
	return NULL;
}

static void choose_hooks(struct load_plan *plan, const struct kernel_types *types,
			 struct checkup *checkup)
{
	bool can_time = true;

	for (size_t i = 0; i < HOOKS; i++) {
		const struct hook *hook = &hooks[i];

		if (!is_wanted(plan, hook))
			continue;

		const char *spare = hook->is_spare ? hook->is_spare(types, &plan->arch) : NULL;

		if (hook->witness && !has_target(hook, types) &&
		    !kernel_function(types, hook->witness).id)
			spare = "not needed with this kernel";

		const char *obstacle = spare ? NULL : obstacle_to(plan, hook, types);

		plan->present[i] = !spare && !obstacle;
		if (spare)
			checkup_note(checkup, hook->name, CHECK_OK, NULL, "%s", spare);
		else if (hook->feature)
			checkup_note(checkup, hook->name, CHECK_OK, NULL, "when needed, %s",
				     hook->purpose);
		if (obstacle) {
			note_hook_failure(checkup, hook, obstacle, NULL);
			plan->lacking |= hook->feature;
		}
		can_time &= !obstacle || !hook_is_for_times(hook);
	}
	plan->timed &= can_time;
}

static void check_clocksource(struct load_plan *plan, const struct collector_options *options,
			      struct checkup *checkup)
{
	const char *slow = plan->timed ? host_slow_clocksource() : NULL;

	if (!slow || options->force_times) {
		checkup_note(checkup, "clocksource", CHECK_OK, NULL, "%s",
			     slow ? "slow, and read all the same"
				  : "fast enough to read at each exit");
		return;
	}
	plan->timed = false;
	plan->has_slow_clock = true;
	checkup_note(
		checkup, "clocksource", options->needs_times ? CHECK_FAIL : CHECK_WARN,
		"Find in dmesg why the kernel does not use the TSC, or give --force-times.",
		"the clocksource is %s, and reading it at each exit would slow the guests: times are unknown",
		slow);
}

/* Under PREEMPT_RT before 6.1.115, a ring buffer's lock is an rt_mutex. */
static void check_ring_buffers(struct load_plan *plan, const struct kernel_types *types,
			       struct checkup *checkup)
{
	plan->may_ring = kernel_member_offset(types, "bpf_ringbuf", "spinlock.lock") < 0;
	if (!plan->may_ring && plan->features & WITH_TRACE)
		checkup_note(
			checkup, "ring buffers", CHECK_FAIL, "Boot a kernel from 6.1.115 on.",
			"this real-time kernel's ring buffers can sleep, so no hook may trace into one");
}

bool load_plan_make(struct load_plan *plan, const struct kernel_types *types,
		    const struct collector_options *options, struct host_facts *host,
		    struct checkup *checkup)
{
	bool usable = !checkup_failed(checkup);

	*plan = (struct load_plan){ .isa = host->isa,
				    .timed = !options->counts_only,
				    .features = options->features | options->later_features };
	check_clocksource(plan, options, checkup);
	if (plan->features & WITH_CAUSES)
		plan->features |= WITH_MSR_RESULTS;
	if (plan->features & WITH_CULPRITS)
		plan->features |= ALL_OF_CULPRITS;
	for (const struct hook *hook = hooks; hook < hooks + HOOKS; hook++)
		checkup_note(checkup, hook->name, CHECK_SKIP, NULL, "not tried; %s", hook->purpose);
	if (usable) {
		arch_read_layout(&plan->arch, types, host, options);
		plan->features &= ~plan->arch.lacked_features;
		choose_hooks(plan, types, checkup);
		check_ring_buffers(plan, types, checkup);
		if (plan->features & (WITH_KVM_STATS | WITH_CULPRITS))
			stat_layout_read(&plan->stats, types, &host->stat_names);
		plan->can_cast = !plan->arch.exit_passes_reason_first &&
				 kernel_function(types, "bpf_rdonly_cast").id;
		checkup_note(
			checkup, "in-line reads", CHECK_OK, NULL, "%s",
			plan->can_cast
				? "the exit code is read in line"
				: "not before Linux 6.2; a helper reads the exit code, at a little more cost");
	}
	return !checkup_failed(checkup);
}
