/* What the probes and the profiler count by place in the kernel's code. */
#pragma once

#include "records.h"

/* A new kind goes last, as in recordings. */
enum code_kind {
	CODE_THUNK,   /* place is a site, and target where its branch went */
	CODE_MISSED,  /* place is a function that ran while its sites had no probes */
	CODE_HANDLER, /* place is a bucket of the handler's time */
	CODE_ASLEEP,  /* these two are stacks, and are not recorded */
	CODE_ON_CPU,
};

/* Whose count it is. A reading starts a new epoch, and takes the counts of the last. */
struct code_owner {
	__u64 born; /* tells a vCPU from a later one with the same stats */
	__u64 reason;
	__u32 stats;
	__u16 kind, epoch;
};

struct place_key {
	struct code_owner owner;
	__u64 place, target;
};

#define STACK_DEPTH 56

struct stack_key {
	struct code_owner owner;
	__u64 frames[STACK_DEPTH]; /* the innermost first; none in user space */
};

struct code_count {
	__u64 count, ns;
};

/* What is in no row. */
enum code_rest {
	REST_DROPPED,  /* the table was full, or the stack could not be read */
	REST_NO_VCPU,  /* hits of a thread that runs no vCPU */
	REST_IN_GUEST, /* ticks of the clock in the guest, or while interrupts were off */
	REST_POLLING,  /* samples of halt polling */
	REST_SKIPPED,  /* hits that came while another probe ran, as in an interrupt */
	CODE_RESTS,
};

/* The most functions with sites that are watched for their first call. */
#define WATCHED_FUNCTIONS 1024

enum function_state {
	FUNCTION_UNSEEN,
	FUNCTION_SEEN,
	FUNCTION_PROBED,
};

/* A site's cookie has its number, above the number of the register that holds its target. */
#define SITE_SHIFT 4
