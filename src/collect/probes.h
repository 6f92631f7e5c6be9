/* Finds out how this kernel dispatches exits, and puts kprobes along the way. */
#pragma once

#include "collect/programs.h"
#include "symbols/files.h"

struct probes {
	struct dispatch_facts facts;
	bool decoded;
	unsigned features; /* the features whose probes were tried */
	VEC(struct bpf_link *) links;
	struct symbols symbols; /* all of the kernel's, while thunks or stacks are watched */
	struct thunk_probes *thunks;
	bool has_thunks_ready; /* every site that was seen to be in use has had its probe tried */
	size_t sites_to_go;
};

/* Decodes the kernel's code when that is first asked for. */
void probes_switch(struct probes *probes, const struct programs *programs, unsigned features,
		   struct checkup *checkup);
/* Returns whether the routes differ from those decoded before, if any were. */
bool probes_decode_again(struct probes *probes, const struct programs *programs);
void probes_free(struct probes *probes);

/* Returns false if the kernel hides its addresses. */
static inline bool probes_load_symbols(struct probes *probes)
{
	return probes->symbols.functions.count || !symbols_load(&probes->symbols, "/proc/kallsyms");
}

/* Fills in the names of a thunk's site and target, or of a function that was missed. */
void probes_name_place(const struct probes *probes, const struct place_key *place,
		       struct code_key *key);

/* Finds the sites. If the plan can survey, only those in functions that run will get probes. */
void thunks_start(struct probes *probes, const struct programs *programs);
/* Sets at most one probe, so that a screen stays alive. Returns when to call it again. */
uint64_t thunks_tend(struct probes *probes, struct kvmlens_bpf *bpf);
void thunks_stop(struct probes *probes);
