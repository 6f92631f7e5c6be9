/* Switches a plan's parameters between their old and new values, for a trial. */
#pragma once

#include "tune/guardian.h"

struct toggle {
	struct change_plan *plan;
	struct journal journal;
	struct guardian guardian;
	struct history_entry *entry; /* from the first switch on */
	bool is_on_new;
};

/* Takes the lock and starts the guardian, so it comes before any BPF. Changes nothing yet. */
bool toggle_open(struct toggle *toggle, struct change_plan *plan, const char *state_dir,
		 bool allow_unsafe, struct tune_problem *problem);

bool toggle_switch(struct toggle *toggle, bool to_new, struct tune_problem *problem);

/* Fails if someone else has changed a value since the last switch. */
bool toggle_is_undisturbed(const struct toggle *toggle, struct tune_problem *problem);

/* Ends on the old values, or keeps the new ones as a change that revert can undo. */
bool toggle_close(struct toggle *toggle, bool keep, struct tune_problem *problem);
