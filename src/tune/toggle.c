#include "tune/toggle.h"

#include <string.h>

#include "host/parameters.h"
#include "tune/commit.h"
#include "tune/revert.h"
#include "tune/writes.h"

bool toggle_open(struct toggle *toggle, struct change_plan *plan, const char *state_dir,
		 bool allow_unsafe, struct tune_problem *problem)
{
	*toggle = (struct toggle){ .plan = plan };
	if (!commit_is_allowed(plan, allow_unsafe, problem) ||
	    !journal_open(&toggle->journal, state_dir, problem))
		return false;
	if (guardian_start(&toggle->guardian, &toggle->journal, &plan->changes, problem))
		return true;
	journal_close(&toggle->journal);
	return false;
}

bool toggle_is_undisturbed(const struct toggle *toggle, struct tune_problem *problem)
{
	vec_each(change, toggle->entry->changes.all)
		if (strcmp(parameter_read(change->name).text,
			   toggle->is_on_new ? change->read_back : change->old) != 0)
			return failed(problem, "someone else changed %s during the trial",
				      change->name);
	return true;
}

bool toggle_switch(struct toggle *toggle, bool to_new, struct tune_problem *problem)
{
	char read_back[TUNABLE_VALUE_SIZE];

	if (!toggle->entry)
		toggle->entry = commit_begin(&toggle->journal, toggle->plan, "try", problem);
	if (!toggle->entry || !guardian_arm(&toggle->guardian, problem) ||
	    !toggle_is_undisturbed(toggle, problem))
		return false;
	/* Even if the value stays, so that every round begins alike. */
	vec_each(change, toggle->entry->changes.all)
		if (!write_parameter(change->name, to_new ? change->new : change->old,
				     to_new ? change->read_back : read_back, problem))
			return false;
	toggle->is_on_new = to_new;
	return true;
}

static bool end_on_new(struct toggle *toggle, struct tune_problem *problem)
{
	toggle->plan->is_made =
		toggle_switch(toggle, true, problem) &&
		journal_settle(&toggle->journal, toggle->entry, ENTRY_APPLIED, problem);
	return toggle->plan->is_made;
}

static bool end_on_old(struct toggle *toggle, struct tune_problem *problem)
{
	struct reversal reversal = { .is_made = true };
	bool restored = revert_entry(&reversal, &toggle->journal.history, toggle->entry, problem);
	struct tune_problem ignored;

	vec_free(reversal.steps);
	/* If this fails, the entry stays unfinished, with nothing to restore. */
	if (restored)
		journal_settle(&toggle->journal, toggle->entry, ENTRY_TRIED, &ignored);
	else
		problem_add(problem, "; try 'kvmlens tune revert'");
	return restored;
}

bool toggle_close(struct toggle *toggle, bool keep, struct tune_problem *problem)
{
	keep &= plan_alters_anything(toggle->plan);

	bool kept = keep && end_on_new(toggle, problem);
	bool in_order = kept || !toggle->entry || end_on_old(toggle, problem);

	toggle->plan->id = toggle->entry ? toggle->entry->id : 0;
	guardian_stop(&toggle->guardian, in_order);
	journal_close(&toggle->journal);
	return in_order && kept == keep;
}
