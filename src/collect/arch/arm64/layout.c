#include "arch/arm64/exit_codes.h"
#include "collect/arch/arch.h"

void arch_read_layout(struct arch_layout *layout, const struct kernel_types *types,
		      struct host_facts *host, const struct collector_options *options)
{
	(void)host, (void)options;
	layout->lacked_features = WITH_DISPATCH | ANY_PROBES | WITH_MSR_RESULTS;
	/* Before Linux 6.4, ftrace cannot call a BPF trampoline. */
	layout->hooks_by_kprobe = !kernel_function(types, "register_ftrace_direct").id;
}

void arch_configure(struct kvmlens_bpf *bpf, const struct arch_layout *layout, unsigned features)
{
	(void)bpf, (void)layout, (void)features;
}

const struct bpf_program *arch_thunk_program(const struct kvmlens_bpf *bpf, bool is_survey)
{
	(void)bpf, (void)is_survey;
	return NULL;
}

uint64_t arch_read_clock(void)
{
	return 0;
}

uint32_t arch_code_limit(void)
{
	return ARM64_WFE + 1;
}
