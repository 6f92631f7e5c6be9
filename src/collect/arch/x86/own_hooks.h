/* The rows of collect/hooks.c that only x86 has. */
#pragma once

#include "collect/arch/arch.h"

/* Says so where the guest's RIP needs no perf event. */
const char *if_rip_is_at_hand(const struct kernel_types *types, const struct arch_layout *arch);

#define ARCH_HOOK_COUNT 5
/* clang-format off */
#define ARCH_HOOKS \
	{ "hook kvm_fast_mmio", PROGRAM(fast_mmio), TRACEPOINT, OPTIONAL, "kvm_fast_mmio", \
	  "sees the address of a virtio kick", .feature = WITH_CAUSES }, \
	{ "hook kvm_get_msr_common", PROGRAM(msr_read), FUNCTION, OPTIONAL, "kvm_get_msr_common", \
	  "tells an ignored MSR read from one that worked", .feature = WITH_MSR_RESULTS }, \
	{ "hook kvm_set_msr_common", PROGRAM(msr_write), FUNCTION, OPTIONAL, "kvm_set_msr_common", \
	  "tells an ignored MSR write from one that worked", .feature = WITH_MSR_RESULTS }, \
	{ "guest RIP", PROGRAM(rip), PERF_EVENT, OPTIONAL, "kvm_exit", \
	  "reads the guest's RIP", WITH_RIPS, .is_spare = if_rip_is_at_hand }, \
	{ "hook __apic_accept_irq", PROGRAM(interrupt), FUNCTION, OPTIONAL, "__apic_accept_irq", \
	  "sees what ends a halt", WITH_HALT_ENDS }
/* clang-format on */
