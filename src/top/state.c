#include "top/state.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "model/prune.h"

#define ENDED_VMS_KEPT 256

void top_init(struct top *top, const struct filter *filter, struct order order,
	      uint64_t interval_ns)
{
	*top = (struct top){ .filter = filter,
			     .order = order,
			     .interval_ns = interval_ns,
			     .own_cpu_share = UNKNOWN,
			     .levels[0].group_key = WHOLE_HOST };
	top_rebuild(top);
}

static void free_reports(struct top *top)
{
	report_free(&top->host);
	report_free(&top->here);
	what_if_free(&top->ladder.what_if);
	thunk_study_free(&top->thunks);
	whys_free(&top->whys);
	for (int pane = 0; pane < MAX_PANES; pane++)
		report_free(&top->panes[pane]);
}

void top_free(struct top *top)
{
	free_reports(top);
	top_reset(top);
	snapshot_clear(&top->last);
	groups_free(&top->groups);
	advice_free(&top->advice);
}

void top_drop_interval(struct top *top)
{
	free_reports(top);
	snapshot_clear(&top->last);
}

void top_add_interval(struct top *top, struct snapshot *interval)
{
	top_drop_interval(top);
	top->last = *interval;
	*interval = (struct snapshot){ 0 };
	snapshot_add(&top->totals, &top->last);
	snapshot_prune(&top->totals, ENDED_VMS_KEPT, top->filter);
	/* The probes on thunks take long to set, so the other figures show meanwhile. */
	if (top->features & top->last.features & ~top->details.features & WITH_THUNKS)
		snapshot_clear(&top->details);
	if (top->features && !(top->features & ~top->last.features & ~WITH_THUNKS)) {
		snapshot_add(&top->details, &top->last);
		snapshot_prune(&top->details, ENDED_VMS_KEPT, top->filter);
	}
	trends_add(&top->trends, &top->last, top->filter);
	top_rebuild(top);
}

void top_reset(struct top *top)
{
	snapshot_clear(&top->totals);
	snapshot_clear(&top->details);
	trends_clear(&top->trends);
}

static bool lists_causes(const struct top *top, struct group_key group_key)
{
	if (group_key.key == ANY)
		return group_key.cause_flags == ANY && top->lists_causes;
	return group_key.cause_flags == ANY && reason_has_causes(top->last.host.isa, group_key.key);
}

static unsigned features_shown(const struct top *top)
{
	struct group_key group_key = top->levels[top->depth].group_key;
	unsigned wanted =
		group_key.cause_flags != ANY || lists_causes(top, group_key) ? WITH_CAUSES : 0;

	if (top->page == PAGE_DISPATCH)
		wanted = WITH_DISPATCH | (top->wants_probes ? WITH_PROBES | WITH_THUNKS : 0);
	if (top->page == PAGE_ADVICE)
		wanted = ADVICE_FEATURES;
	return wanted;
}

unsigned top_wanted_features(const struct top *top)
{
	return top->playback.steps ? top->features : features_shown(top) & top->possible_features;
}

bool top_lacks_causes(const struct top *top)
{
	return top->playback.steps && features_shown(top) & ~top->features & WITH_CAUSES;
}

void top_set_features(struct top *top, unsigned features, const struct checkup *checkup)
{
	top->features = features;
	top->warning[0] = '\0';
	vec_each(check, checkup->checks)
		if (check->verdict == CHECK_WARN)
			snprintf(top->warning, sizeof(top->warning), "%s", check->detail);
	snapshot_clear(&top->details);
	top_rebuild(top);
}

const struct report *top_host(const struct top *top)
{
	return top->depth || top->page ? &top->host : &top->here;
}

struct level *top_level(struct top *top)
{
	return &top->levels[top->depth];
}

enum column_id name_column(unsigned by)
{
	if (by == BY_VM)
		return COLUMN_KNOWN_AS;
	if (by == BY_CAUSE)
		return COLUMN_CAUSE_IN_FULL;
	return by == BY_VCPU ? COLUMN_VCPU : COLUMN_REASON;
}

enum column_id top_sorted_column(const struct top *top, unsigned by)
{
	enum column_id column = top->order.column;

	if (column == COLUMN_KNOWN_AS || column == COLUMN_VCPU || column == COLUMN_REASON ||
	    column == COLUMN_CAUSE_IN_FULL)
		return name_column(by);
	if (column == COLUMN_EXITS || (columns[column].needs_timing && !top->last.timed))
		return COLUMN_RATE;
	if (column == COLUMN_CPU || column == COLUMN_CPU_SHARE || column == COLUMN_POLL_SHARE)
		return by & BY_KIND_OF_EXIT || !is_whole(top->levels[top->depth].group_key)
			       ? COLUMN_POLL_SHARE
			       : COLUMN_CPU_SHARE;
	return column == COLUMN_COST || column == COLUMN_STALL ? COLUMN_STALL_SHARE : column;
}

struct search {
	const struct report *report;
	const char *text;
	bool within_reason;
};

static bool is_listed(const struct group *group, const void *context)
{
	const struct search *search = context;
	const enum column_id searched[] = { name_column(search->report->by),
					    COLUMN_VM,
					    COLUMN_TENANT,
					    COLUMN_VM_ID,
					    COLUMN_PID,
					    COLUMN_CLASS,
					    COLUMN_CAUSE_KIND };
	bool found = !*search->text;

	if (search->report->by == BY_CAUSE && !kind_of_flags(group->group_key.cause_flags))
		return false;
	if (search->within_reason && !group->tally.exits && !tally_total_ns(&group->tally))
		return false;
	for (size_t i = 0; i < COUNT_OF(searched) && !found; i++)
		if (column_applies(searched[i], search->report->by)) {
			char *text = column_text(searched[i], search->report, group);

			/* A few digits occur somewhere in any id, so match only its start. */
			found = searched[i] == COLUMN_VM_ID || searched[i] == COLUMN_PID
					? !strncasecmp(text, search->text, strlen(search->text))
					: strcasestr(text, search->text) != NULL;
			free(text);
		}
	return found;
}

static void follow_row(struct cursor *cursor, const struct report *report)
{
	int count = (int)report->groups.count;

	for (int row = 0; cursor->pinned && row < count; row++)
		if (same_group_key(report->groups.items[row].group_key, cursor->group_key))
			cursor->row = row;
	cursor->row = cursor->pinned ? MAX(MIN(cursor->row, count - 1), 0) : 0;
}

static void add_pane(struct top *top, const struct snapshot *snapshot, unsigned by)
{
	struct level *level = top_level(top);
	struct report *report = &top->panes[top->pane_count];
	struct search search = { report, top->search, !is_whole(level->group_key) };
	enum column_id column = top_sorted_column(top, by);

	report_build(report, snapshot, top->filter, level->group_key, by);
	report_keep(report, is_listed, &search);
	/* Reasons share their vCPUs' time, so their default order is by stall plus polling. */
	if (column == COLUMN_STALL_SHARE && by & BY_KIND_OF_EXIT)
		column = COLUMN_COST;
	order_report(report, (struct order){ column, top->order.reversed });
	follow_row(&level->cursors[top->pane_count++], report);
}

static void build_dispatch(struct top *top, const struct snapshot *details)
{
	struct group_key group_key =
		GROUP_KEY(top_level(top)->group_key.serial, top_level(top)->group_key.vcpu, ANY);

	report_build(&top->here, details, top->filter, group_key, BY_REASON | BY_DISPATCH);
	if (!details->duration_ns)
		return;
	order_report(&top->here, (struct order){ COLUMN_FIGURES + FIGURE_EXITS, false });
	study_ladder(&top->ladder, details, top->filter, group_key);
	study_thunks(&top->thunks, details, top->filter, group_key);
}

static bool is_found(const struct shown_why *shown, const struct search *search)
{
	return is_listed(shown->group, search);
}

static void build_why(struct top *top)
{
	const struct snapshot *shown = top->shows_totals ? &top->totals : &top->last;
	struct group_key group_key =
		GROUP_KEY(top_level(top)->group_key.serial, top_level(top)->group_key.vcpu, ANY);

	report_build_sums(&top->here, shown, top->filter, group_key);
	whys_build(&top->whys, shown, &(struct why_query){ top->filter, NULL, DEFAULT_ORDER },
		   group_key);
	vec_filter(top->whys.shown, is_found, (&(struct search){ &top->whys.vms, top->search }));
	top->first_why = MAX(MIN(top->first_why, (int)top->whys.shown.count - 1), 0);
}

void top_rebuild(struct top *top)
{
	static const struct snapshot nothing_yet;
	struct level *level = top_level(top);
	/* One interval is too little for a reason's histogram. */
	bool wants_totals = top->shows_totals || !is_whole(level->group_key);
	const struct snapshot *shown = wants_totals ? &top->totals : &top->last;
	const struct snapshot *details =
		top->details.features && top->features == top_wanted_features(top) ? &top->details
										   : &nothing_yet;

	free_reports(top);
	if (top_host(top) == &top->host)
		report_build_sums(&top->host, shown, top->filter, WHOLE_HOST);
	top->pane_count = 0;
	if (top->page == PAGE_DISPATCH)
		build_dispatch(top, details);
	if (top->page == PAGE_ADVICE)
		report_build_sums(&top->here, details, top->filter, WHOLE_HOST);
	if (top->page == PAGE_WHY)
		build_why(top);
	if (top->page)
		return;
	if (level->group_key.cause_flags != ANY)
		shown = details;
	if (is_whole(level->group_key))
		report_build_sums(&top->here, shown, top->filter, level->group_key);
	else
		report_build(&top->here, shown, top->filter, level->group_key, 0);
	if (level->group_key.serial == ANY)
		add_pane(top, shown, BY_VM);
	else if (level->group_key.vcpu == ANY)
		add_pane(top, shown, BY_VCPU);
	if (lists_causes(top, level->group_key) && top->possible_features) {
		add_pane(top, wants_totals || !details->features ? details : shown, BY_CAUSE);
	} else if (is_whole(level->group_key)) {
		add_pane(top, shown, BY_REASON);
	}
	if (top->pane_count == MAX_PANES && !top->panes[level->focus].groups.count &&
	    top->panes[!level->focus].groups.count)
		level->focus = !level->focus;
}

void top_select(struct top *top, int pane, int row)
{
	struct level *level = top_level(top);

	if (pane >= top->pane_count || !top->panes[pane].groups.count)
		return;
	row = MAX(MIN(row, (int)top->panes[pane].groups.count - 1), 0);
	level->focus = pane;
	level->cursors[pane].row = row;
	level->cursors[pane].group_key = top->panes[pane].groups.items[row].group_key;
	level->cursors[pane].pinned = true;
}

void top_move(struct top *top, int rows)
{
	struct level *level = top_level(top);
	int pane = level->focus, row = level->cursors[pane].row;

	if (top->page == PAGE_WHY) {
		top->first_why += rows;
		return;
	}
	if (top->page == PAGE_ADVICE) {
		top->finding = MAX(MIN(top->finding + rows, (int)top->groups.count - 1), 0);
		top->first_passage = 0;
		top->pins_finding = true;
		return;
	}
	if (rows == 1 && pane == 0 && row + 1 >= (int)top->panes[0].groups.count)
		top_select(top, 1, 0);
	else if (rows == -1 && pane == 1 && row == 0)
		top_select(top, 0, (int)top->panes[0].groups.count - 1);
	else
		top_select(top, pane, row + rows);
}

void top_enter(struct top *top)
{
	struct level *level = top_level(top);
	struct cursor *cursor = &level->cursors[level->focus];

	if (top->page && top->playback.steps)
		return;
	if (top->page == PAGE_DISPATCH)
		top->wants_probes = !top->wants_probes;
	if (top->page == PAGE_ADVICE && top_finding(top) && top_finding(top)->setting)
		top->change = CHANGE_WANTED;
	if (level->focus >= top->pane_count || !top->panes[level->focus].groups.count)
		return;
	top_select(top, level->focus, cursor->row);
	top->levels[++top->depth] = (struct level){ .group_key = cursor->group_key };
	top->search[0] = '\0';
}

void top_leave(struct top *top)
{
	if (*top->search)
		top->search[0] = '\0';
	else if (top->page)
		top_toggle_page(top, top->page);
	else if (top->depth)
		top->depth--;
}

const struct finding_group *top_group(const struct top *top)
{
	return top->groups.count ? &top->groups.items[top->finding] : NULL;
}

const struct finding *top_finding(const struct top *top)
{
	return top_group(top) ? worst_of(top_group(top)) : NULL;
}

void top_set_advice(struct top *top, const struct advice *advice)
{
	const struct finding *selected = top_finding(top);
	finding_groups groups = groups_of(advice);
	size_t row = 0;

	for (size_t i = 0; selected && top->pins_finding && i < groups.count; i++)
		if (is_same_problem(worst_of(&groups.items[i]), selected))
			row = i;
	groups_free(&top->groups);
	advice_free(&top->advice);
	top->advice = *advice;
	top->groups = groups;
	top->finding = (int)row;
}

void top_toggle_causes(struct top *top)
{
	top->lists_causes = !top->lists_causes;
	memset(top_level(top)->cursors, 0, sizeof(top_level(top)->cursors));
}

void top_toggle_page(struct top *top, enum top_page page)
{
	top->page = top->page == page ? PAGE_LISTS : page;
	top->wants_probes = top->pins_finding = false;
	top->change = CHANGE_NONE;
	top->first_why = 0;
	top->first_passage = 0;
	top_set_advice(top, &(struct advice){ 0 });
}
