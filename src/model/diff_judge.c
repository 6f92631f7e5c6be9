#include "model/diff_judge.h"

#include <math.h>

/* The widest bucket: two percentiles that are closer may be the same. */
#define PERCENTILE_RESOLUTION 1.25
/* A change decides the outcome only if it is this much of an average VM's stall. */
#define MATERIAL_SHARE 0.02
/* One direction wins over the other if its largest effect is so many times as large. */
#define DOMINANCE 4

static bool is_testable(const struct estimate sides[SIDES])
{
	return !isnan(sides[SIDE_A].variance + sides[SIDE_B].variance) &&
	       (sides[SIDE_A].value > 0 || sides[SIDE_B].value > 0);
}

static size_t count_testable(const struct row_evidence *evidence, size_t count)
{
	size_t testable = 0;

	for (size_t i = 0; i < count; i++)
		for (enum measure measure = 0; measure < MEASURES; measure++)
			testable += is_testable(evidence[i].estimates[measure]);
	return testable;
}

/*
 * The shorter recording may have missed the bursts that the longer one has. If both are of one
 * workload, it is as noisy for its length.
 */
static double noise_of(const struct estimate sides[SIDES], const uint64_t present_ns[SIDES],
		       double risk)
{
	enum side longer = present_ns[SIDE_B] > present_ns[SIDE_A] ? SIDE_B : SIDE_A;
	struct estimate shorter = sides[!longer];
	double implied =
		sides[longer].variance * (double)present_ns[longer] / (double)present_ns[!longer];

	if (shorter.variance < implied)
		shorter.variance = implied;
	return noise_between(sides[longer], shorter, risk);
}

static struct contrast contrast_of(const struct row_evidence *evidence, enum measure measure,
				   double risk)
{
	const struct estimate *sides = evidence->estimates[measure];
	double a = sides[SIDE_A].value, b = sides[SIDE_B].value;
	double noise = noise_of(sides, evidence->present_ns, risk);
	struct contrast contrast = { a, b, a - noise, a + noise, SHIFT_UNKNOWN };

	if (is_percentile(measure)) {
		double factor = exp(noise) * PERCENTILE_RESOLUTION;

		contrast.low = a / factor;
		contrast.high = a > 0 ? a * factor : NAN;
	}
	if (!isfinite(contrast.high) || isnan(b))
		contrast.low = contrast.high = NAN;
	else
		contrast.shift = b > contrast.high  ? SHIFT_HIGHER
				 : b < contrast.low ? SHIFT_LOWER
						    : SHIFT_WITHIN_NOISE;
	return contrast;
}

/* Bonferroni's rule, which holds however the figures depend on each other. */
static void test_rows(struct diff *diff, const struct row_evidence *evidence, size_t count,
		      double risk)
{
	size_t tested = count_testable(evidence, count);

	diff->tested += tested;
	for (size_t i = 0; i < count; i++)
		for (enum measure measure = 0; measure < MEASURES; measure++) {
			struct contrast *contrast = &evidence[i].row->contrasts[measure];

			*contrast =
				contrast_of(&evidence[i], measure, risk / fmax((double)tested, 1));
			diff->changed += has_shifted(contrast);
		}
}

bool diff_row_has_changed(const struct diff_row *row)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (has_shifted(&row->contrasts[measure]))
			return true;
	return false;
}

/* A guest that waits for its exits makes fewer when they get slower, so the stall may not show it.
 */
static double effect_of(const struct diff_row *row, enum measure measure)
{
	const struct contrast *rate = &row->contrasts[MEASURE_RATE];
	double change = fabs(row->contrasts[measure].b - row->contrasts[measure].a);

	if (isnan(change))
		return 0;
	return measure == MEASURE_COST ? change * fmin(rate->a, rate->b) : change;
}

static double size_of_change(const struct diff_row *row)
{
	if (isnan(row->contrasts[MEASURE_STALL].a))
		return effect_of(row, MEASURE_RATE);
	return fmax(effect_of(row, MEASURE_STALL), effect_of(row, MEASURE_COST)) +
	       effect_of(row, MEASURE_POLL);
}

static int largest_first(const void *left, const void *right)
{
	double a = size_of_change(left), b = size_of_change(right);

	return diff_row_has_changed(right) - diff_row_has_changed(left)
		       ?: (a < b) - (a > b) ?: compare_places(left, right);
}

static void hear(struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct contrast *stall = &diff->total.contrasts[MEASURE_STALL];
	double least = MATERIAL_SHARE * fmax(stall->a, stall->b) / (double)diff->pairing.compared;
	struct witness heard = { row, measure, effect_of(row, measure) };
	struct witness *best =
		row->contrasts[measure].shift == SHIFT_HIGHER ? &diff->worse : &diff->better;

	if (has_shifted(&row->contrasts[measure]) && heard.effect >= least &&
	    heard.effect > best->effect)
		*best = heard;
}

static enum outcome outcome_of(const struct diff *diff)
{
	enum measure lead = diff->timed ? MEASURE_STALL : MEASURE_RATE;

	if (diff->worse.effect > DOMINANCE * diff->better.effect)
		return OUTCOME_WORSE;
	if (diff->better.effect > DOMINANCE * diff->worse.effect)
		return OUTCOME_BETTER;
	if (diff->worse.row)
		return OUTCOME_MIXED;
	if (diff->changed)
		return OUTCOME_CHANGED;
	return diff->total.contrasts[lead].shift ? OUTCOME_NO_DIFFERENCE : OUTCOME_UNKNOWN;
}

void diff_judge(struct diff *diff, const struct row_evidence *evidence, size_t count)
{
	/* The total has half of the risk, so that many rows do not blunt it. */
	test_rows(diff, evidence, 1, DIFF_RISK / 2);
	test_rows(diff, evidence + 1, count - 1, DIFF_RISK / 2);
	for (enum side side = 0; side < SIDES; side++)
		diff->drifts[side] = evidence->estimates[MEASURE_STALL][side].drifts ||
				     evidence->estimates[MEASURE_RATE][side].drifts;
	hear(diff, &diff->total, MEASURE_STALL);
	for (size_t i = 0; i < diff->table_count; i++) {
		struct diff_table *table = &diff->tables[i];

		if (table->rows.count)
			qsort(table->rows.items, table->rows.count, sizeof(struct diff_row),
			      largest_first);
		vec_each(row, table->rows) {
			hear(diff, row, MEASURE_STALL);
			/* Over several reasons, the mean cost also follows their mix. */
			if (row->by & BY_KIND_OF_EXIT)
				hear(diff, row, MEASURE_COST);
		}
	}
	diff->outcome = outcome_of(diff);
}
