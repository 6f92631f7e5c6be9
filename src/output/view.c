#include "output/view.h"

#include <err.h>

#include "output/remarks.h"

void view_print(FILE *out, enum format format, const struct view *view,
		const struct snapshot *snapshot, bool in_series, bool is_first)
{
	bool is_dispatch = view->by & BY_DISPATCH;
	struct ladder_study study = { 0 };
	struct thunk_study thunks = { 0 };
	struct report rows, vms;
	struct page page = { &rows,     &vms,        view->top,
			     in_series, is_first,    is_dispatch ? &study : NULL,
			     &thunks,   view->filter };

	if (is_dispatch) {
		study_ladder(&study, snapshot, view->filter, WHOLE_HOST);
		study_thunks(&thunks, snapshot, view->filter, WHOLE_HOST);
	}
	report_build(&rows, snapshot, view->filter, WHOLE_HOST, view->by);
	report_build(&vms, snapshot, view->filter, WHOLE_HOST, BY_VM);
	name_guest_code(&rows, &view->guest_code);
	order_report(&rows, view->order);
	order_report(&vms, view->order);
	if (format == FORMAT_TABLE) {
		(is_dispatch ? table_print_dispatch : table_print)(out, &page);
	} else if (format == FORMAT_JSON) {
		(is_dispatch ? json_print_dispatch : json_print)(out, &page);
		if (rows.has_unresolved_rips)
			warnx("%s", remark_unresolved_rips);
	} else {
		csv_print(out, &page);
		remarks_print(stderr, "kvmlens: ", &rows);
	}
	if (format != FORMAT_TABLE && is_first && !rows.groups.count)
		warnx("%s", remark_empty(&rows));
	report_free(&rows);
	report_free(&vms);
	what_if_free(&study.what_if);
	thunk_study_free(&thunks);
}
