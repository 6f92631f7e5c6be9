/* The parsed command line. A command lists the groups of options that it takes. */
#pragma once

#include <argp.h>

#include "diff/run.h"
#include "export/config.h"
#include "tune/run.h"

struct options {
	const struct argp_child *groups;
	struct session_config session;
	struct view view;
	struct sink sink;
	struct diff_config diff;
	struct export_config export;
	struct tune_config tune;

	/* A command's file turns these into parts of the above. */
	const char *symbols_path;
	struct time_spec split;
	struct filter culprits;
	bool no_probes, no_thunks, times_handlers, no_causes, no_culprits, tests_itself;
	bool wants_report; /* an option was given that the live screen cannot honour */
};

/* The key of a group's first option without a letter. Groups may use the same keys. */
#define FIRST_LONG_KEY 0x100

#define OPTION_GROUP(parse, ...)                                                                   \
	{                                                                                          \
		(const struct argp_option[]){ __VA_ARGS__, { 0 } }, parse                          \
	}
#define GROUPS(...)                                                                                \
	(const struct argp_child[])                                                                \
	{                                                                                          \
		__VA_ARGS__,                                                                       \
		{                                                                                  \
			0                                                                          \
		}                                                                                  \
	}

extern const struct argp watch_options, interval_options, counts_options, probe_options,
	probe_choice_options, culprit_options, trace_options;
extern const struct argp vm_options, filter_options, order_options, report_options, symbol_options;
/* For a command that takes only a part of filter_options or report_options. */
extern const struct argp vcpu_options, top_rows_options;
extern const struct argp output_options, html_output_options, stack_output_options,
	state_dir_options;
/* recording_argument must come before watch_options, which refuses any argument. */
extern const struct argp recording_argument, replay_options, range_options, also_record_options,
	force_options;

/* Ends the program on wrong usage, or if the file of -o must not or cannot be written. */
void options_parse(struct options *options, const struct argp_child *groups, const char *usage,
		   const char *doc, int argc, char **argv);
void options_free(struct options *options);

static inline bool has_group(const struct options *options, const struct argp *group)
{
	for (const struct argp_child *child = options->groups; child->argp; child++)
		if (child->argp == group)
			return true;
	return false;
}

/* Ends the program if this host is of another architecture. */
void require_dispatch(void);
/* Adds the probes of dispatch, as the options choose them. */
void watch_with_probes(struct options *options);
