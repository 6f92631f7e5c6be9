/* A vCPU's cause table, which exists while causes or dispatch are watched; and trace's event. */
#pragma once

#include "cause_kinds.h"

#define CAUSE_ROWS 128
#define CAUSE_TABLE_PRESSURE_LIMIT (CAUSE_ROWS / 2)

NEVER_ON_THE_STACK

/*
 * One reason, cause and instruction; the key of the row holds the cause's flags too. Once user
 * space has read all of a row, it says so in released_at, and any cause may take the row until its
 * next exit. The totals run on from one cause to the next.
 */
struct cause_row {
	__u64 operand, rip;
	__u64 released_at; /* a count of exits */
	struct exit_row row;
} __attribute__((aligned(CACHE_LINE)));

/* How an exit got to its handler, as far as the probes can tell. */
enum way {
	WAY_FAST,
	WAY_TABLE,
	WAY_REFLECTED, /* to a nested hypervisor */
	WAY_ELSE,
	WAYS,
};

/* What the probes have counted for one reason. */
struct probe_counts {
	__u64 exits[WAYS];
	__u64 handler_calls, handler_ns;
	__u64 walks; /* the kernel counts these in the vcpu_stats, which is cheaper to find */
	__u64 thunk_hits;
	__u64 missed_calls;  /* of functions whose thunk sites had no probes */
	__u64 handler_since; /* the rest are running totals */
};

struct cause_table {
	struct cause_row causes[CAUSE_ROWS];
	struct probe_counts probed[ROWS_PER_VCPU];
	__u32 pressure; /* grows as rows are taken; user space clears it */
} __attribute__((aligned(CACHE_LINE)));

END_NEVER_ON_THE_STACK

/* Which exits wait for their cause; see struct pending_exit. */
enum deferring {
	DEFER_NONE,
	DEFER_CAUSES,
	DEFER_ALL,
};

/* The most that one run of kvmlens_peek copies. */
#define PEEK_BYTES 4096

struct slow_exit_event {
	__u64 ended;
	__u64 key, operand, rip;
	__u64 ns[PARTS];
	__u64 kvm, process_start;
	__u32 tgid, vcpu_id;
};
