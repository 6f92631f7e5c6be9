/* The page of dispatch: which way each reason's exits take to their handler. */
#include <sys/param.h>

#include "output/dispatch_words.h"
#include "top/screen.h"
#include "util/text.h"
#include "util/units.h"

static const struct {
	enum column_id id;
	int width, least_columns;
} fields[] = {
	{ COLUMN_REASON, 18, 0 },
	{ COLUMN_FIGURES + FIGURE_EXITS, 10, 0 },
	{ COLUMN_FIGURES + FIGURE_ALL_THUNK_HITS, 10, 0 },
	{ COLUMN_FIGURES + FIGURE_THUNK_HITS, 11, 53 },
	{ COLUMN_FIGURES + FIGURE_FAST_PATH, 10, 87 },
	{ COLUMN_FIGURES + FIGURE_DIRECT, 10, 98 },
	{ COLUMN_FIGURES + FIGURE_TABLE, 10, 132 },
	{ COLUMN_FIGURES + FIGURE_OTHER, 10, 143 },
	{ COLUMN_FIGURES + FIGURE_WALKS, 10, 121 },
	{ COLUMN_HANDLER, 40, 76 },
};

/* Draws the headings if the group is NULL. */
static void draw_line(struct pen *pen, const struct report *report, const struct group *group)
{
	enum look look = group ? LOOK_PLAIN : LOOK_HEADING;

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (COLS < fields[i].least_columns)
			continue;

		char *text = group ? column_text(fields[i].id, report, group) : NULL;

		pen_cell(pen, look, text ?: columns[fields[i].id].heading,
			 MIN(fields[i].width, COLS - pen->x), column_is_left_aligned(fields[i].id));
		pen_pad(pen, look, pen->x + 1);
		free(text);
	}
	pen_pad(pen, look, COLS);
	next_line(pen);
}

static void draw_vm(struct pen *pen, const struct report *report)
{
	static const struct {
		const char *label;
		enum column_id column;
	} facts[] = { { "Owns CR0.WP ", COLUMN_OWNS_CR0_WP },
		      { "FB_CLEAR toggle ", COLUMN_FB_CLEAR },
		      { "its MSR accesses a second ", COLUMN_FB_CLEAR_RATE } };

	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		char *text = column_text(facts[i].column, report, &report->total);

		pen_write(pen, LOOK_LABEL, "%s", facts[i].label);
		pen_write(pen, LOOK_STRONG, "%s  ", text);
		free(text);
	}
	next_line(pen);
}

static void draw_site(struct pen *pen, enum look look, const char *const cells[4])
{
	const int widths[] = { (COLS - 21) / 2, 11, 7, (COLS - 21) / 2 };

	for (size_t i = 0; i < COUNT_OF(widths); i++) {
		char *safe = text_for_terminal(cells[i]);

		pen_cell(pen, look, safe, widths[i], i % 3 == 0);
		pen_pad(pen, look, pen->x + 1);
		free(safe);
	}
	pen_pad(pen, look, COLS);
	next_line(pen);
}

static void draw_sites(struct pen *pen, const struct thunk_study *thunks, int bottom)
{
	if (!thunks->sites.count || pen->y + 2 > bottom)
		return;
	draw_site(pen, LOOK_HEADING,
		  (const char *[]){ "THUNK SITE", "HITS", "SHARE", "TOP TARGET" });
	vec_each(site, thunks->sites)
		if (pen->y < bottom)
			draw_site(pen, LOOK_PLAIN,
				  (const char *[]){
					  site->site, say_count(site->hits).text,
					  say_share(share_of(site->top_hits, site->hits)).text,
					  site->top_target });
}

static void draw_state_of_probes(struct pen *pen, const struct top *top)
{
	const struct snapshot *snapshot = top->here.snapshot;
	const struct thunk_facts *facts = &snapshot->dispatch->thunks;
	char *problem = text_for_terminal(facts->problem);

	if (!snapshot->dispatch->probes)
		pen_write(pen, LOOK_LABEL, top->playback.steps ? "" : "Enter counts with probes.");
	else if (top->sites_to_go)
		pen_write(pen, LOOK_STRONG, "Setting probes: %zu thunk sites to go.",
			  top->sites_to_go);
	else if (*facts->problem)
		pen_write(pen, LOOK_LABEL, "Thunks are unknown: %s.", problem);
	else if (top->thunks.missed.count)
		pen_write(pen, LOOK_LABEL, "p: partial, as a site was new; r starts anew.");
	else if (!top->playback.steps)
		pen_write(pen, LOOK_LABEL, "The probes slow each exit.");
	if (top->thunks.is_known && facts->refused)
		pen_write(pen, LOOK_LABEL, " %lu sites have none.", facts->refused);
	free(problem);
}

void draw_dispatch(struct pen *pen, const struct top *top, int lines)
{
	const struct report *report = &top->here;
	const struct dispatch_facts *facts = report->snapshot->dispatch;
	int bottom = pen->y + lines;
	size_t shown = 0;

	pen_paragraph(pen, LOOK_PLAIN, say_branch(facts).text);
	if (lines > 12) {
		pen_paragraph(pen, LOOK_PLAIN, say_walker(facts).text);
		pen_paragraph(pen, LOOK_PLAIN, say_ladder_verdict(&top->ladder).text);
	}
	if (report->total.vm)
		draw_vm(pen, report);
	draw_line(pen, report, NULL);
	for (; shown < report->groups.count && pen->y < bottom - 1; shown++)
		draw_line(pen, report, &report->groups.items[shown]);
	draw_sites(pen, &top->thunks, bottom - 1);
	if (shown < report->groups.count)
		pen_write(pen, LOOK_LABEL, "(and %zu more) ", report->groups.count - shown);
	pen_write(pen, LOOK_LABEL, "d: decoded, i: inferred. ");
	draw_state_of_probes(pen, top);
}
