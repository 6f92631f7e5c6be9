#include <bpf/libbpf.h>
#include <err.h>
#include <locale.h>
#include <string.h>

#include "cli/cli.h"
#include "view/text.h"

static const struct command {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "top", "The live screen (the default)", top_main },
	{ "stat", "One report, or one per interval, as a table, JSON or CSV", stat_main },
	{ "advise", "What to change, with the evidence, gain and risk", advise_main },
	{ "dispatch", "How exits reach their handlers, and which pay for a thunk", dispatch_main },
	{ "trace", "Single slow exits, as they happen", trace_main },
	{ "tune", "List, change, try out and restore KVM's parameters", tune_main },
	{ "record", "Keep each interval in a file, or the last day of them", record_main },
	{ "report", "What stat shows, from a recording; or one page of HTML", report_main },
	{ "diff", "What changed between two recordings, against their noise", diff_main },
	{ "export", "Metrics for Prometheus, over HTTP or in a text file", export_main },
	{ "doctor", "What works on this host, what does not, and how to fix it", doctor_main },
	{ "reasons", "Every exit reason, with its class and meaning", reasons_main },
};

static int print_help(void)
{
	puts("Usage: kvmlens [COMMAND] [OPTION...]\n"
	     "Show which VMs exit to KVM, why, and where the time goes.\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %-10s%s\n", commands[i].name, commands[i].summary);
	puts("\n'kvmlens COMMAND --help' lists a command's options; --version names the release.\n"
	     "Exit status: 0 fine, 1 failed, 2 wrong usage, 3 this host cannot be profiled.");
	return STATUS_OK;
}

/* argp puts argv[0] before its messages. */
static int run(const char *name, int argc, char **argv)
{
	char title[32];

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!strcasecmp(commands[i].name, name)) {
			snprintf(title, sizeof(title), "kvmlens %s", commands[i].name);
			argv[0] = title;
			return commands[i].run(argc, argv);
		}

	char *safe = text_for_terminal(name);

	warnx("there is no command '%s'; 'kvmlens --help' lists them", safe);
	free(safe);
	return STATUS_USAGE;
}

static bool is_one_of(const char *word, const char *a, const char *b, const char *c)
{
	return !strcmp(word, a) || !strcmp(word, b) || !strcmp(word, c);
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	/* Characters only: numbers look the same in every locale. */
	setlocale(LC_CTYPE, "");
	if (argc > 2 && !strcmp(first, "help"))
		return run(argv[2], 2, (char *[]){ NULL, "--help", NULL });
	if (is_one_of(first, "--help", "-h", "help"))
		return print_help();
	if (is_one_of(first, "--version", "-V", "version")) {
		printf("kvmlens %s (libbpf %s)\n", KVMLENS_VERSION, libbpf_version_string());
		return STATUS_OK;
	}
	return *first == '-' ? run("top", argc, argv) : run(first, argc - 1, argv + 1);
}
