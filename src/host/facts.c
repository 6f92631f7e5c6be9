#include "host/facts.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/files.h"
#include "model/parse.h"

#define FIRST_CPU_BYTES 8192

static void read_cpu(struct host_facts *facts)
{
	char *info = read_file("/proc/cpuinfo", FIRST_CPU_BYTES, NULL), *rest = info;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		sscanf(line, "model name : %64[^\n]", facts->cpu_model);
		if (strncmp(line, "flags", strlen("flags")) != 0)
			continue;
		for (const char *flag; (flag = strsep(&line, " "));)
			if (!strcmp(flag, "vmx") || !strcmp(flag, "svm"))
				facts->isa = *flag == 'v' ? ISA_VMX : ISA_SVM;
	}
	free(info);
}

void host_read_facts(struct host_facts *facts)
{
	struct utsname system;

	*facts = (struct host_facts){ .cpus = sysconf(_SC_NPROCESSORS_ONLN) };
	uname(&system);
	snprintf(facts->name, sizeof(facts->name), "%s", system.nodename);
	snprintf(facts->kernel, sizeof(facts->kernel), "%s", system.release);
	facts->in_pid_namespace = own_namespace("pid") != FIRST_PID_NAMESPACE;
	read_cpu(facts);
}

bool host_has_ftrace(void)
{
	char *setting = read_file("/proc/sys/kernel/ftrace_enabled", 8, NULL);
	bool enabled = setting && *setting != '0';

	free(setting);
	return enabled;
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}
