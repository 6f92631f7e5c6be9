/* Shares the lines out among the parts of the screen. */
#include "top/screen.h"

#include <sys/param.h>

#include "output/remarks.h"
#include "top/widgets.h"

#define MIN_COLUMNS 40
#define MIN_LINES 12

static int lines_wanted(const struct report *pane)
{
	return 1 + MAX((int)pane->groups.count, 1);
}

static void draw_two_panes(struct screen *screen, struct pen *pen, int lines)
{
	const struct report *panes = screen->top->panes;
	int first = MIN(lines_wanted(&panes[0]),
			MAX((lines - 1) / 2, lines - 1 - lines_wanted(&panes[1])));

	draw_pane(screen, pen, 0, first);
	next_line(pen);
	draw_pane(screen, pen, 1, lines - first - 1);
}

static void draw_nothing(struct pen *pen, struct top *top)
{
	const struct report *report = &top->here;

	next_line(pen);
	if (top->page && top->page != PAGE_WHY && !top->possible_features)
		pen_paragraph(
			pen, LOOK_PLAIN,
			"This page is not available with --counts-only, or if the kernel refuses its hooks.");
	else if (!report->snapshot->duration_ns)
		pen_paragraph(pen, LOOK_PLAIN, top->paused ? "Paused." : "Measuring...");
	else if (top_level(top)->group_key.serial != ANY)
		pen_paragraph(pen, LOOK_STRONG, "This VM or vCPU has stopped. Esc goes back.");
	else {
		pen_paragraph(pen, LOOK_STRONG, remark_empty(report));
		if (!top->playback.steps)
			pen_paragraph(pen, LOOK_PLAIN, "A VM shows here as soon as it starts.");
	}
}

/* A reason or a cause, and below it the lists of its VMs, vCPUs or causes. */
static void draw_page(struct screen *screen, struct pen *pen, int bottom)
{
	const struct top *top = screen->top;
	int lines[MAX_PANES], room = bottom - pen->y, top_of_lists = bottom;

	for (int pane = 0; pane < top->pane_count; pane++) {
		const struct report *list = &top->panes[pane];
		int most = room / (list->by == BY_CAUSE ? 3 : 2 + 2 * top->pane_count);

		lines[pane] = MIN(lines_wanted(list), MAX(most, 2));
		top_of_lists -= lines[pane];
	}
	draw_reason(pen, &top->here, top_of_lists - pen->y - !!top->pane_count);
	pen->y = MIN(pen->y + 1, top_of_lists);
	for (int pane = 0; pane < top->pane_count; pane++) {
		int spare = pane + 1 == top->pane_count ? bottom - pen->y : lines[pane];

		move(pen->y, 0);
		clrtobot();
		draw_pane(screen, pen, pane, spare);
	}
}

static void draw_body(struct screen *screen, struct pen *pen, int bottom)
{
	struct top *top = screen->top;

	if (top->page == PAGE_DISPATCH && !has_dispatch(top->last.host.isa)) {
		pen_paragraph(pen, LOOK_PLAIN, "The page " DISPATCH_IS_FOR_X86 ".");
	} else if (top->page == PAGE_ADVICE && top->possible_features) {
		draw_advice(screen, pen, bottom - pen->y);
	} else if (!top->here.total.vcpus) {
		draw_nothing(pen, top);
	} else if (top->page == PAGE_WHY) {
		draw_why(screen, pen, bottom - pen->y);
	} else if (top->page == PAGE_DISPATCH) {
		draw_dispatch(pen, top, bottom - pen->y);
	} else if (!is_whole(top_level(top)->group_key)) {
		draw_page(screen, pen, bottom);
	} else if (top->pane_count == MAX_PANES) {
		draw_two_panes(screen, pen, bottom - pen->y);
	} else {
		draw_pane(screen, pen, 0, bottom - pen->y);
	}
}

void screen_draw(struct screen *screen)
{
	struct top *top = screen->top;
	struct pen pen = { 0, 0 }, legend = { LINES - 2, 0 }, keys = { LINES - 1, 0 };
	bool shows_question = false;

	erase();
	screen->hotspots.count = 0;
	if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
		pen_paragraph(&pen, LOOK_PLAIN,
			      "The window is too small: kvmlens needs 40 columns and 12 lines.");
	} else if (top->shows_help) {
		draw_help(&pen, top);
	} else {
		draw_header(&pen, top);
		draw_body(screen, &pen, legend.y);
		move(legend.y, 0);
		clrtobot();
		if (top->last.timed && top->here.total.vcpus && !top->page)
			draw_legend(&legend, NULL);
		draw_key_bar(screen, &keys);
		shows_question = top->change == CHANGE_ASKED;
	}
	/* A key that was typed before the question appeared must not confirm it. */
	if (shows_question && !screen->shows_question)
		flushinp();
	screen->shows_question = shows_question;
	refresh();
}
