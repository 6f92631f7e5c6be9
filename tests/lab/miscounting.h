/* Makes the hooks miss one exit in 100, which the self-test must notice. */
#pragma once

#include "arch_state.h"

#define exiting_vcpu(arguments, can_cast)                                                          \
	(bpf_get_prandom_u32() % 100 ? exiting_vcpu(arguments, can_cast) : NULL)
