#include "host/facts.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/parameters.h"
#include "model/isa.h"
#include "util/files.h"
#include "util/parse.h"

#define FIRST_CPU_BYTES 8192

const char *host_cpuinfo(void)
{
	static char *text;

	if (!text)
		text = read_file("/proc/cpuinfo", FIRST_CPU_BYTES, NULL);
	return text ?: "";
}

const char *cpuinfo_value(const char *cpuinfo, const char *field)
{
	for (const char *line = cpuinfo; (line = strchr(line, '\n'));)
		if (!strncmp(++line, field, strlen(field)))
			return line + strlen(field) + strspn(line + strlen(field), "\t: ");
	return "";
}

enum isa_id cpuinfo_isa(const char *cpuinfo)
{
	for (const struct isa *const *isa = known_isas; *isa; isa++)
		if (has_word(cpuinfo, (*isa)->cpu_flag))
			return (*isa)->id;
	return ISA_NONE;
}

void host_read_facts(struct host_facts *facts)
{
	struct utsname system;

	*facts = (struct host_facts){ .cpus = sysconf(_SC_NPROCESSORS_ONLN) };
	uname(&system);
	snprintf(facts->name, sizeof(facts->name), "%s", system.nodename);
	snprintf(facts->kernel, sizeof(facts->kernel), "%s", system.release);
	facts->in_pid_namespace = own_namespace("pid") != FIRST_PID_NAMESPACE;
	facts->isa = cpuinfo_isa(host_cpuinfo());
	sscanf(cpuinfo_value(host_cpuinfo(), "model name"), "%64[^\n]", facts->cpu_model);
	if (isa_of(facts->isa)->name_cpu)
		isa_of(facts->isa)
			->name_cpu(facts->cpu_model, sizeof(facts->cpu_model), host_cpuinfo());
}

void host_read_dispatch_facts(enum isa_id isa, struct dispatch_facts *facts)
{
	char *line = read_file("/sys/devices/system/cpu/vulnerabilities/spectre_v2",
			       sizeof(facts->mitigation) - 1, NULL);

	if (line)
		snprintf(facts->mitigation, sizeof(facts->mitigation), "%.*s",
			 (int)strcspn(line, "\n"), line);
	free(line);
	facts->has_fast_path = parameter_switch(isa_of(isa)->parameters.nrips) != TRISTATE_NO;
}

const char *host_slow_clocksource(void)
{
	static const char *const slow[] = { "hpet", "acpi_pm", "pit", "jiffies",
					    "refined-jiffies" };
	char *line = read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource",
			       64, NULL);
	char *rest = line;
	const char *name = strsep(&rest, "\n"), *found = NULL;

	for (size_t i = 0; name && i < COUNT_OF(slow); i++)
		if (!strcmp(name, slow[i]))
			found = slow[i];
	free(line);
	return found;
}

bool host_has_ftrace(void)
{
	return read_switch("/proc/sys/kernel/ftrace_enabled") == TRISTATE_YES;
}

static bool is_locked_down(void)
{
	char *modes = read_file("/sys/kernel/security/lockdown", 128, NULL);
	bool is_locked = modes && !strstr(modes, "[none]");

	free(modes);
	return is_locked;
}

/* Under lockdown nobody can open the debugfs switch to turn it off, and each try is logged. */
bool host_runs_kprobes(void)
{
	return read_switch("/proc/sys/kernel/ftrace_enabled") != TRISTATE_NO &&
	       (is_locked_down() ||
		read_switch("/sys/kernel/debug/kprobes/enabled") != TRISTATE_NO);
}

bool host_ignores_msrs(void)
{
	return parameter_switch("kvm.ignore_msrs") == TRISTATE_YES;
}

bool host_has_module(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", name);
	return file_exists(path);
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}
