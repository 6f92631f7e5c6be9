/* Which way each reason's exits took to their handler, from the kernel's code and the probes. */
#pragma once

#include "arch/x86/dispatch/what_if.h"
#include "model/report.h"

enum source {
	SOURCE_NONE, /* the figure is unknown */
	SOURCE_COUNTED,
	SOURCE_DECODED,
	SOURCE_INFERRED,
	SOURCE_PARTIAL, /* counted, but some may have been missed */
};

extern const char *const source_names[];

enum dispatch_figure {
	FIGURE_EXITS,
	FIGURE_FAST_PATH,
	FIGURE_DIRECT,
	FIGURE_TABLE,
	FIGURE_OTHER,
	FIGURE_THUNK_HITS,
	FIGURE_HANDLER_CALLS,
	FIGURE_HANDLER_NS,
	FIGURE_WALKS,
	FIGURE_ALL_THUNK_HITS,
	FIGURES,
};

struct figure {
	uint64_t value;
	enum source source;
};

struct dispatch_row {
	struct figure figures[FIGURES];
	const char *handler; /* "" if the reason has none, NULL if that is unknown */
};

/* The group must be of one reason. */
struct dispatch_row dispatch_of(const struct snapshot *snapshot, const struct group *group);

#define DISPATCH_IS_FOR_X86                                                                        \
	"dispatch is for x86, whose KVM has a fast path, a table of handlers and indirect thunks"

static inline bool has_dispatch(enum isa_id isa)
{
	return isa_of(isa)->arch == ARCH_X86 || !isa_is_known(isa);
}

/* Returns 0 if the probes have missed exits, as they do after a reload of the vendor module. */
unsigned working_probes(const struct snapshot *snapshot);

/* The same without the CR probe, if the probes on thunks in its handler would be most of its time.
 */
unsigned true_probes(const struct snapshot *snapshot);

/* Whether every thunk site of KVM's modules was watched, and not only the dispatch branch. */
bool counts_all_thunks(const struct snapshot *snapshot);

/* The kind of branch that was decoded, or else the kind that the Spectre v2 status suggests. */
enum branch_kind branch_of(const struct dispatch_facts *facts);
enum tristate thunks_are_active(const struct dispatch_facts *facts);

const char *cr_handler(enum isa_id isa);

/* The MSR accesses that the FB_CLEAR toggle makes for a VM's exits, or UNKNOWN. */
uint64_t fb_clear_msr_accesses(const struct vm *vm);

struct ladder_study {
	struct what_if what_if;
	uint64_t busy_ns; /* the vCPUs' time in the guest and in KVM, or UNKNOWN */
	bool is_known;
};

/* Studies all the exits of the VMs and vCPUs that the filter takes, whatever their reason. */
void study_ladder(struct ladder_study *study, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within);
