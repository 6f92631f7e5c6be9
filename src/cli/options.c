#include "cli/options.h"

#include <err.h>

#include "cli/values.h"
#include "output/stored.h"
#include "symbols/files.h"
#include "util/files.h"
#include "util/own_files.h"
#include "util/text.h"

#define MAX_GROUPS 24

enum key {
	OPTION_FORMAT = FIRST_LONG_KEY,
	OPTION_STATE_DIR,
};

static error_t parse_output(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;
	bool has_folded = has_group(options, &stack_output_options);
	bool has_html = has_folded || has_group(options, &html_output_options);
	const char *const formats[] = {
		"table", "json", "csv", has_html ? "html" : NULL, has_folded ? "folded" : NULL, NULL
	};

	if (key == OPTION_FORMAT)
		options->sink.format =
			take_choice(state, "--format", trim(text), formats,
				    has_folded ? "expected table, json, csv, html or folded"
				    : has_html ? "expected table, json, csv or html"
					       : "expected table, json or csv");
	else if (key == 'o')
		options->sink.path = strcmp(text, "-") != 0 ? text : NULL;
	else
		return ARGP_ERR_UNKNOWN;
	options->wants_report = true;
	return 0;
}

const struct argp output_options = OPTION_GROUP(
	parse_output, { "format", OPTION_FORMAT, "FORMAT", 0, "table (default), json or csv" },
	{ "output", 'o', "FILE", 0, "Write to FILE" });
const struct argp html_output_options =
	OPTION_GROUP(parse_output,
		     { "format", OPTION_FORMAT, "FORMAT", 0, "table (default), json, csv or html" },
		     { "output", 'o', "FILE", 0, "Write to FILE" });
const struct argp stack_output_options = OPTION_GROUP(
	parse_output,
	{ "format", OPTION_FORMAT, "FORMAT", 0, "table (default), json, csv, html or folded" },
	{ "output", 'o', "FILE", 0, "Write to FILE" });

static error_t parse_state_dir(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key != OPTION_STATE_DIR)
		return ARGP_ERR_UNKNOWN;
	options->tune.state_dir = take_text(state, "--state-dir", text);
	return 0;
}

const struct argp state_dir_options =
	OPTION_GROUP(parse_state_dir, { "state-dir", OPTION_STATE_DIR, "FOLDER", 0,
					"Where the journal is (default " DEFAULT_STATE_DIR ")" });

static error_t parse_common(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	(void)text;
	if (key == 'v')
		options->session.collector.verbose = true;
	else if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	else if (key == ARGP_KEY_INIT)
		for (int i = 0; options->groups[i].argp; i++)
			state->child_inputs[i] = options;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* Why -o must not name this file, given the other options; or NULL. */
static const char *output_conflict(const struct options *options)
{
	const char *path = options->sink.path, *record = options->session.record.path;

	if (record && is_same_file(path, record) && !is_same_file(path, "/dev/null"))
		return "-o and --record name the same file";
	if (options->symbols_path && is_same_file(path, options->symbols_path))
		return "-o and --guest-symbols name the same file";
	return stored_journal_problem(path, options->tune.state_dir);
}

static void check_output(const struct options *options)
{
	const char *conflict = options->sink.path ? output_conflict(options) : NULL;

	if (conflict)
		warn_safely("cannot write %s: %s", options->sink.path, conflict);
	if (conflict || !sink_check(&options->sink))
		exit(STATUS_FAILED);
}

static void load_symbols(struct options *options)
{
	struct guest_code *code = &options->view.guest_code;
	const char *problem = symbols_load(&code->symbols, options->symbols_path);

	code->vms_are_chosen = options->session.filter.vms.count;
	if (problem)
		errx(STATUS_FAILED, "--guest-symbols '%s': %s",
		     text_for_terminal(options->symbols_path), problem);
}

void options_parse(struct options *options, const struct argp_child *groups, const char *usage,
		   const char *doc, int argc, char **argv)
{
	static const struct argp_option common[] = {
		{ "verbose", 'v', 0, 0, "Show libbpf's messages", -1 },
		{ 0, 'h', 0, OPTION_HIDDEN, 0, -1 },
		{ 0 },
	};
	struct argp_child ordered[MAX_GROUPS + 1] = { 0 };
	const struct argp parser = { common, parse_common, usage, doc, ordered };

	/* Without a number for each group, the help would list the groups in reverse. */
	for (int i = 0; i < MAX_GROUPS && groups[i].argp; i++) {
		ordered[i] = groups[i];
		ordered[i].group = i + 1;
	}

	*options = (struct options){
		.groups = groups,
		.session.collector = { .max_vcpus = DEFAULT_MAX_VCPUS,
				       .max_vms = DEFAULT_MAX_VMS,
				       .slower_than_ns = NS_PER_MS,
				       .trace_rate = DEFAULT_TRACE_RATE,
				       .sample_rate = DEFAULT_SAMPLE_RATE },
		.view = { &options->session.filter, .order = DEFAULT_ORDER, .top = SIZE_MAX },
		.tune.state_dir = DEFAULT_STATE_DIR,
	};
	argp_err_exit_status = STATUS_USAGE;
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, options);
	options->view.by = options->view.by ?: BY_VM | BY_REASON;
	options->sink.is_private = options->view.by & BY_RIP;
	check_output(options);
	if (options->symbols_path)
		load_symbols(options);
}

void options_free(struct options *options)
{
	filter_free(&options->session.filter);
	filter_free(&options->culprits);
	symbols_free(&options->view.guest_code.symbols);
	vec_free(options->tune.arguments);
}
