#include <unistd.h>

#include "advise/findings.h"
#include "cli/cli.h"
#include "cli/values.h"
#include "session/series.h"

#define MIN_MAX_SIZE (16 << 10)
#define LONG_KEEP_NS (3600 * NS_PER_S)
#define LONG_KEEP_INTERVAL_NS (10 * NS_PER_S)

enum key {
	OPTION_KEEP = FIRST_LONG_KEY,
	OPTION_MAX_SIZE,
	OPTION_RIPS,
	OPTION_PROBES,
	OPTION_NO_CAUSES,
};

static uint64_t take_size(struct argp_state *state, const char *text)
{
	uint64_t bytes;
	const char *problem = parse_size(text, &bytes);

	if (problem || bytes < MIN_MAX_SIZE)
		refuse(state, "--max-size", text, problem ?: "it must be at least 16K");
	return bytes;
}

static void check_options(struct argp_state *state, const struct options *options)
{
	if (!options->session.record.path)
		argp_error(state, "say where to record to, with -o FILE");
	else if (records_to_stdout(&options->session) && isatty(STDOUT_FILENO))
		argp_error(state, "a recording is not for a terminal; give -o FILE");
	if (options->no_thunks && !(options->session.collector.features & WITH_PROBES))
		argp_error(state, "--no-thunks needs --probes");
	if (options->no_causes && options->session.collector.features & WITH_RIPS)
		argp_error(state, "--rips and --no-causes exclude each other");
}

static error_t parse_record(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'o')
		options->session.record.path = text;
	else if (key == OPTION_KEEP)
		options->session.record.keep_ns = take_duration(state, "--keep", text);
	else if (key == OPTION_MAX_SIZE)
		options->session.record.max_bytes = take_size(state, text);
	else if (key == OPTION_RIPS)
		options->session.collector.features |= WITH_CAUSES | WITH_RIPS;
	else if (key == OPTION_PROBES)
		options->session.collector.features |= WITH_PROBES;
	else if (key == OPTION_NO_CAUSES)
		options->no_causes = true;
	else if (key == ARGP_KEY_END)
		check_options(state, options);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp detail_options = OPTION_GROUP(
	parse_record, { "rips", OPTION_RIPS, 0, 0, "Also record each exit's guest instruction" },
	{ "probes", OPTION_PROBES, 0, 0,
	  "Also record the probes of 'dispatch', which slow every exit" },
	{ "no-causes", OPTION_NO_CAUSES, 0, 0,
	  "Record only reasons: smaller and cheaper, but most advice needs causes" });
static const struct argp file_options =
	OPTION_GROUP(parse_record, { "output", 'o', "FILE", 0, "Record to FILE; - is stdout" },
		     { "keep", OPTION_KEEP, "TIME", 0,
		       "Drop intervals older than this, as a flight recorder does: 24h" },
		     { "max-size", OPTION_MAX_SIZE, "SIZE", 0,
		       "Drop the oldest intervals to stay under this size: 500M, 2G" });

static int run(struct options *options)
{
	struct session_config *session = &options->session;

	if (!session->interval_ns)
		session->interval_ns =
			session->record.keep_ns > LONG_KEEP_NS ? LONG_KEEP_INTERVAL_NS : NS_PER_S;
	if (!options->no_causes && !session->collector.counts_only)
		session->collector.features |= ADVICE_FEATURES | WITH_KVM_STATS;
	if (session->collector.features & WITH_PROBES || options->times_handlers)
		watch_with_probes(options);
	if (options->no_culprits)
		session->collector.features &= ~WITH_CULPRITS;
	session->record.has_chosen_vms = session->filter.vms.count;
	return series_run(&(struct series){ session, &options->sink });
}

const struct command record_command = {
	.name = "record",
	.summary = "Keep each interval in a file, or the last day of them",
	.usage = "-o FILE [-- COMMAND [ARG...]]",
	.doc = "Record each interval, with causes, culprits, KVM's counters and the host's settings, for report, why, advise, counters, dispatch, diff and top --replay. The interval is a second, or ten if --keep is over an hour. Without --duration or a command it runs until Ctrl-C.\v"
	       "Examples:\n"
	       "  kvmlens record -o incident.kvl -d 60\n"
	       "  kvmlens record -o flight.kvl --keep 24h --max-size 2G\n"
	       "  kvmlens record -o before.kvl -- ./run-benchmark",
	.groups = GROUPS({ &watch_options, 0, "What to watch:" }, { &interval_options },
			 { &counts_options }, { &vm_options }, { &detail_options },
			 { &probe_choice_options }, { &culprit_options },
			 { &file_options, 0, "The file:" }, { &force_options }),
	.run = run,
};
