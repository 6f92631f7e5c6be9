/* Faults that the self-test must notice: one exit in 100 is missed, and a halt is taken for a wait.
 */
#pragma once

#include "arch_state.h"

#define exiting_vcpu(arguments, can_cast)                                                          \
	(bpf_get_prandom_u32() % 100 ? exiting_vcpu(arguments, can_cast) : NULL)
#define off_cpu_state(vcpu, task_state, reach) STATE_PREEMPTED
