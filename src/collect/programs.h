/* Loads the BPF programs that this kernel can take, and attaches them. */
#pragma once

#include "cause_table.h"
#include "collect/load_plan.h"

struct programs {
	struct kvmlens_bpf *bpf;
	struct load_plan plan;
	struct bpf_link *links[HOOKS];
	struct bpf_link *discover, *sample; /* NULL where the kernel has no such iterator */
};

/* Notes each hook in the checkup. Counts without timing if that is all that the kernel allows. */
bool programs_start(struct programs *programs, const struct collector_options *options,
		    struct host_facts *host, struct checkup *checkup);
void programs_stop(struct programs *programs);

/* Leaves only the hooks of these features attached. Returns the features with a refused hook. */
unsigned programs_switch(struct programs *programs, unsigned features, struct checkup *checkup);

/* How often the kernel has skipped a hook. */
uint64_t programs_misses(const struct programs *programs);
/* The same for the probes on thunks, which cost no exit. */
uint64_t programs_missed_thunks(const struct programs *programs);
/* How many of those skipped hooks the next entry counts too, as LOST_MISSED_HOOK. */
uint64_t programs_missed_returns(const struct programs *programs);
