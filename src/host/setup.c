/* The host's settings that advice depends on. */
#include <stdio.h>
#include <string.h>

#include "host/facts.h"
#include "host/parameters.h"
#include "model/isa.h"
#include "util/files.h"
#include "util/parse.h"

void cpu_setup_of(struct host_setup *setup, const char *cpuinfo)
{
	enum isa_id isa = cpuinfo_isa(cpuinfo);

	/* The kernel sets bogomips to twice the TSC's rate. "cpu MHz" is only the current clock. */
	setup->cpu_mhz = strtoull(cpuinfo_value(cpuinfo, "bogomips"), NULL, 10) / 2;
	/* Advice may drop the mitigation only if the CPU is known not to have the bug. */
	setup->has_itlb_multihit = true;
	if (isa_of(isa)->find_cpu_features)
		isa_of(isa)->find_cpu_features(setup, cpuinfo);
}

void host_read_cpu_setup(struct host_setup *setup)
{
	cpu_setup_of(setup, host_cpuinfo());
}

enum tristate ksm_tristate_of(const char *run)
{
	if (!run || !*run)
		return TRISTATE_UNKNOWN;
	/* The value 2 stops KSM, and also splits the pages that it has merged. */
	return *run == '1' ? TRISTATE_YES : TRISTATE_NO;
}

void host_read_setup(enum isa_id id, struct host_setup *setup)
{
	const struct isa *isa = isa_of(id);
	char *ksm = read_file("/sys/kernel/mm/ksm/run", 16, NULL);

	if (parse_number(parameter_read("kvm.halt_poll_ns").text, &setup->halt_poll_ns))
		setup->halt_poll_ns = UNKNOWN;
	setup->ignore_msrs = parameter_switch("kvm.ignore_msrs");
	setup->report_ignored_msrs = parameter_switch("kvm.report_ignored_msrs");
	setup->nx_huge_pages = parameter_switch("kvm.nx_huge_pages");
	setup->tdp = parameter_switch(isa->parameters.tdp);
	setup->apicv = parameter_switch(isa->parameters.apicv);
	setup->preemption_timer = parameter_switch(isa->parameters.preemption_timer);
	setup->shadow_vmcs = parameter_switch(isa->parameters.shadow_vmcs);
	setup->nrips = parameter_switch(isa->parameters.nrips);
	setup->numa_balancing = read_switch("/proc/sys/kernel/numa_balancing");
	setup->split_lock_mitigate = read_switch("/proc/sys/kernel/split_lock_mitigate");
	setup->ksm = ksm_tristate_of(ksm);
	free(ksm);
}
