/* The rows of collect/hooks.c that only arm64 has. */
#pragma once

#define ARCH_HOOK_COUNT 1
/* clang-format off */
#define ARCH_HOOKS \
	{ "hook vgic_queue_irq_unlock", PROGRAM(interrupt), FUNCTION, OPTIONAL, "vgic_queue_irq_unlock", \
	  "sees what ends a halt", WITH_HALT_ENDS }
/* clang-format on */
