/* What the subcommands of tune share. */
#pragma once

#include "cli/options.h"
#include "collect/kvm_members.h"
#include "tune/change.h"

struct tune_options {
	struct options common; /* first, so that the shared groups can fill it in */
	VEC(const char *) arguments;
	const char *state_dir;
	bool yes, unsafe, persist, all;
	/* Of a trial */
	uint64_t pairs, round_ns, settle_ns, seed;
	const char *score;
	bool keep, has_seed;
};

/* Groups that need a struct tune_options. The first collects the arguments that are no options. */
extern const struct argp tune_arguments, tune_state_options, tune_write_options;
extern const struct argp tune_unsafe_options, tune_persist_options, tune_revert_options;
extern const struct argp tune_trial_options;

/* Like options_parse(). */
void tune_options_parse(struct tune_options *options, const struct argp_child *groups,
			const char *usage, const char *doc, int argc, char **argv);
void tune_options_free(struct tune_options *options);

/* All that `tune set` does: checks, shows, and with --yes writes. Returns the exit status. */
int tune_set_run(const struct tune_options *options, const char *const *assignments, size_t count,
		 const char *origin);

/* Prints it, and returns the exit status. */
int tune_complain(const struct tune_problem *problem);
void tune_print_notes(const struct change_plan *plan);

int tune_list_main(int argc, char **argv);
int tune_set_main(int argc, char **argv);
int tune_try_main(int argc, char **argv);
int tune_apply_main(int argc, char **argv);
int tune_revert_main(int argc, char **argv);
int tune_history_main(int argc, char **argv);
