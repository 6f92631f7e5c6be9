#include "cli/options.h"

#include <string.h>

#include "cli/cli.h"
#include "host/facts.h"
#include "model/parse.h"
#include "view/text.h"

#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_LIMIT 65536
#define SEPARATORS ",;"
#define BLANKS " \t\r\n"

enum key {
	OPTION_COUNTS_ONLY = 256,
	OPTION_MAX_VCPUS,
	OPTION_MAX_VMS,
	OPTION_VM,
	OPTION_VCPU,
	OPTION_REASON,
	OPTION_SORT,
	OPTION_BY,
	OPTION_TOP,
	OPTION_FORMAT,
};

__attribute__((noreturn)) static void refuse(struct argp_state *state, const char *option,
					     const char *text, const char *problem)
{
	char *safe = text_for_terminal(text);

	argp_error(state, "%s '%s': %s", option, safe, problem);
	exit(STATUS_USAGE);
}

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

static uint64_t duration(struct argp_state *state, const char *option, const char *text)
{
	uint64_t ns;
	const char *problem = parse_duration(text, &ns);

	if (problem || ns < MIN_INTERVAL_NS)
		refuse(state, option, text, problem ?: "it must be at least 10ms");
	return ns;
}

static uint64_t number(struct argp_state *state, const char *option, const char *text,
		       uint64_t least, uint64_t most)
{
	char range[64];
	uint64_t value;
	const char *problem = parse_number(text, &value);

	snprintf(range, sizeof(range), "it must be from %lu to %lu", least, most);
	if (problem || value < least || value > most)
		refuse(state, option, text, problem ?: range);
	return value;
}

/* Calls take() on each item of a list, which it cuts up in place. */
static void each_item(struct argp_state *state, const char *option, char *list,
		      const char *separators,
		      void (*take)(struct argp_state *, const char *option, char *item))
{
	bool any = false;

	for (char *item; (item = strsep(&list, separators));)
		if (*(item = trim(item))) {
			take(state, option, item);
			any = true;
		}
	if (!any)
		refuse(state, option, "", "the list is empty");
}

static size_t choice(struct argp_state *state, const char *option, const char *text,
		     const char *const *names, const char *problem)
{
	for (size_t i = 0; names[i]; i++)
		if (!strcasecmp(names[i], text))
			return i;
	refuse(state, option, text, problem);
}

static error_t parse_watch(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'd')
		options->duration_ns = duration(state, "--duration", text);
	else if (key == 'i')
		options->interval_ns = duration(state, "--interval", text);
	else if (key == OPTION_COUNTS_ONLY)
		options->collector.counts_only = true;
	else if (key == OPTION_MAX_VCPUS)
		options->collector.max_vcpus = number(state, "--max-vcpus", text, 1, MAX_LIMIT);
	else if (key == OPTION_MAX_VMS)
		options->collector.max_vms = number(state, "--max-vms", text, 1, MAX_LIMIT);
	else if (key == ARGP_KEY_ARG && state->quoted)
		options->command = state->argv + state->next - 1, state->next = state->argc;
	else if (key == ARGP_KEY_ARG)
		refuse(state, "unexpected argument", text, "a command to run goes after --");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp watch_options = {
	.options =
		(const struct argp_option[]){
			{ "duration", 'd', "TIME", 0, "Stop after this long: 5, 0.5, 500ms, 2m",
			  0 },
			{ "interval", 'i', "TIME", 0, "Report this often", 0 },
			{ "counts-only", OPTION_COUNTS_ONLY, 0, 0,
			  "Count exits without timing them, at less than half the cost", 0 },
			{ "max-vcpus", OPTION_MAX_VCPUS, "N", 0,
			  "Watch up to N live vCPUs (default 4096)", 0 },
			{ "max-vms", OPTION_MAX_VMS, "N", 0,
			  "Watch up to N VM processes (default 1024)", 0 },
			{ 0 },
		},
	.parser = parse_watch,
};

static void take_vcpus(struct argp_state *state, const char *option, char *item)
{
	struct options *options = state->input;
	char *dash = strchr(item + 1, '-');

	if (dash)
		*dash = '\0';

	uint64_t first = number(state, option, item, 0, MAX_LIMIT);
	uint64_t last = dash ? number(state, option, dash + 1, first, MAX_LIMIT) : first;

	for (uint64_t id = first; id <= last; id++)
		vec_get(options->filter.vcpus, id);
}

static void take_reason(struct argp_state *state, const char *option, char *item)
{
	struct options *options = state->input;
	bool on_intel = reason_exists(ISA_VMX, item), on_amd = reason_exists(ISA_SVM, item);
	struct host_facts host;

	if (!on_intel && !on_amd)
		refuse(state, option, item,
		       "no reason or class has that name; 'kvmlens reasons' lists them");
	host_read_facts(&host);
	if (host.isa && !reason_exists(host.isa, item))
		refuse(state, option, item,
		       "that is the other vendor's name; 'kvmlens reasons' lists this host's");
	*vec_push(options->filter.reasons) = item;
}

static error_t parse_filter(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_VM && !*text)
		refuse(state, "--vm", text, "expected a name, pid or UUID");
	else if (key == OPTION_VM)
		*vec_push(options->filter.vms) = text;
	else if (key == OPTION_VCPU)
		each_item(state, "--vcpu", text, SEPARATORS BLANKS, take_vcpus);
	else if (key == OPTION_REASON)
		each_item(state, "--reason", text, SEPARATORS, take_reason);
	else if (key != OPTION_SORT)
		return ARGP_ERR_UNKNOWN;
	else if (!order_parse(trim(text), &options->order))
		refuse(state, "--sort", text, "expected " SORT_KEYS);
	return 0;
}

const struct argp filter_options = {
	.options =
		(const struct argp_option[]){
			{ "vm", OPTION_VM, "NAME|PID|UUID", 0, "Only this VM; may be repeated", 0 },
			{ "vcpu", OPTION_VCPU, "LIST", 0, "Only these vCPUs: 0,2,4-7", 0 },
			{ "reason", OPTION_REASON, "LIST", 0,
			  "Only these reasons, by name, class or code", 0 },
			{ "sort", OPTION_SORT, "KEY", 0, "Order by " SORT_KEYS "; -KEY reverses it",
			  0 },
			{ 0 },
		},
	.parser = parse_filter,
};

static void take_dimension(struct argp_state *state, const char *option, char *item)
{
	static const char *const names[] = { "vm", "vcpu", "reason", NULL };
	struct options *options = state->input;

	options->by |= 1U << choice(state, option, item, names, "expected vm, vcpu or reason");
}

static error_t parse_report(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_BY)
		each_item(state, "--by", text, SEPARATORS BLANKS, take_dimension);
	else if (key == OPTION_TOP)
		options->top = number(state, "--top", text, 1, UINT32_MAX);
	else
		return ARGP_ERR_UNKNOWN;
	options->shapes_report = true;
	return 0;
}

const struct argp report_options = {
	.options =
		(const struct argp_option[]){
			{ "by", OPTION_BY, "LIST", 0,
			  "A row for each vm, vcpu, reason (default vm,reason)", 0 },
			{ "top", OPTION_TOP, "N", 0, "Only the first N rows", 0 },
			{ 0 },
		},
	.parser = parse_report,
};

static error_t parse_output(int key, char *text, struct argp_state *state)
{
	static const char *const formats[] = { "table", "json", "csv", NULL };
	struct options *options = state->input;

	if (key == OPTION_FORMAT)
		options->format = choice(state, "--format", trim(text), formats,
					 "expected table, json or csv");
	else if (key == 'o')
		options->output = strcmp(text, "-") != 0 ? text : NULL;
	else
		return ARGP_ERR_UNKNOWN;
	options->shapes_report = true;
	return 0;
}

const struct argp output_options = {
	.options =
		(const struct argp_option[]){
			{ "format", OPTION_FORMAT, "FORMAT", 0, "table (default), json or csv", 0 },
			{ "output", 'o', "FILE", 0, "Write to FILE", 0 },
			{ 0 },
		},
	.parser = parse_output,
};

static error_t parse_common(int key, char *text, struct argp_state *state)
{
	struct options *options = state->input;

	(void)text;
	if (key == 'v')
		options->collector.verbose = true;
	else if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	else if (key == ARGP_KEY_INIT)
		for (int i = 0; options->groups[i].argp; i++)
			state->child_inputs[i] = options;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

void options_parse(struct options *options, const struct argp_child *groups, const char *usage,
		   const char *doc, int argc, char **argv)
{
	static const struct argp_option common[] = {
		{ "verbose", 'v', 0, 0, "Show libbpf's messages", -1 },
		{ 0, 'h', 0, OPTION_HIDDEN, 0, -1 },
		{ 0 },
	};
	const struct argp parser = { .options = common,
				     .parser = parse_common,
				     .args_doc = usage,
				     .doc = doc,
				     .children = groups };

	*options = (struct options){
		.collector = { .max_vcpus = DEFAULT_MAX_VCPUS, .max_vms = DEFAULT_MAX_VMS },
		.order = DEFAULT_ORDER,
		.top = SIZE_MAX,
		.groups = groups,
	};
	argp_err_exit_status = STATUS_USAGE;
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, options);
	if (!options->by)
		options->by = BY_VM | BY_REASON;
}
