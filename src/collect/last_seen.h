/* Turns the running totals in a vCPU's stats into what is new since the last reading. */
#pragma once

#include "model/snapshot.h"
#include "util/parse.h"

#define UNFINISHED_AFTER_NS NS_PER_S

/* What has been reported of one row. */
struct row_last_seen {
	uint64_t exits, timed;
	uint64_t ns[PARTS];
	uint32_t *buckets; /* from first to end, outside of which none has counted yet */
	uint8_t first, end;
	bool at_rest;
};

/* A row's sums as of one instant. Its histogram is read in place, since little of it is in use. */
struct row_reading {
	uint64_t exits, max_ns, ns[PARTS];
	const uint32_t *buckets;
};

/* What is new in a row. The tally's histogram lies in the counts, so it needs no tally_free(). */
struct row_delta {
	struct tally tally;
	uint64_t counts[BUCKETS];
};

/* Time that has passed for a vCPU, but that no hook has charged yet. */
struct open_time {
	uint64_t guest_ns;
	uint64_t ns[PARTS];
	uint64_t stop_ns; /* what a throttle took of the VMM's part; that is no hang */
	enum part part;   /* that the vCPU is in now */
};

/* A sample that is NULL, or from another stretch of the timeline, is ignored. */
struct open_time open_time_of(const struct stats_head *head, const struct thread_sample *sample,
			      uint64_t now_ns);

/* The open exit's stall, unless the vCPU rests. tsc is the host's TSC now. The key stays 0. */
struct hang open_stall_of(const struct stats_head *head, const struct open_time *open,
			  enum isa_id isa, uint64_t tsc);
struct unfinished unfinished_of(const struct hang *stall);

/* Whether reading the rest of a row can be skipped. */
bool row_is_settled(struct row_last_seen *last_seen, uint64_t exits, const uint64_t ns[PARTS]);

/*
 * Fills the delta from a row whose times include the open exit's. Open time is split provisionally,
 * and can turn out to belong to another part. No part ever goes back: later time makes up for it.
 */
void take_row_delta(struct row_last_seen *last_seen, const struct row_reading *row,
		    struct row_delta *delta);
void row_last_seen_free(struct row_last_seen *last_seen);

/* Fills the delta of the probes' counts. Returns whether anything is new. */
bool take_probes_delta(struct probe_counts *reported, const struct probe_counts *live,
		       struct probe_counts *delta);

/* Returns how much a total has grown since it was reported, and notes it as reported. */
uint64_t advance_total(uint64_t *reported, uint64_t total);
