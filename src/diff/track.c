#include "diff/track.h"

#include <math.h>
#include <sys/param.h>

/* With fewer exits, the noise of a mean or a percentile is unknown. */
#define LEAST_EXITS 30
#define LEAST_EXITS_FOR_P99 1000
#define ROUNDING 1e-9

/* As tally_percentile(), which it equals where all exits have one weight. */
static double percentile(const struct weighted_histogram *histogram, unsigned percent)
{
	double count = (double)histogram->count, rank = ceil(count * percent / 100);
	double total = 0, seen = 0;
	unsigned bucket = 0;

	if (!histogram->count)
		return NAN;
	if (rank == count)
		return (double)histogram->max_ns;
	for (unsigned i = 0; i < BUCKETS; i++)
		total += histogram->weights[i];
	while (bucket < BUCKETS - 1 &&
	       (seen += histogram->weights[bucket]) < total * (rank / count - ROUNDING))
		bucket++;

	uint64_t middle = (bucket_floor(bucket) + bucket_floor(bucket + 1)) / 2;

	return (double)MIN(middle, histogram->max_ns);
}

void track_finish(struct track *track)
{
	if (!track->open.count)
		return;
	track->p50[track->batch] = fmax(percentile(&track->open, 50), 1);
	track->p99[track->batch] = fmax(percentile(&track->open, 99), 1);
	track->whole.count += track->open.count;
	track->whole.max_ns = MAX(track->whole.max_ns, track->open.max_ns);
	for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
		track->whole.weights[bucket] += track->open.weights[bucket];
	track->open = (struct weighted_histogram){ 0 };
}

void track_add(struct track *track, unsigned batch, const struct tally *tally, double weight)
{
	if (batch != track->batch)
		track_finish(track);
	track->batch = batch;
	track->exits += tally->exits;
	track->rate[batch] += weight * (double)tally->exits;
	track->stall[batch] += weight * (double)tally_stall_ns(tally);
	track->poll[batch] += weight * (double)tally->ns[PART_POLL];
	track->open.count += tally->timed;
	track->open.max_ns = MAX(track->open.max_ns, tally->max_ns);
	for (unsigned bucket = tally->histogram.first;
	     tally->timed && bucket < tally->histogram.end; bucket++)
		track->open.weights[bucket] +=
			weight * (double)histogram_at(&tally->histogram, bucket);
}

void track_add_probed(struct track *track, const struct probe_counts *probed, double weight)
{
	probe_counts_add(&track->probed, probed);
	track->thunks[track->batch] += weight * (double)probed->thunk_hits;
	track->walks[track->batch] += weight * (double)probed->walks;
	track->calls[track->batch] += weight * (double)probed->handler_calls;
	track->handler[track->batch] += weight * (double)probed->handler_ns;
}

static struct estimate estimate_percentile(const struct track *track, const double *batches,
					   unsigned percent, uint64_t least_exits)
{
	double logarithms[MAX_BATCHES], counted[MAX_BATCHES];

	for (size_t i = 0; i < MAX_BATCHES; i++) {
		counted[i] = batches[i] > 0;
		logarithms[i] = batches[i] > 0 ? log(batches[i]) : 0;
	}

	struct estimate estimate = estimate_ratio(logarithms, counted);

	estimate.value = percentile(&track->whole, percent);
	if (track->whole.count < least_exits)
		estimate.variance = NAN;
	return estimate;
}

/* However regular the exits look, a count of n is uncertain by at least the root of n. */
static struct estimate with_counting_noise(struct estimate estimate, uint64_t exits)
{
	double least = exits ? estimate.value * estimate.value / (double)exits : 0;

	if (estimate.variance < least)
		estimate.variance = least;
	return estimate;
}

static struct estimate estimate_mean(const double *parts, const double *wholes, uint64_t count)
{
	struct estimate mean = estimate_ratio(parts, wholes);

	if (count < LEAST_EXITS)
		mean.variance = NAN;
	return with_counting_noise(mean, count);
}

/* Code tends to take the same branches at each exit. Then only the exit at a batch's edge varies.
 */
static struct estimate estimate_per_exit(const struct track *track, const double *counts,
					 uint64_t count)
{
	struct estimate mean = estimate_ratio(counts, track->rate);
	double edge = mean.value * mean.batches / (double)MAX(MIN(count, track->exits), 1);

	if (track->exits < LEAST_EXITS)
		mean.variance = NAN;
	if (!isnan(mean.variance) && mean.spread <= edge * edge)
		return (struct estimate){ mean.value, edge * edge, mean.batches - 1, mean.batches };
	return with_counting_noise(mean, count);
}

struct estimate track_estimate(const struct track *track, const double presence[MAX_BATCHES],
			       enum measure measure)
{
	if (measure == MEASURE_STALL)
		return estimate_ratio(track->stall, presence);
	if (measure == MEASURE_POLL)
		return estimate_ratio(track->poll, presence);
	if (measure == MEASURE_RATE)
		return with_counting_noise(estimate_ratio(track->rate, presence), track->exits);
	if (measure == MEASURE_P50)
		return estimate_percentile(track, track->p50, 50, LEAST_EXITS);
	if (measure == MEASURE_P99)
		return estimate_percentile(track, track->p99, 99, LEAST_EXITS_FOR_P99);
	if (measure == MEASURE_THUNKS)
		return estimate_per_exit(track, track->thunks, track->probed.thunk_hits);
	if (measure == MEASURE_WALKS)
		return estimate_per_exit(track, track->walks, track->probed.walks);
	if (measure == MEASURE_HANDLER)
		return estimate_mean(track->handler, track->calls, track->probed.handler_calls);
	return estimate_mean(track->stall, track->rate, track->exits);
}
