#include <unistd.h>

#include "advise/findings.h"
#include "cli/cli.h"
#include "top/run.h"
#include "util/parse.h"

static int run(struct options *options)
{
	struct session_config *session = &options->session;

	/* By default, each interval of a recording is a step of its own. */
	session->interval_ns = session->interval_ns ?: session->recording ? 1 : NS_PER_S;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || options->wants_report ||
	    session->command)
		return stat_run(options);
	if (session->recording)
		return top_replay(session, options->view.order);
	/* Later features need the entry hook, which would double the cost of --counts-only. */
	if (!session->collector.counts_only) {
		session->collector.features = options->no_culprits ? 0 : WITH_CULPRITS;
		session->collector.later_features =
			(ADVICE_FEATURES | WITH_PROBES | WITH_THUNKS) & ~WITH_CULPRITS;
		session->collector.reads_setup = true;
	}
	return top_live(session, options->view.order, options->tune.state_dir);
}

const struct command top_command = {
	.name = "top",
	.summary = "The live screen (the default)",
	.usage = "[-- COMMAND [ARG...]]",
	.doc = "Show the exits of this host's VMs live; ? lists the keys. Without a terminal it prints as 'kvmlens stat -i 1' does.\v"
	       "Examples:\n"
	       "  kvmlens top --sort cpu\n"
	       "  kvmlens top --vm web -i 500ms\n"
	       "  kvmlens top --replay flight.kvl --from 02:55",
	.groups = GROUPS({ &watch_options, 0, "What to watch:" }, { &interval_options },
			 { &counts_options }, { &culprit_options }, { &replay_options },
			 { &range_options }, { &vm_options, 0, "What to show:" },
			 { &filter_options }, { &order_options }, { &state_dir_options },
			 { &report_options, 0,
			   "These print reports in place of the screen, as does a command:" },
			 { &symbol_options }, { &output_options }),
	.run = run,
};
