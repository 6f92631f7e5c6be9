#include "collect/arch/arch.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "arch/x86/exit_codes.h"
#include "own_hooks.h"

#define INHIBIT_PREFIX "APICV_INHIBIT_REASON_"

static void find_vmx_fields(struct arch_layout *layout, const struct kernel_types *types)
{
	const char *names[64] = { 0 };

	layout->exit_code_offset = kernel_member_offset(types, "vcpu_vmx", "exit_reason");
	if (layout->exit_code_offset < 0)
		layout->exit_code_offset =
			kernel_member_offset(types, "vcpu_vmx", "vt.exit_reason");
	layout->regs_avail_offset = kernel_member_offset(types, "kvm_vcpu", "arch.regs_avail");
	kernel_enum_names(types, "kvm_reg", names, COUNT_OF(names));
	for (size_t bit = 0; layout->regs_avail_offset >= 0 && bit < COUNT_OF(names); bit++) {
		if (names[bit] && strstr(names[bit], "REG_EXIT_INFO_1"))
			layout->qualification_bit = 1ULL << bit;
		if (names[bit] && strstr(names[bit], "REG_EXIT_INFO_2"))
			layout->interruption_bit = 1ULL << bit;
	}
}

/* The kernel has renumbered these bits many times. */
static void name_inhibits(struct host_facts *host, const struct kernel_types *types)
{
	const char *names[INHIBITS] = { 0 };

	kernel_enum_names(types, "kvm_apicv_inhibit", names, INHIBITS);
	for (int bit = 0; bit < INHIBITS; bit++) {
		char *name = host->inhibit_names[bit];

		if (names[bit] && !strncmp(names[bit], INHIBIT_PREFIX, strlen(INHIBIT_PREFIX)))
			snprintf(name, WORD_SIZE, "%s", names[bit] + strlen(INHIBIT_PREFIX));
		for (; *name; name++)
			*name = (char)tolower(*name);
	}
}

void arch_read_layout(struct arch_layout *layout, const struct kernel_types *types,
		      struct host_facts *host, const struct collector_options *options)
{
	unsigned features = options->features | options->later_features;

	layout->rip_is_at_hand = host->isa == ISA_SVM;
	layout->samples_by_nmi = true;
	layout->exit_passes_reason_first = kernel_tracepoint_arity(types, "kvm_exit") == 3;
	layout->can_survey = features & WITH_THUNKS && !options->probes_all_sites &&
			     kernel_function(types, "register_fprobe_ips").id;
	/* Both came with Linux 6.7. */
	layout->counts_skipped_kprobes =
		features & WITH_THUNKS && kernel_function(types, "bpf_iter_task_new").id;
	layout->can_look_up =
		features & WITH_DISPATCH && kernel_function(types, "bpf_kallsyms_lookup_name").id;
	name_inhibits(host, types);
	/* KVM dropped the condition and this function together. */
	layout->deadline_needs_timer = kernel_function(types, "handle_fastpath_set_msr_irqoff").id;
	if (features && host->isa == ISA_VMX) {
		layout->exit_handler = "vmx_handle_exit";
		find_vmx_fields(layout, types);
	} else if (features && host->isa == ISA_SVM) {
		layout->exit_handler = vendor_has_function(types, "svm_handle_exit")
					       ? "svm_handle_exit"
					       : "handle_exit";
		layout->vmcb_offset = kernel_member_offset(types, "vcpu_svm", "vmcb");
		layout->exit_code_offset = kernel_member_offset(types, "vmcb", "control.exit_code");
	}
}

void arch_configure(struct kvmlens_bpf *bpf, const struct arch_layout *layout, unsigned features)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
			bpf_program__set_autoload(program, features & WITH_PROBES);
	bpf_program__set_autoload(bpf->progs.kvmlens_walk, features & ANY_PROBES);
	bpf_program__set_autoload(bpf->progs.kvmlens_peek, features & WITH_DISPATCH);
	bpf_program__set_autoload(bpf->progs.kvmlens_symbol, features && layout->can_look_up);
	bpf_program__set_autoload(bpf->progs.kvmlens_thunk, features & WITH_THUNKS);
	bpf_program__set_autoload(bpf->progs.kvmlens_function, features && layout->can_survey);
	bpf_program__set_autoload(bpf->progs.kvmlens_empty_call, features & WITH_HANDLERS);
	bpf_program__set_autoload(bpf->progs.kvmlens_empty_return, features & WITH_HANDLERS);
	bpf->rodata->exit_passes_reason_first = layout->exit_passes_reason_first;
	bpf->rodata->regs_avail_offset = MAX(layout->regs_avail_offset, 0);
	bpf->rodata->qualification_bit = layout->qualification_bit;
	bpf->rodata->interruption_bit = layout->interruption_bit;
}

const struct bpf_program *arch_thunk_program(const struct kvmlens_bpf *bpf, bool is_survey)
{
	return is_survey ? bpf->progs.kvmlens_function : bpf->progs.kvmlens_thunk;
}

uint64_t arch_read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

const char *if_rip_is_at_hand(const struct kernel_types *types, const struct arch_layout *arch)
{
	(void)types;
	return arch->rip_is_at_hand ? "not needed on AMD" : NULL;
}

uint32_t arch_code_limit(void)
{
	return SVM_NPF + 0x100;
}
