/* Loads the BPF programs that this kernel can take, and attaches them. */
#pragma once

#include "collect/collector.h"
#include "kvmlens.skel.h"

struct programs {
	struct kvmlens_bpf *bpf;
	bool timed;
	VEC(struct bpf_link *) links;
	struct bpf_link *discover, *sample; /* NULL where the kernel has no such iterator */
};

/* Notes each hook in the checkup. Counts without timing if that is all that the kernel allows. */
bool programs_start(struct programs *programs, const struct collector_options *options,
		    enum isa isa, struct checkup *checkup);
void programs_stop(struct programs *programs);

/* How often the kernel has skipped a hook. */
uint64_t programs_misses(const struct programs *programs);
