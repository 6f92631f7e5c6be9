/* Set by user space. The constants are fixed at load, so the verifier removes what they turn off.
 */
#pragma once

#include "kernel.h"

const volatile __u32 isa = 0;
const volatile bool timed = false;
const volatile bool exit_passes_reason_first = false;
const volatile __u32 pid_namespace = 0;

/* No vCPU gets a slot until every hook is attached. */
bool watching = false;
