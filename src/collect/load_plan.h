/* Decides which hooks this kernel can take, before libbpf is asked to load any. */
#pragma once

#include "collect/arch/arch.h"
#include "collect/hooks.h"
#include "collect/options.h"
#include "collect/stat_layout.h"

#define ALL_OF_CULPRITS (WITH_CULPRITS | WITH_FAULT_KINDS | WITH_HALT_ENDS)
/* These need the statistics, the memory or the doorbells that kvm_stats.c reads. */
#define SAMPLED_FEATURES (WITH_KVM_STATS | WITH_CULPRITS | WITH_CAUSES)

struct load_plan {
	enum isa_id isa;
	unsigned features; /* all that may be asked for */
	unsigned lacking;  /* the features with a hook that this kernel cannot take */
	bool timed, may_ring, can_cast;
	bool has_slow_clock; /* and so no times */
	bool present[HOOKS];
	struct arch_layout arch;
	struct stat_layout stats;
};

/* Notes each hook in the checkup, and adds to the host's facts. False if nothing can be counted. */
bool load_plan_make(struct load_plan *plan, const struct kernel_types *types,
		    const struct collector_options *options, struct host_facts *host,
		    struct checkup *checkup);

/* Statistics and stacks are read apart from the exits, so they need no programs for causes. */
static inline bool load_plan_defers_exits(const struct load_plan *plan)
{
	return plan->features & ~(WITH_KVM_STATS | WITH_STACKS);
}

static inline bool load_plan_has_cause_tables(const struct load_plan *plan)
{
	return load_plan_defers_exits(plan) && !(plan->features & WITH_TRACE);
}

/* Whether the hooks on functions run now. They attach even while they are switched off. */
bool load_plan_hooks_functions(const struct load_plan *plan);
bool load_plan_uses(const struct load_plan *plan, size_t hook);
