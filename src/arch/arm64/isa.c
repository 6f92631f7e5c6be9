/* arm64's exits. The names are the kernel's, where it has one. */
#include "arch/arm64/isa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct reason_entry reasons[] = {
	{ 0x0, CLASS_EXCEPTION, "UNKNOWN",
	  "The guest ran an instruction that traps with no class of its own." },
	{ ARM64_WFX, CLASS_HALT, "WFx", "The guest ran WFI or WFIT, to wait for an interrupt." },
	{ 0x3, CLASS_MSR, "CP15_32", "A 32-bit guest accessed a register of coprocessor 15." },
	{ 0x4, CLASS_MSR, "CP15_64",
	  "A 32-bit guest accessed a 64-bit register of coprocessor 15." },
	{ 0x5, CLASS_DEBUG, "CP14_MR", "A 32-bit guest accessed a debug register." },
	{ 0x6, CLASS_DEBUG, "CP14_LS", "A 32-bit guest loaded or stored a debug register." },
	{ 0x7, CLASS_INSTRUCTION, "FP_ASIMD",
	  "The guest used floating point where KVM cannot give it any." },
	{ 0x8, CLASS_MSR, "CP10_ID",
	  "A 32-bit guest read an ID register of its floating point unit." },
	{ 0x9, CLASS_INSTRUCTION, "PAC",
	  "The guest used pointer authentication, which it was not given." },
	{ 0xc, CLASS_DEBUG, "CP14_64", "A 32-bit guest accessed a 64-bit debug register." },
	{ ARM64_HVC32, CLASS_HYPERCALL, "HVC32", "A 32-bit guest called the hypervisor." },
	{ ARM64_SMC32, CLASS_HYPERCALL, "SMC32",
	  "A 32-bit guest called the firmware, which KVM stands in for." },
	{ 0x15, CLASS_VIRTUALIZATION, "SVC64",
	  "A nested guest made a system call that its hypervisor traps." },
	{ ARM64_HVC64, CLASS_HYPERCALL, "HVC64", "The guest called the hypervisor, as for PSCI." },
	{ ARM64_SMC64, CLASS_HYPERCALL, "SMC64",
	  "The guest called the firmware, which KVM stands in for." },
	{ ARM64_SYS64, CLASS_MSR, "SYS64",
	  "The guest accessed a system register, sent an SGI, or flushed a cache by set and way." },
	{ 0x19, CLASS_INSTRUCTION, "SVE", "The guest used SVE, which it was not given." },
	{ 0x1a, CLASS_VIRTUALIZATION, "ERET",
	  "A hypervisor in the guest returned from an exception." },
	{ 0x1d, CLASS_INSTRUCTION, "SME", "The guest used SME, which it was not given." },
	{ ARM64_IABT_LOW, CLASS_MEMORY, "IABT_LOW",
	  "A stage-2 fault: the guest ran code from a page that is not mapped for that." },
	{ ARM64_DABT_LOW, CLASS_MEMORY, "DABT_LOW",
	  "A stage-2 fault on data: MMIO, or RAM that is not mapped for that access." },
	{ 0x30, CLASS_DEBUG, "BREAKPT_LOW",
	  "The guest hit a breakpoint that its VMM's debugger set." },
	{ 0x32, CLASS_DEBUG, "SOFTSTP_LOW", "The guest made one step for its VMM's debugger." },
	{ 0x34, CLASS_DEBUG, "WATCHPT_LOW",
	  "The guest hit a watchpoint that its VMM's debugger set." },
	{ 0x38, CLASS_DEBUG, "BKPT32", "A 32-bit guest ran BKPT under its VMM's debugger." },
	{ 0x3c, CLASS_DEBUG, "BRK64", "The guest ran BRK under its VMM's debugger." },
	{ ARM64_IRQ, CLASS_INTERRUPT, "IRQ",
	  "An interrupt came: the host's, the guest's timer, or a kick from another CPU." },
	{ 0x41, CLASS_FAILURE, "SERROR", "The guest caused an asynchronous abort." },
	{ 0x43, CLASS_FAILURE, "ILLEGAL", "The entry failed: the CPU refused the guest's state." },
	{ ARM64_HYP_GONE, CLASS_FAILURE, "HYP_GONE",
	  "The entry failed, because the host is rebooting." },
	{ ARM64_WFE, CLASS_PAUSE, "WFE",
	  "The guest ran WFE or WFET, as it does on a lock. The kernel files this under WFx, and traps it only on a CPU that others want." },
	{ 0 },
};

static unsigned long field_of(const char *cpuinfo, const char *field)
{
	const char *line = strstr(cpuinfo, field), *colon = line ? strchr(line, ':') : NULL;

	return colon ? strtoul(colon + 1, NULL, 0) : 0;
}

static void name_cpu(char *model, size_t size, const char *cpuinfo)
{
	static const struct name_row servers[] = {
		NAME(0x41d08, "Cortex-A72"),
		NAME(0x41d0c, "Neoverse N1"),
		NAME(0x41d40, "Neoverse V1"),
		NAME(0x41d49, "Neoverse N2"),
		NAME(0x41d4f, "Neoverse V2"),
		NAME(0x41d84, "Neoverse V3"),
		NAME(0x41d8e, "Neoverse N3"),
		NAME_RANGE(0xc0ac3, 0xc0ac4, "AmpereOne"),
		NAMES_END,
	};
	unsigned long maker = field_of(cpuinfo, "CPU implementer"),
		      part = field_of(cpuinfo, "CPU part");

	*model = '\0';
	if (!name_append(servers, maker << 12 | part, model, size))
		snprintf(model, size, "implementer %#lx, part %#lx", maker, part);
}

const struct isa arm64_isa = {
	.id = ISA_ARM64,
	.arch = ARCH_ARM64,
	.vendor = "arm64",
	.vendor_title = "arm64",
	.module = "kvm",
	.tdp_name = "stage 2",
	.reasons = reasons,
	.code_format = "0x%02x",
	.cause_kind = arm64_cause_kind,
	.name_cause = arm64_name_cause,
	.cpu_flag = "asimd",
	.name_cpu = name_cpu,
	.needed_member = "arch.mp_state",
	.first_kernel = "6.1",
	.if_no_kvm =
		"Look for 'kvm' in dmesg: the firmware must start the kernel at EL2, and kvm-arm.mode must not be none. If this is a VM, run kvmlens on its host.",
	.vcpu_type = "kvm_vcpu",
};
