#include "output/dispatch_words.h"

#include <stdio.h>

#include "util/units.h"

struct sentence say_branch(const struct dispatch_facts *facts)
{
	static const char *const kinds[] = {
		[BRANCH_UNKNOWN] = "is covered by another tool's probe, so thunk hits are unknown",
		[BRANCH_PLAIN] = "goes through no thunk",
		[BRANCH_RETPOLINE] = "goes through a retpoline thunk",
		[BRANCH_JUMP_THUNK] = "goes through a thunk that only jumps (ITS)",
	};
	const struct routes *routes = &facts->routes;
	struct sentence sentence;

	if (routes->problem)
		snprintf(sentence.text, sizeof(sentence.text),
			 "The routes of exits are unknown: %s.", routes->problem);
	else
		snprintf(sentence.text, sizeof(sentence.text), "The table's branch (%s+%#lx) %s.",
			 routes->branch_function, routes->branch_offset, kinds[branch_of(facts)]);
	return sentence;
}

struct sentence say_sites(const struct snapshot *snapshot)
{
	const struct thunk_facts *facts = &snapshot->dispatch->thunks;
	struct sentence sentence = { "No branch in KVM's modules goes through a thunk." };

	if (!(snapshot->features & WITH_THUNKS))
		return (struct sentence){
			"Thunks other than at the dispatch branch are unknown, as this report has no probes on their sites."
		};
	if (!counts_all_thunks(snapshot))
		snprintf(sentence.text, sizeof(sentence.text),
			 "Thunks other than at the dispatch branch are unknown: %s.",
			 *facts->problem ? facts->problem : "the probes have missed exits");
	else if (facts->sites)
		snprintf(sentence.text, sizeof(sentence.text),
			 "KVM's modules have %s thunk sites. %s had probes%s.",
			 say_count(facts->sites).text, say_count(facts->probed).text,
			 facts->probed + facts->refused < facts->sites
				 ? ", and the functions of the rest were watched for calls"
				 : "");
	return sentence;
}

struct sentence say_thunk_verdict(const struct snapshot *snapshot, const struct thunk_study *thunks,
				  uint64_t busy_ns)
{
	uint64_t saved_ns = thunks_ns(snapshot->dispatch, thunks->one_target_hits);
	struct sentence sentence;

	snprintf(
		sentence.text, sizeof(sentence.text),
		"Estimate: all %s thunks cost %s. Direct calls at the sites with one target would save %s, or %s of busy vCPU time.",
		say_count(thunks->hits).text,
		say_duration(thunks_ns(snapshot->dispatch, thunks->hits)).text,
		say_duration(saved_ns).text,
		say_share(busy_ns == UNKNOWN ? UNKNOWN : share_of(saved_ns, busy_ns)).text);
	return sentence;
}

struct sentence say_walker(const struct dispatch_facts *facts)
{
	static const struct sentence sentences[] = {
		[TRISTATE_UNKNOWN] = { "Whether the guest page-table walker is fenced is unknown: its code was not recognised." },
		[TRISTATE_NO] = { "The guest page-table walker is the fast one, with no LFENCE." },
		[TRISTATE_YES] = { "The guest page-table walker is the fenced one: an LFENCE for each entry." },
	};

	return sentences[facts->routes.walker_is_fenced];
}

struct sentence say_ladder_verdict(const struct ladder_study *study)
{
	int64_t saved_ns = study->what_if.best_saved_ns;
	uint64_t share = saved_ns > 0 && study->busy_ns != UNKNOWN
				 ? share_of(saved_ns, study->busy_ns)
				 : UNKNOWN;
	struct sentence sentence = {
		"Estimate: no other ladder saves anything on this mix; not worth a patch."
	};

	if (!study->is_known)
		return (struct sentence){ "Without the routes there is no what-if." };
	if (share != UNKNOWN)
		snprintf(sentence.text, sizeof(sentence.text),
			 "Estimate: the best ladder saves %s of busy vCPU time, %s.",
			 say_share(share).text,
			 share < WHOLE_SHARE / 100 ? "under 1%, not worth a patch"
						   : "worth measuring with a patch");
	else if (saved_ns > 0)
		snprintf(sentence.text, sizeof(sentence.text),
			 "Estimate: the best ladder saves %s; the vCPUs' busy time is unknown.",
			 say_duration(saved_ns).text);
	return sentence;
}
