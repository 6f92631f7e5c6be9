#include "support.h"

TEST(each_time_lies_within_its_bucket)
{
	for (unsigned bucket = 1; bucket < BUCKETS; bucket++) {
		assert_int_equal(bucket_of(bucket_floor(bucket)), bucket);
		assert_int_equal(bucket_of(bucket_floor(bucket) - 1), bucket - 1);
	}
	for (int i = 0; i < 100000; i++) {
		uint64_t ns = random_magnitude(63), bucket = bucket_of(ns);

		assert_in_range(bucket, 0, BUCKETS - 1);
		assert_in_range(ns, bucket_floor(bucket),
				bucket == BUCKETS - 1 ? UINT64_MAX : bucket_floor(bucket + 1) - 1);
	}
}

static int ascending(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(percentiles_are_within_an_eighth)
{
	for (int round = 0; round < 500; round++) {
		uint64_t times[300];
		struct tally tally = { .timed = 1 + random_below(COUNT_OF(times)) };

		for (uint64_t i = 0; i < tally.timed; i++)
			histogram_count(&tally.histogram,
					bucket_of(times[i] = 64 + random_magnitude(35)), 1);
		qsort(times, tally.timed, sizeof(*times), ascending);
		tally.max_ns = times[tally.timed - 1];
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact = times[(tally.timed * percent + 99) / 100 - 1];

			assert_in_range(tally_percentile(&tally, percent), exact - exact / 8,
					exact + exact / 8);
		}
		tally_free(&tally);
	}
}

TEST(histograms_add_up_whatever_stretches_they_hold)
{
	for (int round = 0; round < 200; round++) {
		uint64_t wanted[BUCKETS] = { 0 };
		struct histogram sum = { 0 };

		for (int part = 0; part < 5; part++) {
			struct histogram more = { 0 };

			for (uint64_t left = random_below(4); left; left--) {
				uint64_t bucket = random_below(BUCKETS), count = random_below(3);

				histogram_count(&more, bucket, count);
				wanted[bucket] += count;
			}
			histogram_add(&sum, &more);
			histogram_free(&more);
		}

		struct histogram used = histogram_trimmed(&sum);

		for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
			assert_int_equal(histogram_at(&used, bucket), wanted[bucket]);
		assert_true(!used.end || (wanted[used.first] && wanted[used.end - 1]));
		histogram_free(&sum);
	}
}

TEST(no_exits_have_no_percentile)
{
	assert_int_equal(tally_percentile(&(struct tally){ .exits = 1 }, 50), UNKNOWN);
}

TEST(only_four_parts_are_stall)
{
	struct tally tally = { .ns = { 1, 2, 4, 8, 16, 32, 64 } };

	assert_int_equal(tally_stall_ns(&tally), 15);
	assert_int_equal(tally_total_ns(&tally), 127);
}

RUN(T(each_time_lies_within_its_bucket), T(percentiles_are_within_an_eighth),
    T(histograms_add_up_whatever_stretches_they_hold), T(no_exits_have_no_percentile),
    T(only_four_parts_are_stall))
