#include "cli/report_html.h"

#include <err.h>

#include "advise/advise.h"
#include "cli/cli.h"
#include "cli/replay.h"
#include "cli/sink.h"
#include "view/html/page.h"

static bool read_all(struct replay *replay, const struct filter *filter, struct snapshot *sum,
		     struct timeline *timeline)
{
	struct snapshot interval = { 0 };
	bool is_read = true;

	for (size_t index = 0; is_read && index < replay->count; index++)
		if ((is_read = replay_read(replay, index, &interval))) {
			timeline_add(timeline, &interval, filter);
			replay_add(sum, &interval, filter);
		}
	snapshot_clear(&interval);
	return is_read;
}

/* As `advise FILE` does, which has no use for the probes of dispatch. */
static void advise_on(struct advice *advice, const struct snapshot *sum,
		      const struct filter *filter)
{
	struct snapshot seen = *sum;
	struct dispatch_facts facts = sum->dispatch ? *sum->dispatch : (struct dispatch_facts){ 0 };

	seen.extras &= ADVICE_EXTRAS;
	seen.probe_misses = 0;
	seen.dispatch = &facts;
	facts.probes &= seen.extras & WITH_WALKS ? PROBE_WALKS : 0;
	advise(advice, &seen, filter);
}

static bool print(const struct options *options, const struct replay *replay,
		  const struct snapshot *sum, const struct timeline *timeline)
{
	FILE *out = sink_open(options->output);
	struct advice advice;
	struct html_page page = {
		.snapshot = sum,
		.timeline = timeline,
		.advice = &advice,
		.inventory = &replay->recording.inventory,
		.filter = &options->filter,
		.guest_code = &options->guest_code,
		.by = options->by,
		.order = options->order,
		.top = options->top,
		.file = options->recording,
		.release = KVMLENS_VERSION,
		.recorded_intervals = replay->recording.intervals.count,
		.is_cut = replay->recording.is_cut,
		.is_damaged = replay->recording.damaged_at,
		.has_chosen_vms = replay->recording.context.has_chosen_vms,
	};

	if (!out)
		return false;
	advise_on(&advice, sum, &options->filter);
	html_print_page(out, &page);
	advice_free(&advice);
	return sink_close(out, options->output);
}

int report_html(const struct options *options)
{
	struct replay replay;

	if (options->collector.counts_only) {
		warnx("--format html shows all that was recorded, and takes no --counts-only");
		return STATUS_USAGE;
	}
	if (!replay_open(&replay, options->recording, &options->range))
		return STATUS_FAILED;

	struct snapshot sum = { 0 };
	struct timeline timeline = { .intervals = replay.count };
	bool is_fine = !replay_is_at(&replay, options->output) &&
		       read_all(&replay, &options->filter, &sum, &timeline) &&
		       reasons_suit_vendor(&options->filter, sum.host.isa) &&
		       print(options, &replay, &sum, &timeline);

	timeline_free(&timeline);
	snapshot_clear(&sum);
	replay_close(&replay);
	return is_fine ? STATUS_OK : STATUS_FAILED;
}
