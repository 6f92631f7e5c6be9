#include "model/tally.h"

#define PART_TEXT(ID, name, meaning) [PART_##ID] = { #name, meaning },
const struct part_text parts[PARTS] = { EACH_PART(PART_TEXT) };

uint64_t add_known(uint64_t a, uint64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

enum part largest_part(const uint64_t *ns, int count)
{
	enum part largest = 0;

	for (int part = 1; part < count; part++)
		if (ns[part] > ns[largest])
			largest = part;
	return largest;
}

uint64_t tally_percentile(const struct tally *tally, unsigned percent)
{
	uint64_t rank = ((unsigned __int128)tally->timed * percent + 99) / 100, seen = 0;
	unsigned bucket = tally->histogram.first;

	if (!tally->timed || !tally->histogram.counts)
		return UNKNOWN;
	if (rank == tally->timed)
		return tally->max_ns;
	while (bucket < BUCKETS - 1 && (seen += histogram_at(&tally->histogram, bucket)) < rank)
		bucket++;

	uint64_t middle = (bucket_floor(bucket) + bucket_floor(bucket + 1)) / 2;

	return middle < tally->max_ns ? middle : tally->max_ns;
}
