#include "model/histogram.h"

#include <string.h>
#include <sys/param.h>

#include "util/vec.h"

#define GROWTH_STEP 8

static void widen(struct histogram *histogram, unsigned first, unsigned end)
{
	struct histogram old = *histogram;

	if (old.counts) {
		first = MIN(first / GROWTH_STEP * GROWTH_STEP, old.first);
		end = MAX(MIN(roundup(end, GROWTH_STEP), BUCKETS), old.end);
	}
	*histogram = (struct histogram){ allocated(calloc(end - first, sizeof(uint64_t))), first,
					 end, true };
	if (old.counts)
		memcpy(histogram->counts + (old.first - first), old.counts,
		       histogram_length(&old) * sizeof(uint64_t));
	histogram_free(&old);
}

uint64_t *histogram_cover(struct histogram *histogram, unsigned first, unsigned end)
{
	if (!histogram->counts || first < histogram->first || end > histogram->end)
		widen(histogram, first, end);
	return histogram->counts + (first - histogram->first);
}

void histogram_count(struct histogram *histogram, unsigned bucket, uint64_t count)
{
	*histogram_cover(histogram, bucket, bucket + 1) += count;
}

/* Adds two counts at a time, which the compiler does not do by itself. */
static void add_counts(uint64_t *sum, const uint64_t *more, size_t length)
{
	typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));

	for (size_t i = 0; i + 1 < length; i += 2)
		*(pair *)(sum + i) += *(const pair *)(more + i);
	if (length % 2)
		sum[length - 1] += more[length - 1];
}

void histogram_add(struct histogram *sum, const struct histogram *more)
{
	size_t length = histogram_length(more);

	if (!length)
		return;
	if (!sum->counts) {
		*sum = (struct histogram){ allocated(malloc(length * sizeof(uint64_t))),
					   more->first, more->end, true };
		memcpy(sum->counts, more->counts, length * sizeof(uint64_t));
		return;
	}

	uint64_t *counts = histogram_cover(sum, more->first, more->end);

	add_counts(counts, more->counts, length);
}

struct histogram histogram_trimmed(const struct histogram *histogram)
{
	struct histogram used = { histogram->counts, histogram->first, histogram->end, false };

	while (used.end > used.first && !used.counts[used.end - used.first - 1])
		used.end--;
	for (; used.first < used.end && !*used.counts; used.counts++)
		used.first++;
	return used.first < used.end ? used : (struct histogram){ 0 };
}

uint64_t *histogram_move(struct histogram *histogram, uint64_t *room)
{
	struct histogram moved = { room, histogram->first, histogram->end, false };

	if (!histogram->counts)
		return room;
	memcpy(room, histogram->counts, histogram_length(&moved) * sizeof(*room));
	histogram_free(histogram);
	*histogram = moved;
	return room + histogram_length(&moved);
}
