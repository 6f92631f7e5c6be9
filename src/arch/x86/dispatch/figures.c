#include "arch/x86/dispatch/figures.h"

#include <string.h>
#include <sys/param.h>

/* A read and two writes of MSR_IA32_MCU_OPT_CTRL. */
#define FB_CLEAR_ACCESSES_PER_EXIT 3

const char *const source_names[] = { NULL, "counted", "decoded", "inferred", "partial" };

const char *cr_handler(enum isa_id isa)
{
	return isa == ISA_VMX ? "handle_cr" : isa == ISA_SVM ? "cr_interception" : "the CR handler";
}

enum branch_kind branch_of(const struct dispatch_facts *facts)
{
	const char *line = facts->mitigation, *word = strcasestr(line, "retpoline");

	if (facts->routes.branch)
		return facts->routes.branch;
	/* Only the first field names the mode. Without retpolines, there may be other thunks. */
	return word && word < line + strcspn(line, ";,") ? BRANCH_RETPOLINE : BRANCH_UNKNOWN;
}

enum tristate thunks_are_active(const struct dispatch_facts *facts)
{
	enum branch_kind branch = branch_of(facts);

	if (!branch)
		return TRISTATE_UNKNOWN;
	return branch == BRANCH_PLAIN ? TRISTATE_NO : TRISTATE_YES;
}

unsigned working_probes(const struct snapshot *snapshot)
{
	return snapshot->probe_misses ? 0 : snapshot->dispatch->probes;
}

bool counts_all_thunks(const struct snapshot *snapshot)
{
	return snapshot->features & WITH_THUNKS && working_probes(snapshot) & PROBE_THUNKS;
}

unsigned true_probes(const struct snapshot *snapshot)
{
	unsigned probes = snapshot->features & WITH_DISPATCH ? working_probes(snapshot) : 0;

	if (!(snapshot->features & WITH_THUNKS))
		probes &= ~PROBE_THUNKS;
	return probes && snapshot->dispatch->thunks.probed ? probes & ~PROBE_CR : probes;
}

static struct figure figure(uint64_t value, enum source source)
{
	return (struct figure){ value, value == UNKNOWN ? SOURCE_NONE : source };
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole == UNKNOWN || part == UNKNOWN ? UNKNOWN : whole - MIN(part, whole);
}

static void split_fast_path(struct figure *figures, const struct snapshot *snapshot,
			    const struct group *group)
{
	const struct dispatch_facts *facts = snapshot->dispatch;
	uint64_t probed = 0;

	for (int way = 0; way < WAYS; way++)
		probed += group->probed.exits[way];
	/* Prefer the probes' own count, so that the ways add up to the total. */
	figures[FIGURE_EXITS] = figure(working_probes(snapshot) & (PROBE_SLOW_PATH | PROBE_TABLE)
					       ? probed
					       : group->tally.exits,
				       SOURCE_COUNTED);
	if (working_probes(snapshot) & PROBE_SLOW_PATH)
		figures[FIGURE_FAST_PATH] = figure(group->probed.exits[WAY_FAST], SOURCE_COUNTED);
	else if (!facts->has_fast_path ||
		 !reason_has_fast_path(snapshot->host.isa, group->group_key.key))
		figures[FIGURE_FAST_PATH] = figure(0, SOURCE_INFERRED);
}

static void split_slow_path(struct figure *figures, const struct snapshot *snapshot,
			    const struct group *group, const struct route *route)
{
	uint64_t slow = less(figures[FIGURE_EXITS].value, figures[FIGURE_FAST_PATH].value);
	bool may_be_reflected =
		group->reason.nested &&
		!(reason_flags(snapshot->host.isa, group->reason.code) & REASON_NEVER_REFLECTED);
	uint64_t unhandled = may_be_reflected ? UNKNOWN : 0;
	enum source by_route = may_be_reflected ? SOURCE_INFERRED : SOURCE_DECODED;
	bool in_table = route && !route->rung;

	if (may_be_reflected && working_probes(snapshot) & PROBE_SLOW_PATH)
		unhandled = group->probed.exits[WAY_REFLECTED];
	if (!route)
		unhandled = slow;
	if (working_probes(snapshot) & PROBE_TABLE) {
		figures[FIGURE_TABLE] = figure(group->probed.exits[WAY_TABLE], SOURCE_COUNTED);
		slow = less(slow, figures[FIGURE_TABLE].value);
		unhandled = !route || in_table ? slow : unhandled;
	} else {
		figures[FIGURE_TABLE] = figure(in_table ? less(slow, unhandled) : 0, by_route);
	}
	figures[FIGURE_DIRECT] = figure(route && route->rung ? less(slow, unhandled) : 0, by_route);
	figures[FIGURE_OTHER] = figure(unhandled, SOURCE_INFERRED);
}

static struct figure thunk_hits(const struct dispatch_facts *facts, struct figure table)
{
	enum tristate active = thunks_are_active(facts);

	if (active == TRISTATE_NO)
		return figure(0, SOURCE_DECODED);
	if (!table.value)
		return table;
	if (active == TRISTATE_UNKNOWN)
		return figure(UNKNOWN, SOURCE_NONE);
	return figure(table.value, facts->routes.branch ? table.source : SOURCE_INFERRED);
}

struct dispatch_row dispatch_of(const struct snapshot *snapshot, const struct group *group)
{
	const struct dispatch_facts *facts = snapshot->dispatch;
	const struct route *route = vec_find(facts->routes.by_code, group->reason.code);
	struct dispatch_row row = { 0 };
	struct figure *figures = row.figures;

	for (int i = 0; i < FIGURES; i++)
		figures[i] = figure(UNKNOWN, SOURCE_NONE);
	split_fast_path(figures, snapshot, group);
	if (!facts->routes.problem && group->reason.has_code) {
		row.handler = route ? route->handler : "";
		split_slow_path(figures, snapshot, group, route);
	}
	figures[FIGURE_THUNK_HITS] = thunk_hits(facts, figures[FIGURE_TABLE]);
	figures[FIGURE_HANDLER_CALLS] =
		figure(add_known(figures[FIGURE_DIRECT].value, figures[FIGURE_TABLE].value),
		       SOURCE_INFERRED);
	if (working_probes(snapshot) & PROBE_HANDLERS ||
	    (working_probes(snapshot) & PROBE_CR &&
	     (row.handler ? !strcmp(row.handler, cr_handler(snapshot->host.isa))
			  : group->probed.handler_calls))) {
		figures[FIGURE_HANDLER_CALLS] = figure(group->probed.handler_calls, SOURCE_COUNTED);
		if (true_probes(snapshot) & (PROBE_HANDLERS | PROBE_CR))
			figures[FIGURE_HANDLER_NS] =
				figure(group->probed.handler_ns, SOURCE_COUNTED);
	}
	if (working_probes(snapshot) & PROBE_WALKS)
		figures[FIGURE_WALKS] = figure(group->probed.walks, SOURCE_COUNTED);
	if (counts_all_thunks(snapshot))
		figures[FIGURE_ALL_THUNK_HITS] =
			figure(group->probed.thunk_hits, group->probed.missed_calls ? SOURCE_PARTIAL
							 : facts->thunks.sites      ? SOURCE_COUNTED
									       : SOURCE_DECODED);
	return row;
}

uint64_t fb_clear_msr_accesses(const struct vm *vm)
{
	if (vm->config.toggles_fb_clear != TRISTATE_YES)
		return vm->config.toggles_fb_clear == TRISTATE_NO ? 0 : UNKNOWN;
	return vm_exits(vm) * FB_CLEAR_ACCESSES_PER_EXIT;
}

void study_ladder(struct ladder_study *study, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within)
{
	const struct dispatch_facts *facts = snapshot->dispatch;
	struct filter any_reason = *filter;
	VEC(struct dispatched) mix = { 0 };
	struct report report;
	unsigned rungs = 0;

	*study = (struct ladder_study){ .busy_ns = UNKNOWN, .is_known = !facts->routes.problem };
	any_reason.reasons.count = 0;
	report_build(&report, snapshot, &any_reason, within, BY_REASON);
	vec_each(route, facts->routes.by_code)
		rungs = MAX(rungs, route->rung);
	vec_each(group, report.groups) {
		const struct route *route = vec_find(facts->routes.by_code, group->reason.code);
		struct dispatch_row row = dispatch_of(snapshot, group);
		uint64_t calls = add_known(row.figures[FIGURE_DIRECT].value,
					   row.figures[FIGURE_TABLE].value);

		if (!route || !group->reason.has_code || !calls)
			continue;

		struct dispatched *entry = vec_get(mix, route->code);

		/* Without probes, assume that no exit took the fast path. */
		entry->exits += calls == UNKNOWN ? row.figures[FIGURE_EXITS].value : calls;
		entry->rung = route->rung;
	}
	if (snapshot->timed)
		study->busy_ns = report.total.guest_ns + report.total.tally.ns[PART_KERNEL];
	what_if_build(&study->what_if, mix.items, mix.count, rungs, facts->costs);
	vec_free(mix);
	report_free(&report);
}
