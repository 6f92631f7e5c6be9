#pragma once

#include <time.h>

#include "model/checkup.h"
#include "model/snapshot.h"

void host_read_facts(struct host_facts *facts);

/* All but the routes, probes and costs. */
void host_read_dispatch_facts(enum isa isa, struct dispatch_facts *facts);

bool host_has_ftrace(void);
bool host_runs_kprobes(void);
bool host_ignores_msrs(void);

/* Loaded, and not built in. */
bool host_has_module(const char *name);

/* The checks that need no BPF. */
void host_check(const struct host_facts *facts, struct checkup *checkup);

/* CLOCK_MONOTONIC is the BPF programs' clock. */
uint64_t clock_ns(clockid_t clock);
