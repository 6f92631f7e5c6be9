#include "cli/cli.h"
#include "selftest/selftest.h"

static error_t parse_self_test(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	(void)text;
	if (key != FIRST_LONG_KEY)
		return ARGP_ERR_UNKNOWN;
	options->tests_itself = true;
	return 0;
}

static const struct argp self_test_options = OPTION_GROUP(
	parse_self_test,
	{ "self-test", FIRST_LONG_KEY, NULL, 0,
	  "Also run a tiny guest, check the counts, causes and times against what it did, and measure the cost" });

static int run(struct options *options)
{
	struct checkup checkup = { 0 };
	FILE *out = sink_open(&options->sink);

	if (!out)
		return STATUS_FAILED;
	options->session.collector.features =
		WITH_CAUSES | WITH_RIPS | WITH_DISPATCH | WITH_PROBES | WITH_CULPRITS;
	options->session.collector.later_features = WITH_STACKS;

	/* doctor takes the same steps as a live run, so that the two cannot disagree. */
	struct collector *collector = collector_start(&options->session.collector, &checkup);
	int status = collector ? STATUS_OK : STATUS_CANNOT_PROFILE;
	const char *verdict =
		collector ? "This host can be profiled." : "This host cannot be profiled.";

	if (collector && options->tests_itself)
		verdict = self_test(collector, &options->session.collector, KVMLENS_VERSION,
				    &checkup);
	else if (collector)
		collector_stop(collector);
	if (collector && checkup_failed(&checkup))
		status = STATUS_FAILED;
	print_checkup(out, options->sink.format, &checkup, verdict);
	checkup_free(&checkup);
	return sink_close(&options->sink, out) ? status : STATUS_FAILED;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "What works on this host, what does not, and how to fix it",
	.doc = "Say what works on this host, what does not, and how to fix it. It attaches each hook for a moment.\vThe status is 3 if this host cannot be profiled, and 1 if the self-test fails or cannot run. The output names no VM and no host, so it can go into a bug report.\n\n"
	       "Examples:\n"
	       "  kvmlens doctor\n"
	       "  kvmlens doctor --self-test\n"
	       "  kvmlens doctor --format json",
	.groups = GROUPS({ &self_test_options }, { &output_options }),
	.run = run,
};
