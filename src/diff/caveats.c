/* What could make a diff's figures mislead. */
#include <stdio.h>
#include <string.h>

#include "diff/words.h"

/* Intervals whose mean lengths differ by more get a caveat. */
#define UNLIKE_INTERVALS 1.5

__attribute__((format(printf, 3, 4))) static void add(json_t *caveats, const char *id,
						      const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = vformat_text(format, arguments);

	va_end(arguments);
	json_push(caveats, json_pack("{ss so}", "id", id, "text", json_of_text(text)));
	free(text);
}

static const char *sides_have(bool a, bool b)
{
	return a && b ? "A and B have" : a ? "A has" : "B has";
}

static void check_hooks_and_times(json_t *caveats, const struct diff *diff)
{
	const struct run_metadata *sides = diff->sides;
	const struct snapshot *a = &sides[SIDE_A].span, *b = &sides[SIDE_B].span;
	double a_ns = (double)a->duration_ns / (double)sides[SIDE_A].intervals;
	double b_ns = (double)b->duration_ns / (double)sides[SIDE_B].intervals;

	if (!diff->timed)
		add(caveats, "counts_only",
		    "%s only counts, so only rates are compared. With only counts, a VM's first and last interval are left out, since the VM may have run for only a part of them.",
		    sides_have(!a->timed, !b->timed));
	if (diff->wanted_causes && !diff->has_causes)
		add(caveats, "no_causes", "%s no causes, so only reasons are compared.",
		    sides_have(!(a->features & WITH_CAUSES), !(b->features & WITH_CAUSES)));
	if (sides[SIDE_A].features_at_times != sides[SIDE_B].features_at_times ||
	    a->timed != b->timed)
		add(caveats, "different_hooks",
		    "kvmlens watched different things in A and B. Its own hooks add to each exit, so that alone changes costs, and the rates of a guest that waits for its exits.");
	if (a_ns > b_ns * UNLIKE_INTERVALS || b_ns > a_ns * UNLIKE_INTERVALS)
		add(caveats, "different_intervals",
		    "The intervals last about %s in A and %s in B. Each side's noise is estimated from its own intervals.",
		    say_duration((uint64_t)a_ns).text, say_duration((uint64_t)b_ns).text);
	if (diff->overlaps && !strcmp(a->host.name, b->host.name))
		add(caveats, "overlap",
		    "A and B overlap in time, on hosts of the same name. The time that they share hides changes.");
}

static void check_culprits(json_t *caveats, const struct diff *diff)
{
	const struct snapshot *a = &diff->sides[SIDE_A].span, *b = &diff->sides[SIDE_B].span;

	if (!diff->has_culprits)
		add(caveats, "no_culprits",
		    "%s no culprits, so they are not compared, and a longer wait for a disk does not show.",
		    sides_have(!(a->features & WITH_CULPRITS), !(b->features & WITH_CULPRITS)));
	else if (diff->has_reason_filter)
		add(caveats, "no_culprits",
		    "Culprits are not kept by reason, so with --reason they are not compared, and a longer wait for a disk does not show.");
	for (enum part part = 0; diff->has_culprits && part < PARTS; part++)
		if (diff->unlike_parts >> part & 1)
			add(caveats, "unlike_culprits",
			    "The culprits of the part '%s' are not compared, because one side lacks a hook for them.",
			    parts[part].name);
}

static void check_side(json_t *caveats, const struct diff *diff, enum side side)
{
	const struct run_metadata *recording = &diff->sides[side];

	if (diff->drifts[side])
		add(caveats, "unsteady",
		    "The load in %s drifts or changes on the way, so the noise of some figures is unknown.",
		    side_names[side]);
	for (int why = 0; why < SHOWN_LOSSES; why++)
		if (is_loss(recording->span.lost[why]))
			add(caveats, "lost", "Lost in %s: %s %s.", side_names[side],
			    say_count(recording->span.lost[why]).text, loss_texts[why].meaning);
	for (int gap = 0; gap < GAPS; gap++)
		if (recording->span.gaps >> gap & 1)
			add(caveats, "gap", "In %s: %s", side_names[side], gap_texts[gap].meaning);
	vec_each(item, recording->changed.items)
		add(caveats, "changed_within", "%s changed during %s; its last value is compared.",
		    item->name, side_names[side]);
}

static void check_vms(json_t *caveats, const struct diff *diff)
{
	size_t resized = 0, passing = 0,
	       left_out = diff->pairing.pairs.count - diff->pairing.compared;

	vec_each(pair, diff->pairing.pairs) {
		const struct presence *a = &pair->sides[SIDE_A], *b = &pair->sides[SIDE_B];

		if (!is_compared(pair))
			continue;
		resized += a->vcpus != b->vcpus;
		passing += a->present_ns < diff->sides[SIDE_A].span.duration_ns / 2 ||
			   b->present_ns < diff->sides[SIDE_B].span.duration_ns / 2;
	}
	if (left_out && diff->pairing.compared)
		add(caveats, "other_vms",
		    "VMs that are not compared are in no figure, but may have slowed the compared VMs.");
	if (resized)
		add(caveats, "different_vcpus", "The number of vCPUs differs for %zu of the VMs.",
		    resized);
	if (passing && diff->pairing.compared > 1)
		add(caveats, "passing_vms",
		    "%zu of the VMs ran for under half of A or B. Sums count each at its rate while it ran, which widens their noise; --vm or --by vm,reason avoids that.",
		    passing);
	if (diff->pairing.has_dropped)
		add(caveats, "vm_limit", "Only the first %s VM starts of a recording are read.",
		    say_count(MAX_VM_RUNS).text);
}

json_t *diff_caveats(const struct diff *diff)
{
	json_t *caveats = json_array();

	if (diff->by_class)
		add(caveats, "different_vendors",
		    "The vendors differ, so reasons are compared by class. The two vendors' CPUs do not exit for quite the same things.");
	check_hooks_and_times(caveats, diff);
	if (diff->timed)
		check_culprits(caveats, diff);
	for (enum side side = 0; side < SIDES; side++)
		check_side(caveats, diff, side);
	check_vms(caveats, diff);
	if (diff_has_probed(diff, diff->total, MEASURE_THUNKS) &&
	    (diff->has_missed_thunks ||
	     (diff->total->contrasts[MEASURE_THUNKS].a * diff->total->contrasts[MEASURE_THUNKS].b >
		      0 &&
	      diff->sides[SIDE_A].refused_sites != diff->sides[SIDE_B].refused_sites)))
		add(caveats, "partial_thunks",
		    "Some thunk sites had no probe on one side, or got it late, so thunks may seem to have come or gone. 'kvmlens dispatch FILE' names them.");
	if (diff->has_folded_causes)
		add(caveats, "folded_causes",
		    "Many exits are in 'other', because their causes did not fit in the table, so a cause can seem to change when its reason does not.");
	if (diff->has_dropped_rows)
		add(caveats, "row_limit",
		    "There are too many rows, so only the heaviest are compared. The total includes every row.");
	if (diff->changed)
		add(caveats, "workload",
		    "The noise is estimated within each recording. A guest that did other work in B shows as a change too.");
	if (diff->pairing.compared)
		add(caveats, "untimed_mitigations",
		    "The world switch and the mitigation work around it (VERW, the L1D flush, MSR writes) count as guest time. A kernel, microcode or mitigation can cost more than shows here.");
	return caveats;
}
