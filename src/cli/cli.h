/* The commands. Each has a file that turns its options into the config of a feature. */
#pragma once

#include "cli/options.h"

#define KVMLENS_VERSION "0.1.0"

struct command {
	const char *name, *summary;
	const char *usage,
		*doc; /* as argp takes them: a \v comes before the text below the options */
	const struct argp_child *groups;
	int (*run)(struct options *options); /* returns the exit status */
	/* In place of groups and run. The first is the default, and NULL ends the list. */
	const struct command *const *subcommands;
};

extern const struct command top_command, stat_command, why_command, advise_command,
	dispatch_command, profile_command, counters_command, trace_command, tune_command,
	record_command, report_command, diff_command, export_command, doctor_command,
	reasons_command;

/* Prints the view of each snapshot, with the features that stat watches. */
int stat_run(struct options *options);
/* The same with the features that the options have. */
int print_views(struct options *options);

/* Makes the session watch all that advice needs, for five seconds by default. */
void watch_for_advice(struct session_config *session);
