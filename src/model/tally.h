/* The figures of a set of exits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/histogram.h"
#include "records.h"
#include "util/unknown.h"

struct tally {
	uint64_t exits; /* exits that began */
	uint64_t timed; /* exits that ended, and so are in the histogram */
	uint64_t ns[PARTS];
	uint64_t max_ns;
	struct histogram histogram;
};

/* The parts of the time model, as every view names and explains them. */
/* clang-format off */
#define EACH_PART(X) \
	X(KERNEL, kernel, "on a CPU, in KVM") \
	X(VMM, vmm, "in user space, such as QEMU, running or asleep") \
	X(BLOCKED, blocked, "asleep in the kernel, as on a page fault or a lock") \
	X(RUNQUEUE, runqueue, "waiting for a CPU, or throttled") \
	X(POLL, poll, "halted, and spinning on a host CPU for a wake-up") \
	X(IDLE, idle, "asleep at the guest's wish") \
	X(STOPPED, stopped, "paused by its VMM")
/* clang-format on */

extern const struct part_text {
	const char *name, *meaning;
} parts[PARTS];

uint64_t add_known(uint64_t a, uint64_t b);

/* The next few run for each row of each vCPU, several times a refresh, and so are in line. */

/* Leaves the histogram out, so the sum has no percentiles and needs no tally_free(). */
static inline void tally_add_sums(struct tally *sum, const struct tally *more)
{
	sum->exits += more->exits;
	sum->timed += more->timed;
#pragma GCC unroll 8
	for (int part = 0; part < PARTS; part++)
		sum->ns[part] += more->ns[part];
	sum->max_ns = more->max_ns > sum->max_ns ? more->max_ns : sum->max_ns;
}

static inline void tally_add(struct tally *sum, const struct tally *more)
{
	tally_add_sums(sum, more);
	if (more->timed)
		histogram_add(&sum->histogram, &more->histogram);
}

static inline void tally_free(struct tally *tally)
{
	histogram_free(&tally->histogram);
}

static inline uint64_t sum_of_parts(const uint64_t *ns, int count)
{
	uint64_t sum = 0;

#pragma GCC unroll 8
	for (int part = 0; part < count; part++)
		sum += ns[part];
	return sum;
}

static inline uint64_t tally_stall_ns(const struct tally *tally)
{
	return sum_of_parts(tally->ns, STALL_PARTS);
}

static inline uint64_t tally_total_ns(const struct tally *tally)
{
	return sum_of_parts(tally->ns, PARTS);
}

/* Looks only at the first count parts. */
enum part largest_part(const uint64_t *ns, int count);

/* A percentile of the stall, to within 12.5%. It is UNKNOWN if no exit ended. */
uint64_t tally_percentile(const struct tally *tally, unsigned percent);
