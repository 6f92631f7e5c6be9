#include "cli/cli.h"
#include "cli/values.h"
#include "html/flame_graph.h"
#include "profile/print.h"
#include "session/series.h"

#define MAX_SAMPLE_RATE 10000

static error_t parse_rate(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key != FIRST_LONG_KEY)
		return ARGP_ERR_UNKNOWN;
	options->session.collector.sample_rate =
		take_number(state, "--rate", text, 1, MAX_SAMPLE_RATE);
	return 0;
}

static const struct argp rate_options =
	OPTION_GROUP(parse_rate, { "rate", FIRST_LONG_KEY, "N", 0,
				   "Samples a second on each CPU (default 997)" });

static void print(const struct series *series, const struct snapshot *snapshot)
{
	const struct view *view = series->context;
	struct profile profile;

	profile_build(&profile, snapshot, view->filter);
	if (series->sink->format == FORMAT_HTML)
		html_print_flame_graphs(series->out, &profile, series->config->release);
	else
		profile_print(series->out, series->sink->format, &profile, view->top);
	profile_free(&profile);
}

static int run(struct options *options)
{
	struct session_config *session = &options->session;

	watch_for_advice(session);
	session->collector.features = WITH_STACKS;
	session->collector.reads_setup = false;
	return series_run(
		&(struct series){ session, &options->sink, print, .context = &options->view });
}

const struct command profile_command = {
	.name = "profile",
	.summary = "The host's kernel stacks by VM and exit reason",
	.usage = "[-- COMMAND [ARG...]]",
	.doc = "Watch for five seconds, and show where in the host's kernel the exits of each VM and reason spend their time, on a CPU and asleep. Guest time and idle halts are left out.\v"
	       "Here --top is the number of functions in each list.\n\n"
	       "Examples:\n"
	       "  kvmlens profile\n"
	       "  kvmlens profile -d 10 --vm web --reason memory --top 20\n"
	       "  kvmlens profile --format html -o flames.html\n"
	       "  kvmlens profile --format folded -o stacks.txt",
	.groups = GROUPS({ &watch_options, 0, "What to watch:" }, { &rate_options },
			 { &vm_options, 0, "What to show:" }, { &filter_options },
			 { &top_rows_options }, { &stack_output_options, 0, "Output:" }),
	.run = run,
};
