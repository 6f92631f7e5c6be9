#include "advise/episodes.h"
#include "advise/print.h"
#include "cli/cli.h"
#include "output/remarks.h"
#include "session/series.h"
#include "util/parse.h"

#define DEFAULT_WATCH_NS (5 * NS_PER_S)
#define OPTION_RULES FIRST_LONG_KEY

struct advisor {
	const struct filter *filter;
	struct episodes episodes;
};

void watch_for_advice(struct session_config *session)
{
	session->collector.features = session->recording ? ADVISED_FEATURES : ADVICE_FEATURES;
	session->collector.needs_times = session->collector.reads_setup = true;
	if (!session->duration_ns && !session->interval_ns && !session->command)
		session->duration_ns = DEFAULT_WATCH_NS;
}

static void observe(void *context, const struct snapshot *interval)
{
	struct advisor *advisor = context;

	episodes_add(&advisor->episodes, interval, advisor->filter);
}

static void print(const struct series *series, const struct snapshot *snapshot)
{
	struct advisor *advisor = series->context;
	enum format format = series->sink->format;
	struct advice advice;

	advise_with_episodes(&advice, snapshot, &advisor->episodes, advisor->filter);
	advice_print(series->out, format,
		     &(struct advice_page){ snapshot, &advice, series->is_first });
	if (format != FORMAT_JSON)
		remarks_print(stderr, "kvmlens: ", &(struct report){ .snapshot = snapshot });
	advice_free(&advice);
}

static int run(struct options *options)
{
	struct advisor advisor = { &options->session.filter };

	watch_for_advice(&options->session);

	int status = series_run(
		&(struct series){ &options->session, &options->sink, print, observe, &advisor });

	episodes_clear(&advisor.episodes);
	return status;
}

static error_t parse_rules(int key, char *text, struct argp_state *state)
{
	(void)text, (void)state;
	if (key != OPTION_RULES)
		return ARGP_ERR_UNKNOWN;
	for (size_t i = 0; rule_id(i); i++) {
		char *thresholds = rule_thresholds(i);

		printf("%s\n    %s.\n", rule_id(i), rule_subject(i));
		if (thresholds)
			printf("    %s\n", thresholds);
		free(thresholds);
	}
	exit(sink_close(&(struct sink){ 0 }, stdout) ? STATUS_OK : STATUS_FAILED);
}

static const struct argp rules_option =
	OPTION_GROUP(parse_rules, { "rules", OPTION_RULES, 0, 0,
				    "List each finding's rule and thresholds, and stop" });

const struct command advise_command = {
	.name = "advise",
	.summary = "What to change, with the evidence, gain and risk",
	.usage = "[-- COMMAND [ARG...]]\nFILE",
	.doc = "Watch for five seconds, or read a recording, and say what to change: with the evidence, the action, the most that it could gain, and its risk. It changes nothing itself.\v"
	       "Examples:\n"
	       "  kvmlens advise\n"
	       "  kvmlens advise -d 30 --vm web --format json\n"
	       "  kvmlens advise flight.kvl --from 02:55 --to 03:10\n"
	       "  kvmlens advise -- ./run-benchmark",
	.groups = GROUPS({ &recording_argument }, { &watch_options, 0, "What to watch:" },
			 { &range_options }, { &interval_options },
			 { &vm_options, 0, "What to show:" }, { &rules_option },
			 { &output_options, 0, "Output:" }, { &also_record_options },
			 { &force_options }),
	.run = run,
};
