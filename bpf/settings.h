/* User space sets these. The verifier removes the code that a constant turns off. */
#pragma once

#include "kernel.h"

const volatile __u32 isa = 0;
const volatile bool timed = false;
const volatile __u32 pid_namespace = 0;
/* False where a ring buffer's lock can sleep, as the hooks run with interrupts off. */
const volatile bool may_ring = false;

const volatile bool defers_exits = false; /* the programs for causes are loaded */
const volatile bool with_rips = false;
const volatile bool with_culprits = false;

const volatile bool tracing = false;
const volatile __u64 slower_than_ns = 0;
const volatile __u32 traced_part = 0; /* or PARTS, for the stall */
const volatile __u64 trace_gap_ns = 0, trace_burst_ns = 0;
const volatile bool untraced[256] = { false }; /* by the low byte of the exit code */

/* No vCPU is adopted until every hook is attached. */
bool watching = false;

/* The hook in exit_mm() is attached, and ftrace is on. */
bool ends_in_exit_mm = false;

/* No time is wanted, or the clock is too slow to read at each exit. New vCPUs copy this. */
bool skips_clock = false;

__u32 deferring = 0; /* enum deferring */
bool probing = false;
__u64 explains_since = 0; /* when the hooks for culprits were attached, or 0 */
bool sees_all_faults = false, sees_all_switches = false; /* no such hook was refused */

/* Set by the hooks: a table of causes or culprits is running out of rows. */
bool wants_reading = false;
