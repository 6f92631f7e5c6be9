/* Prints a recording as series.c prints a live run. */
#include <err.h>

#include "session/series.h"

/* Warns of each feature that the recording lacks. False if the command cannot do without. */
static bool check_features(const struct replay *replay, const struct snapshot *snapshot,
			   const struct collector_options *wanted, bool is_first)
{
	unsigned missing = wanted->features & ~snapshot->features;

	if (wanted->needs_times && !snapshot->timed) {
		warnx("%s has only counts, and this command needs times", replay->name);
		return false;
	}
	if (missing & WITH_DISPATCH && !wanted->needs_times && !has_dispatch(snapshot->host.isa)) {
		warnx("%s is from %s, and " DISPATCH_IS_FOR_X86, replay->name,
		      isa_of(snapshot->host.isa)->vendor_title);
		return false;
	}
	if (missing & WITH_DISPATCH && !wanted->needs_times) {
		warnx("%s was recorded with --counts-only, which leaves out dispatch",
		      replay->name);
		return false;
	}
	if (missing & WITH_KVM_STATS) {
		warnx("%s lacks KVM's statistics for some or all of that time; 'kvmlens record' keeps them",
		      replay->name);
		return false;
	}
	if (is_first && missing & WITH_CAUSES)
		warnx("warning: %s has no causes for some or all of that time, so the causes are unknown",
		      replay->name);
	else if (is_first && missing & WITH_RIPS)
		warnx("warning: %s was recorded without --rips, so RIPs are unknown", replay->name);
	if (is_first && missing & WITH_HANDLERS && !(wanted->features & WITH_THUNKS))
		warnx("warning: %s was recorded without --handlers, so their times are unknown",
		      replay->name);
	if (is_first && snapshot->has_chosen_vms)
		warnx("%s has only the VMs that --vm chose when it was recorded", replay->name);
	return true;
}

static bool read_step(struct replay *replay, const struct series *series, size_t first, size_t end,
		      struct snapshot *snapshot)
{
	const struct session_config *config = series->config;

	if (!replay_sum(replay, first, end, &config->filter, snapshot, series->observe,
			series->context)) {
		replay_complain(replay);
		return false;
	}
	require_reasons_of(&config->filter, snapshot->host.isa);
	return check_features(replay, snapshot, &config->collector, series->is_first);
}

static bool print_steps(struct replay *replay, struct series *series)
{
	const struct session_config *config = series->config;
	struct steps steps = replay_steps(replay, config->interval_ns ?: UINT64_MAX / 2);
	struct snapshot snapshot = { 0 };
	struct dispatch_facts facts;
	bool is_fine = true;

	for (size_t step = 0; is_fine && step < steps.ends.count; step++) {
		series->is_first = !step;
		series->is_last = step + 1 == steps.ends.count;
		is_fine = read_step(replay, series, step ? steps.ends.items[step - 1] : 0,
				    steps.ends.items[step], &snapshot);
		/* The sink opens this late so that a bad recording keeps an old report. */
		if (is_fine && series->is_first)
			is_fine = (series->out = sink_open(series->sink));
		if (is_fine) {
			struct snapshot shown =
				snapshot_narrowed(&snapshot, config->collector.features, &facts);

			shown.timed &= !config->collector.counts_only;
			series->print(series, &shown);
			is_fine = sink_flush(series->sink, series->out);
		}
	}
	snapshot_clear(&snapshot);
	vec_free(steps.ends);
	return is_fine;
}

int series_replay(struct series *series)
{
	const struct session_config *config = series->config;
	struct replay replay;

	if (!replay_open(&replay, config->recording, &config->range))
		return STATUS_FAILED;

	bool is_fine = print_steps(&replay, series);

	is_fine &= sink_close(series->sink, series->out);
	replay_close(&replay);
	return is_fine ? STATUS_OK : STATUS_FAILED;
}
