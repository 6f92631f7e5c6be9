/* A snapshot, filtered and summed by some of its dimensions. */
#pragma once

#include "model/filter.h"
#include "model/reasons.h"

enum dimension {
	BY_VM = 1,
	BY_VCPU = 2,
	BY_REASON = 4,
};

#define ANY UINT64_MAX

/* A VM, vCPU or reason, or a combination. Each member may be ANY. */
struct place {
	uint64_t serial, vcpu, key;
};

#define WHOLE_HOST ((struct place){ ANY, ANY, ANY })

struct group {
	struct place place;
	const struct vm *vm; /* NULL unless it lies within one VM */
	bool name_is_shared; /* with another VM */
	struct reason reason;
	/* Of the vCPUs that the group covers, whatever the reason. */
	uint64_t vcpus, guest_ns, cpu_ns, wall_ns;
	struct tally tally;
};

struct stuck_vcpu {
	const struct vm *vm;
	const struct vcpu *vcpu;
};

/* Points into its snapshot. */
struct report {
	const struct snapshot *snapshot;
	unsigned by;
	struct group total;
	VEC(struct group) groups;
	VEC(struct stuck_vcpu) unfinished; /* oldest first */
};

void report_build(struct report *report, const struct snapshot *snapshot,
		  const struct filter *filter, struct place within, unsigned by);
void report_free(struct report *report);

bool same_place(struct place a, struct place b);

/* The part that took the most time: "guest" or one of part_names. NULL if none took any. */
const char *group_mostly(const struct group *group);
