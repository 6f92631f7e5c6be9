#include <err.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/sink.h"
#include "cli/watch.h"
#include "view/remarks.h"

static void print_report(FILE *out, const struct options *options, const struct snapshot *snapshot,
			 bool is_first)
{
	static void (*const printers[])(FILE *, const struct page *) = {
		[FORMAT_TABLE] = table_print, [FORMAT_JSON] = json_print, [FORMAT_CSV] = csv_print
	};
	struct report rows, vms;
	struct page page = { &rows, &vms, options->top, options->interval_ns, is_first };

	report_build(&rows, snapshot, &options->filter, WHOLE_HOST, options->by);
	report_build(&vms, snapshot, &options->filter, WHOLE_HOST, BY_VM);
	order_report(&rows, options->order);
	order_report(&vms, options->order);
	printers[options->format](out, &page);
	/* CSV has no place for these. */
	if (options->format == FORMAT_CSV)
		remarks_print(stderr, "kvmlens: ", &rows);
	if (options->format != FORMAT_TABLE && is_first && !rows.groups.count)
		warnx("%s", remark_empty(&rows));
	report_free(&rows);
	report_free(&vms);
}

static bool print_reports(struct watch *watch, const struct options *options, FILE *out)
{
	uint64_t tick = watch->started;

	for (bool is_first = true; !watch->over; is_first = false) {
		tick = options->interval_ns ? next_tick(tick, options->interval_ns) : UINT64_MAX;
		watch_wait(watch, tick, -1);
		collector_read(watch->collector, &watch->snapshot);
		watch_begin_output(watch);
		print_report(out, options, &watch->snapshot, is_first);

		bool written = sink_flush(out, options->output);

		watch_end_output(watch);
		snapshot_clear(&watch->snapshot);
		if (!written)
			return false;
	}
	return true;
}

int stat_run(const struct options *options)
{
	struct watch watch;
	int status = watch_start(&watch, options);

	if (status)
		return status;

	/* Only now, so that a host that cannot be profiled does not cost an old report. */
	watch_begin_output(&watch);

	FILE *out = sink_open(options->output);
	bool written = out;

	watch_end_output(&watch);
	if (out) {
		if (options->command)
			watch_run_command(&watch, options->command,
					  !options->output && options->format != FORMAT_TABLE);
		else if (!options->duration_ns && !options->interval_ns)
			warnx("watching; Ctrl-C prints the report");
		written = print_reports(&watch, options, out);
		written &= sink_close(out, options->output);
	}
	status = watch_finish(&watch);
	return status || written ? status : STATUS_FAILED;
}

int stat_main(int argc, char **argv)
{
	static const struct argp_child groups[] = {
		{ &watch_options, 0, "What to watch:", 1 },
		{ &filter_options, 0, "What to show:", 2 },
		{ &report_options, 0, NULL, 2 },
		{ &output_options, 0, "Output:", 3 },
		{ 0 },
	};
	struct options options;

	options_parse(&options, groups, "[-- COMMAND [ARG...]]",
		      "Report the exits of this host's VMs: once, or at each interval. Without "
		      "--duration or a command it runs until Ctrl-C.\v"
		      "Examples:\n"
		      "  kvmlens stat -d 5\n"
		      "  kvmlens stat -d 5 --vm web --by vcpu,reason --top 10\n"
		      "  kvmlens stat -i 1 --format json\n"
		      "  kvmlens stat -- ./run-benchmark",
		      argc, argv);

	int status = stat_run(&options);

	filter_free(&options.filter);
	return status;
}
