/* The course of one row through one recording, in constant memory. */
#pragma once

#include "diff/noise.h"
#include "model/snapshot.h"

enum measure {
	MEASURE_STALL, /* nanoseconds a second */
	MEASURE_RATE,  /* exits a second */
	MEASURE_COST,  /* nanoseconds of stall for each exit */
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_POLL,    /* nanoseconds a second */
	MEASURE_THUNKS,  /* for each exit */
	MEASURE_WALKS,   /* for each exit */
	MEASURE_HANDLER, /* nanoseconds for each call */
	MEASURES,
};

/* The measures from here on come from the probes of dispatch. */
#define FIRST_PROBED MEASURE_THUNKS

static inline bool is_percentile(enum measure measure)
{
	return measure == MEASURE_P50 || measure == MEASURE_P99;
}

static inline bool is_per_exit(enum measure measure)
{
	return measure == MEASURE_THUNKS || measure == MEASURE_WALKS;
}

struct weighted_histogram {
	uint64_t count, max_ns;
	double weights[BUCKETS];
};

struct track {
	uint64_t exits;
	struct probe_counts probed;
	double surplus; /* the stall, each VM's times its surplus of guest time; see diff_row */
	unsigned batch; /* the batch that is being filled */
	double rate[MAX_BATCHES], stall[MAX_BATCHES], poll[MAX_BATCHES];
	double thunks[MAX_BATCHES], walks[MAX_BATCHES], calls[MAX_BATCHES], handler[MAX_BATCHES];
	double p50[MAX_BATCHES], p99[MAX_BATCHES]; /* 0 where no exit ended */
	struct weighted_histogram open, whole;
	struct culprit_rows names; /* in a row of culprits; the caller frees them */
};

/* Batches come in order. The weight is one over all the seconds that the exits' VM was present. */
void track_add(struct track *track, unsigned batch, const struct tally *tally, double weight);
/* Adds to the batch of the last track_add(). */
void track_add_probed(struct track *track, const struct probe_counts *probed, double weight);
void track_finish(struct track *track);

/*
 * The presence is each batch's share of the time that the row's VMs were present. A percentile's
 * variance is that of its logarithm.
 */
struct estimate track_estimate(const struct track *track, const double presence[MAX_BATCHES],
			       enum measure measure);
