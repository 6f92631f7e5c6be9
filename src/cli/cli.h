/* The subcommands. Each takes its own arguments, and returns the exit status. */
#pragma once

#include "cli/options.h"

#define KVMLENS_VERSION "0.1.0"

enum status {
	STATUS_OK,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_CANNOT_PROFILE,
};

int top_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int dispatch_main(int argc, char **argv);
int trace_main(int argc, char **argv);
int tune_main(int argc, char **argv);
int advise_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int export_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int reasons_main(int argc, char **argv);

/* What it does with --replay. */
int top_replay(const struct options *options);
/* Says why if it cannot. */
bool top_open_terminal(void);

/* What top does without a terminal. */
int stat_run(struct options *options);

/* Makes the options watch all that advice needs, for five seconds unless they say otherwise. */
void watch_for_advice(struct options *options);
