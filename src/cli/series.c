#include "cli/series.h"

#include <err.h>

#include "cli/cli.h"
#include "cli/sink.h"
#include "cli/watch.h"
#include "view/remarks.h"

void series_print_rows(const struct series *series, const struct snapshot *snapshot,
		       print_page *const printers[], const struct ladder_study *study)
{
	const struct options *options = series->options;
	struct report rows, vms;
	struct page page = { &rows, &vms, options->top, options->interval_ns, series->is_first,
			     study };

	report_build(&rows, snapshot, &options->filter, WHOLE_HOST, options->by);
	report_build(&vms, snapshot, &options->filter, WHOLE_HOST, BY_VM);
	name_guest_code(&rows, &options->guest_code);
	order_report(&rows, options->order);
	order_report(&vms, options->order);
	printers[options->format](series->out, &page);
	/* CSV has no place for these. */
	if (options->format == FORMAT_CSV)
		remarks_print(stderr, "kvmlens: ", &rows);
	if (options->format == FORMAT_JSON && rows.has_unplaced_rips)
		warnx("%s", remark_unplaced_rips);
	if (options->format != FORMAT_TABLE && series->is_first && !rows.groups.count)
		warnx("%s", remark_empty(&rows));
	report_free(&rows);
	report_free(&vms);
}

static bool print_all(struct watch *watch, struct series *series, print_snapshot *print)
{
	const struct options *options = series->options;
	uint64_t tick = watch->started;

	series->is_last = watch->over;
	for (series->is_first = true; !series->is_last; series->is_first = false) {
		tick = options->interval_ns ? next_tick(tick, options->interval_ns) : UINT64_MAX;
		watch_wait(watch, tick, -1);
		collector_read(watch->collector, &watch->snapshot);
		series->is_last = watch->over;
		series->was_stopped = watch->was_stopped;
		watch_begin_output(watch);
		print(series, &watch->snapshot);

		bool written = sink_flush(series->out, options->output);

		watch_end_output(watch);
		snapshot_clear(&watch->snapshot);
		if (!written)
			return false;
	}
	return true;
}

int series_run(const struct options *options, print_snapshot *print, void *context)
{
	struct watch watch;
	int status = watch_start(&watch, options);

	if (status)
		return status;

	/* Only now, so that a host that cannot be profiled does not cost an old report. */
	watch_begin_output(&watch);

	struct series series = { options, sink_open(options->output), .context = context };
	bool written = series.out;

	watch_end_output(&watch);
	if (series.out) {
		if (options->command)
			watch_run_command(&watch, options->command,
					  !options->output && options->format != FORMAT_TABLE);
		else if (!options->duration_ns && !options->interval_ns)
			warnx("watching; Ctrl-C prints the report");
		written = print_all(&watch, &series, print);
		written &= sink_close(series.out, options->output);
	}
	status = watch_finish(&watch);
	return status || written ? status : STATUS_FAILED;
}
