/*
 * The histogram's buckets: four to each doubling from 64 ns to 68 s, so the middle of a bucket is
 * within 12.5% of all that it holds. The last bucket also takes whatever is longer.
 */
#pragma once

#include <linux/types.h>

#define BUCKETS 124
#define BUCKET_UNIT_SHIFT 4

static inline __attribute__((always_inline)) __u64 bucket_of(__u64 ns)
{
	__u64 units = ns >> BUCKET_UNIT_SHIFT, bucket = 0;

	/* BPF cannot count leading zeros. Most exits are short, so the long ones branch off first.
	 */
	if (__builtin_expect(units >= 1 << 10, 0)) {
		if (units >> 32)
			return BUCKETS - 1;
		if (units >= 1 << 18) {
			units >>= 16;
			bucket += 16 * 4UL;
		}
		if (units >= 1 << 10) {
			units >>= 8;
			bucket += 8 * 4UL;
		}
	}
	if (units >= 1 << 6) {
		units >>= 4;
		bucket += 4 * 4UL;
	}
	if (units >= 1 << 4) {
		units >>= 2;
		bucket += 2 * 4UL;
	}
	if (units >= 1 << 3) {
		units >>= 1;
		bucket += 4;
	}
	return bucket + units;
}

/* The shortest time in a bucket. */
static inline __u64 bucket_floor(__u32 bucket)
{
	__u64 units = bucket < 4 ? bucket : (4ULL + bucket % 4) << (bucket / 4 - 1);

	return units << BUCKET_UNIT_SHIFT;
}
