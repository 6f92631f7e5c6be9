/* Counts by bucket. Only the range in use is stored, because most rows use few buckets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "buckets.h"

/* A zeroed histogram is empty. */
struct histogram {
	uint64_t *counts; /* from the first bucket on */
	uint16_t first, end;
	bool owns_counts;
};

static inline uint64_t histogram_at(const struct histogram *histogram, unsigned bucket)
{
	return bucket >= histogram->first && bucket < histogram->end
		       ? histogram->counts[bucket - histogram->first]
		       : 0;
}

static inline unsigned histogram_length(const struct histogram *histogram)
{
	return histogram->end - histogram->first;
}

/* Makes room for a range of buckets that is not empty. Points to the count of its first bucket. */
uint64_t *histogram_cover(struct histogram *histogram, unsigned first, unsigned end)
	__attribute__((returns_nonnull));

void histogram_count(struct histogram *histogram, unsigned bucket, uint64_t count);
void histogram_add(struct histogram *sum, const struct histogram *more);

/* Returns the histogram without the empty buckets at its ends. The result borrows the counts. */
struct histogram histogram_trimmed(const struct histogram *histogram);

/* Moves the counts to memory that must outlast the histogram. Returns the end of the counts. */
uint64_t *histogram_move(struct histogram *histogram, uint64_t *room);

static inline void histogram_free(struct histogram *histogram)
{
	if (histogram->owns_counts)
		free(histogram->counts);
	*histogram = (struct histogram){ 0 };
}
