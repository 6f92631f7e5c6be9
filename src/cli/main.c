#include <bpf/libbpf.h>
#include <locale.h>

#include "cli/cli.h"
#include "util/suggestion.h"

static const struct command kvmlens = {
	.name = "kvmlens",
	.doc = "Show which VMs exit to KVM, why, where the time goes, and what to change.\v"
	       "'kvmlens COMMAND --help' lists a command's options; --version names the release.\n"
	       "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 this host cannot be profiled.\n\n"
	       "Examples:\n"
	       "  kvmlens\n"
	       "  kvmlens why\n"
	       "  kvmlens advise\n"
	       "  kvmlens stat -d 5 --by vm,cause\n"
	       "  kvmlens record -o incident.kvl -d 60",
	.subcommands =
		(const struct command *const[]){
			&top_command, &why_command, &stat_command, &advise_command,
			&dispatch_command, &profile_command, &counters_command, &trace_command,
			&tune_command, &record_command, &report_command, &diff_command,
			&export_command, &doctor_command, &reasons_command, NULL },
};

static bool is_one_of(const char *word, const char *a, const char *b)
{
	return !strcmp(word, a) || !strcmp(word, b);
}

static int list_subcommands(const struct command *command, const char *title)
{
	int length = (int)strcspn(command->doc, "\v");

	printf("Usage: %s [COMMAND] [OPTION...]\n%.*s\n\nCommands:\n", title, length, command->doc);
	for (const struct command *const *each = command->subcommands; *each; each++)
		printf("  %-10s%s\n", (*each)->name, (*each)->summary);
	printf("\n%s\n", command->doc + length + 1);
	return STATUS_OK;
}

static const struct command *find_subcommand(const struct command *command, const char *title,
					     const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct command *const *each = command->subcommands; *each; each++) {
		if (!strcasecmp((*each)->name, name))
			return *each;
		suggestion_offer(&suggestion, (*each)->name);
	}
	warn_safely("there is no command '%s'; %s'%s --help' lists them", name,
		    suggestion_question(&suggestion).text, title);
	return NULL;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct options options;

	options_parse(&options, command->groups, command->usage, command->doc, argc, argv);
	options.session.release = KVMLENS_VERSION;

	int status = command->run(&options);

	options_free(&options);
	return status;
}

int main(int argc, char **argv)
{
	const struct command *command = &kvmlens;
	char title[32] = "kvmlens";
	bool wants_help = false;

	/* Only characters follow the locale: numbers look the same everywhere. */
	setlocale(LC_CTYPE, "");
	if (argc > 1 && (is_one_of(argv[1], "--version", "-V") || !strcmp(argv[1], "version"))) {
		printf("kvmlens %s (libbpf %s)\n", KVMLENS_VERSION, libbpf_version_string());
		return STATUS_OK;
	}
	while (!command->run) {
		for (; argc > 1 && !strcmp(argv[1], "help"); argc--, argv++)
			wants_help = true;

		bool has_name = argc > 1 && *argv[1] != '-';

		if (!has_name && (wants_help || (argc > 1 && is_one_of(argv[1], "--help", "-h"))))
			return list_subcommands(command, title);
		if (!has_name)
			command = command->subcommands[0];
		else if ((command = find_subcommand(command, title, argv[1])))
			argc--, argv++;
		else
			return STATUS_USAGE;
		snprintf(title + strlen(title), sizeof(title) - strlen(title), " %s",
			 command->name);
	}
	/* The other words are dropped: one could take "--help" as its value, and the command would
	 * run. */
	if (wants_help)
		return run(command, 2, (char *[]){ title, "--help", NULL });
	argv[0] = title; /* argp puts it before each message */
	return run(command, argc, argv);
}
