/* The options that say what to watch. */
#include <err.h>

#include "cli/options.h"
#include "cli/values.h"
#include "host/facts.h"

#define MAX_TRACE_RATE 1000000

enum key {
	OPTION_COUNTS_ONLY = FIRST_LONG_KEY,
	OPTION_FORCE_TIMES,
	OPTION_MAX_VCPUS,
	OPTION_MAX_VMS,
	OPTION_NO_PROBES,
	OPTION_NO_THUNKS,
	OPTION_HANDLERS,
	OPTION_NO_CULPRITS,
	OPTION_SLOWER_THAN,
	OPTION_MAX_RATE,
	OPTION_PART,
};

/* "500" would be 500 seconds, and show nothing. */
static uint64_t take_threshold(struct argp_state *state, const char *text)
{
	uint64_t ns = take_delay(state, "--slower-than", text);

	if (ns >= 60 * NS_PER_S && !text[strspn(text, "0123456789.," BLANKS)])
		refuse(state, "--slower-than", text,
		       "a bare number is seconds; give a unit, as in 500us or 10ms");
	return ns;
}

#define PART_NAME(ID, name, meaning) #name,
#define PART_NAMES "kernel, vmm, blocked, runqueue, poll, idle or stopped"

static void take_part(struct argp_state *state, struct collector_options *collector, char *text)
{
	static const char *const names[] = { EACH_PART(PART_NAME) NULL };

	collector->traced_part =
		take_choice(state, "--part", trim(text), names, "expected " PART_NAMES);
	collector->traces_part = true;
}

static error_t parse_watch(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'd')
		options->session.duration_ns = take_duration(state, "--duration", text);
	else if (key == 'i')
		options->session.interval_ns = take_duration(state, "--interval", text);
	else if (key == OPTION_COUNTS_ONLY)
		options->session.collector.counts_only = true;
	else if (key == OPTION_FORCE_TIMES)
		options->session.collector.force_times = true;
	else if (key == OPTION_MAX_VCPUS)
		options->session.collector.max_vcpus =
			take_number(state, "--max-vcpus", text, 1, MAX_LIMIT);
	else if (key == OPTION_MAX_VMS)
		options->session.collector.max_vms =
			take_number(state, "--max-vms", text, 1, MAX_LIMIT);
	else if (key == OPTION_NO_PROBES)
		options->no_probes = true;
	else if (key == OPTION_NO_THUNKS)
		options->no_thunks = true;
	else if (key == OPTION_HANDLERS)
		options->times_handlers = true;
	else if (key == OPTION_NO_CULPRITS)
		options->no_culprits = true;
	else if (key == OPTION_SLOWER_THAN)
		options->session.collector.slower_than_ns = take_threshold(state, text);
	else if (key == OPTION_PART)
		take_part(state, &options->session.collector, text);
	else if (key == OPTION_MAX_RATE)
		options->session.collector.trace_rate =
			take_number(state, "--max-rate", text, 1, MAX_TRACE_RATE);
	else if (key == ARGP_KEY_ARG && state->quoted)
		options->session.command = state->argv + state->next - 1, state->next = state->argc;
	else if (key == ARGP_KEY_ARG)
		refuse(state, "unexpected argument", text, "a command to run goes after --");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp watch_options = OPTION_GROUP(
	parse_watch, { "duration", 'd', "TIME", 0, "Stop after this long: 5, 0.5, 500ms, 2m" },
	{ "force-times", OPTION_FORCE_TIMES, 0, 0,
	  "Time exits even on a slow clocksource, such as hpet" },
	{ "max-vcpus", OPTION_MAX_VCPUS, "N", 0, "Watch up to N live vCPUs (default 4096)" },
	{ "max-vms", OPTION_MAX_VMS, "N", 0, "Watch up to N VM processes (default 1024)" });
const struct argp interval_options = OPTION_GROUP(
	parse_watch, { "interval", 'i', "TIME", 0, "The length of an interval: 1, 500ms, 2m" });
const struct argp counts_options = OPTION_GROUP(
	parse_watch, { "counts-only", OPTION_COUNTS_ONLY, 0, 0,
		       "Count exits without timing them, at less than half the cost" });
const struct argp probe_options =
	OPTION_GROUP(parse_watch, { "no-probes", OPTION_NO_PROBES, 0, 0,
				    "Only decode the kernel's code; cheap enough to leave on" });
const struct argp probe_choice_options =
	OPTION_GROUP(parse_watch,
		     { "no-thunks", OPTION_NO_THUNKS, 0, 0,
		       "Of the thunks, count only those at the dispatch branch; starts sooner" },
		     { "handlers", OPTION_HANDLERS, 0, 0,
		       "Time each exit's handler, in place of counting thunks and walks" });
const struct argp culprit_options = OPTION_GROUP(
	parse_watch, { "no-culprits", OPTION_NO_CULPRITS, 0, 0,
		       "Leave out what 'why' needs, and its hook on every context switch" });
const struct argp trace_options =
	OPTION_GROUP(parse_watch,
		     { "slower-than", OPTION_SLOWER_THAN, "TIME", 0,
		       "Exits that stalled at least this long: 50us, 10ms (default 1ms)" },
		     { "part", OPTION_PART, "PART", 0,
		       "Compare only this part with --slower-than: " PART_NAMES },
		     { "max-rate", OPTION_MAX_RATE, "N", 0,
		       "At most N lines a second for each vCPU (default 100)" });

void require_dispatch(void)
{
	enum isa_id isa = cpuinfo_isa(host_cpuinfo());

	if (!has_dispatch(isa))
		errx(STATUS_CANNOT_PROFILE,
		     "this host is %s, and " DISPATCH_IS_FOR_X86
		     ". 'kvmlens profile' shows where an exit's time goes.",
		     isa_of(isa)->vendor_title);
}

void watch_with_probes(struct options *options)
{
	struct collector_options *collector = &options->session.collector;

	if (!options->session.recording)
		require_dispatch();
	collector->features |= WITH_PROBES | (options->times_handlers ? WITH_HANDLERS
					      : options->no_thunks    ? 0
								      : WITH_THUNKS);
	collector->probes_all_sites = options->session.command;
	if (options->times_handlers)
		collector->features &= ~WITH_WALKS;
	/* A recording shows whichever of them it has. */
	if (options->session.recording && !options->no_thunks && !options->times_handlers)
		collector->features |= WITH_THUNKS | WITH_HANDLERS;
}
