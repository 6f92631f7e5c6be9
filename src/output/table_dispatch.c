#include <stdlib.h>
#include <string.h>

#include "output/dispatch_words.h"
#include "output/listing.h"
#include "output/remarks.h"
#include "output/table.h"
#include "output/thunks.h"
#include "util/text.h"
#include "util/units.h"

static const enum column_id row_columns[] = {
	COLUMN_REASON,
	COLUMN_FIGURES + FIGURE_EXITS,
	COLUMN_FIGURES + FIGURE_ALL_THUNK_HITS,
	COLUMN_FIGURES + FIGURE_THUNK_HITS,
	COLUMN_FIGURES + FIGURE_FAST_PATH,
	COLUMN_FIGURES + FIGURE_DIRECT,
	COLUMN_FIGURES + FIGURE_TABLE,
	COLUMN_FIGURES + FIGURE_OTHER,
	COLUMN_FIGURES + FIGURE_WALKS,
	COLUMN_HANDLER,
	COLUMN_COUNT,
};

static const enum column_id vm_columns[] = {
	COLUMN_KNOWN_AS, COLUMN_PID,           COLUMN_RATE,  COLUMN_OWNS_CR0_WP,
	COLUMN_FB_CLEAR, COLUMN_FB_CLEAR_RATE, COLUMN_APICV, COLUMN_COUNT,
};

static void print_candidates(FILE *out, const struct what_if *what_if,
			     const struct snapshot *snapshot)
{
	bool has_thunks = thunks_are_active(snapshot->dispatch) == TRISTATE_YES;
	const struct listed_field fields[] = {
		{ NULL, "A DIRECT CALL FOR" },
		{ NULL, has_thunks ? "THUNKS-SAVED" : "BRANCHES-SAVED", true },
		{ NULL, "COMPARES-ADDED", true },
		{ NULL, "NET-SAVING", true },
	};
	struct listing table = listing_new(FORMAT_TABLE, json_document(), "candidates", fields);

	vec_each(candidate, what_if->candidates)
		listing_add(&table,
			    json_of_text(reason_of(snapshot->host.isa, candidate->code).name),
			    json_of_text(say_count(candidate->branches_saved).text),
			    json_of_text(say_count(candidate->compares_added).text),
			    json_of_format("%s%s", candidate->saved_ns < 0 ? "-" : "",
					   say_duration(llabs(candidate->saved_ns)).text));
	listing_print(out, &table);
}

static void print_what_if(FILE *out, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct ladder_study *study = page->ladder;
	const struct what_if *what_if = &study->what_if;

	fprintf(out,
		"\nWhat if (an estimate): in a user-space loop on this CPU, such a branch costs %.2fns\nmore than a direct call, and a compare costs %.2fns.\n",
		(double)what_if->costs.table_ps / PS_PER_NS,
		(double)what_if->costs.compare_ps / PS_PER_NS);
	print_candidates(out, what_if, snapshot);
	if (what_if->best_saved_ns > 0) {
		fputs("Best ladder:", out);
		vec_each(code, what_if->best_ladder)
			fprintf(out, " %s", reason_of(snapshot->host.isa, *code).name);
		fputs(what_if->best_ladder.count ? "\n" : " none at all\n", out);
	}
	fprintf(out, "%s\n", say_ladder_verdict(study).text);
	if (page->thunks->hits) {
		text_print_wrapped(out, 0,
				   say_thunk_verdict(snapshot, page->thunks, study->busy_ns).text);
		fputs("The probes slow each exit many times over, so hold that saving against the busy time of\n'kvmlens stat'.\n",
		      out);
	} else if (snapshot->dispatch->probes && what_if->best_saved_ns > 0) {
		fputs("The probes slow each exit, which lowers that share; --no-probes leaves the probes out.\n",
		      out);
	}
}

void table_print_dispatch(FILE *out, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct dispatch_facts *facts = snapshot->dispatch;
	char *mitigation = text_for_terminal(*facts->mitigation ? facts->mitigation : "unknown");

	table_print_heading(out, page);
	fprintf(out, "Spectre v2: %.*s\n%s\n%s\n", (int)strcspn(mitigation, ";,"), mitigation,
		say_branch(facts).text, say_walker(facts).text);
	free(mitigation);
	if (!page->rows->groups.count) {
		fprintf(out, "%s\n", remark_empty(page->rows));
	} else {
		table_print_groups(out, page, page->rows, row_columns);
		fprintf(out, "%s%s\n", SOURCE_LEGEND,
			working_probes(snapshot) ? "" : " ? needs a probe.");
		table_print_thunks(out, page);
		table_print_handler_times(out, page);
	}
	table_print_groups(out, page, page->vms, vm_columns);
	table_print_inhibits(out, page->vms);
	if (page->rows->groups.count && page->ladder->is_known)
		print_what_if(out, page);
	remarks_print(out, "", page->rows);
}
