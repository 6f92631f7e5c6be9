/* Counts by bucket. It holds only the stretch that is in use, since most rows use few of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "buckets.h"

/* Zeroed, it is empty. */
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

/* Makes room for at least one bucket, and returns the count of the first of them. */
uint64_t *histogram_cover(struct histogram *histogram, unsigned first, unsigned end)
	__attribute__((returns_nonnull));

void histogram_count(struct histogram *histogram, unsigned bucket, uint64_t count);
void histogram_add(struct histogram *sum, const struct histogram *more);

/* The same without empty buckets at its ends. It borrows the counts. */
struct histogram histogram_trimmed(const struct histogram *histogram);

/* Moves the counts to room that must outlast it, and returns where they end there. */
uint64_t *histogram_move(struct histogram *histogram, uint64_t *room);

void histogram_free(struct histogram *histogram);
