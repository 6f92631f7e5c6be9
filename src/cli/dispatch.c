#include <err.h>

#include "cli/cli.h"

static int run(struct options *options)
{
	options->view.by = BY_REASON | BY_DISPATCH;
	options->view.order = (struct order){ COLUMN_FIGURES + FIGURE_EXITS, false };
	if (options->no_probes && options->times_handlers)
		errx(STATUS_USAGE, "--handlers needs probes, so it does not go with --no-probes");
	options->session.collector.features = WITH_DISPATCH;
	if (!options->no_probes)
		watch_with_probes(options);
	else if (!options->session.recording)
		require_dispatch();
	return print_views(options);
}

const struct command dispatch_command = {
	.name = "dispatch",
	.summary = "How exits reach their handlers, and which pay for a thunk",
	.usage = "[-- COMMAND [ARG...]]\nFILE",
	.doc = "Show how each reason's exits reach their handler: by the fast path, a direct call or the handler table, and how many indirect thunks they take, at which sites. Its probes slow every exit, so keep the run short. It is for x86.\v"
	       "Examples:\n"
	       "  kvmlens dispatch -d 5\n"
	       "  kvmlens dispatch --handlers -d 5\n"
	       "  kvmlens dispatch incident.kvl\n"
	       "  kvmlens dispatch --no-probes -i 10 --vm web",
	.groups = GROUPS({ &recording_argument }, { &watch_options, 0, "What to watch:" },
			 { &range_options }, { &interval_options }, { &counts_options },
			 { &probe_options }, { &probe_choice_options },
			 { &vm_options, 0, "What to show:" }, { &filter_options },
			 { &top_rows_options }, { &output_options, 0, "Output:" },
			 { &also_record_options }, { &force_options }),
	.run = run,
};
