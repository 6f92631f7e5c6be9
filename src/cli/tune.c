#include "cli/tune.h"

#include <err.h>
#include <string.h>

#include "cli/cli.h"
#include "view/text.h"

static const struct subcommand {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ "list", "Each parameter, with its value, kind and meaning (the default)",
	  tune_list_main },
	{ "set", "Change parameters, all together or not at all", tune_set_main },
	{ "apply", "Make the change that a finding of advise names", tune_apply_main },
	{ "try", "Measure what a change does, then go back", tune_try_main },
	{ "revert", "Restore the values from before a change", tune_revert_main },
	{ "history", "The changes made so far", tune_history_main },
};

static int print_help(void)
{
	puts("Usage: kvmlens tune [COMMAND] [OPTION...]\n"
	     "List, change, try out and restore KVM's module parameters.\n");
	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		printf("  %-10s%s\n", subcommands[i].name, subcommands[i].summary);
	puts("\nNothing is written without --yes. 'kvmlens tune COMMAND --help' lists its "
	     "options.");
	return STATUS_OK;
}

int tune_complain(const struct tune_problem *problem)
{
	char *safe = text_for_terminal(problem->text);

	warnx("%s", safe);
	free(safe);
	return problem->is_usage ? STATUS_USAGE : STATUS_FAILED;
}

static int run(const char *name, int argc, char **argv)
{
	static char title[32];
	struct tune_problem problem;

	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		if (!strcasecmp(subcommands[i].name, name)) {
			snprintf(title, sizeof(title), "kvmlens tune %s", subcommands[i].name);
			argv[0] = title;
			return subcommands[i].run(argc, argv);
		}
	problem_set(&problem, true, "tune has no command '%.80s'; 'kvmlens tune --help' lists them",
		    name);
	return tune_complain(&problem);
}

int tune_main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help"))
		return print_help();
	return *first == '-' ? run("list", argc, argv) : run(first, argc - 1, argv + 1);
}
