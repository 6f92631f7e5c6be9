#include "collect/arch/arch.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "arch/x86/exit_codes.h"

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
		      struct host_facts *host, unsigned features)
{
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

void arch_configure(struct kvmlens_bpf *bpf, const struct arch_layout *layout)
{
	bpf->rodata->regs_avail_offset = MAX(layout->regs_avail_offset, 0);
	bpf->rodata->qualification_bit = layout->qualification_bit;
	bpf->rodata->interruption_bit = layout->interruption_bit;
}

const char *if_rip_is_at_hand(const struct kernel_types *types, enum isa_id isa)
{
	(void)types;
	return isa == ISA_SVM ? "not needed on AMD" : NULL;
}

uint32_t arch_code_limit(void)
{
	return SVM_NPF + 0x100;
}
