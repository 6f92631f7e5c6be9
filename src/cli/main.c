#include <bpf/libbpf.h>
#include <locale.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/commands.h"

static const struct command all[] = {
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
	{ 0 },
};

static const struct commands commands = {
	"kvmlens", "Show which VMs exit to KVM, why, where the time goes, and what to change.",
	"'kvmlens COMMAND --help' lists a command's options; --version names the release.\n"
	"Exit status: 0 fine, 1 failed, 2 wrong usage, 3 this host cannot be profiled.\n\n"
	"Examples:\n"
	"  kvmlens\n"
	"  kvmlens advise\n"
	"  kvmlens stat -d 5 --by vm,cause\n"
	"  kvmlens record -o incident.kvl -d 60",
	all
};

static bool is_one_of(const char *word, const char *a, const char *b, const char *c)
{
	return !strcmp(word, a) || !strcmp(word, b) || !strcmp(word, c);
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	/* Characters only: numbers look the same in every locale. */
	setlocale(LC_CTYPE, "");
	if (is_one_of(first, "--version", "-V", "version")) {
		printf("kvmlens %s (libbpf %s)\n", KVMLENS_VERSION, libbpf_version_string());
		return STATUS_OK;
	}
	return commands_run(&commands, argc, argv);
}
