/* Has each CPU interrupt itself, so that the programs can take a vCPU's stack. */
#pragma once

#include "collect/programs.h"

struct profiler {
	VEC(struct bpf_link *) links;
};

/* Takes samples a second. Fills in how they are taken, or notes a failure and returns false. */
bool profiler_start(struct profiler *profiler, struct kvmlens_bpf *bpf, uint64_t wanted_rate,
		    struct stacks *stacks, struct checkup *checkup);
void profiler_stop(struct profiler *profiler);
