/* Every hook: where it attaches, what it is for, and which BPF program serves it. */
#pragma once

#include "collect/arch/arch.h"
#include "own_hooks.h"

/* A program, as the offset of its pointer in the skeleton. So a wrong name does not compile. */
#define PROGRAM(name) offsetof(struct kvmlens_bpf, progs.kvmlens_##name)

enum hook_kind {
	TRACEPOINT,
	FUNCTION,
	ITERATOR,
	PERF_EVENT,
};

enum hook_need {
	FOR_COUNTS,
	FOR_ENDS, /* sees the end of an exit, which times and causes need */
	FOR_TIMES,
	OPTIONAL,
};

struct hook {
	const char *name;
	size_t program; /* see PROGRAM() */
	enum hook_kind kind;
	enum hook_need need;
	const char *target, *purpose;
	unsigned feature; /* the hook is attached only while this feature is watched */
	/* A kernel with neither the target nor this function lacks the feature that the hook sees.
	 */
	const char *witness;
	/* Returns why this host needs no such hook, or NULL. */
	const char *(*is_spare)(const struct kernel_types *types, const struct arch_layout *arch);
};

#define HOOKS (30 + ARCH_HOOK_COUNT)

extern const struct hook hooks[HOOKS];

/* What a variant of a hook's program is for. */
enum variant_need {
	WITHOUT_TIMES = 1,
	WITHOUT_CAST = 2, /* the kernel has no bpf_rdonly_cast() */
	WITH_PENDING_EXITS = 4,
	WITH_CAUSE_TABLES = 8,
};

/* The hook's program for these needs. */
struct bpf_program *hook_program(const struct hook *hook, const struct kvmlens_bpf *bpf,
				 unsigned needs);

bool hook_is_for_times(const struct hook *hook);
/* Without a fix, the check gets the usual one for that kind of hook. */
void note_hook_failure(struct checkup *checkup, const struct hook *hook, const char *problem,
		       const char *fix);
