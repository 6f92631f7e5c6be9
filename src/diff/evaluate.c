/* Tells a diff's changes from its noise, and sums them up. */
#include "diff/diff.h"

#include <math.h>

/* The widest bucket: two percentiles that are closer may be the same. */
#define PERCENTILE_RESOLUTION 1.25
/* A change decides the outcome only if it is this much of an average VM's stall. */
#define MATERIAL_SHARE 0.02
/* One direction wins over the other if its largest effect is this many times as large. */
#define DOMINANCE 4
/* A figure that drifts has no known noise. Only a change by more than this factor is believed. */
#define DRIFT_FACTOR 4
/* The work that makes the exits may be as little as one part in this many of a guest's time. */
#define LEVERAGE 5

static bool is_testable(const struct estimate sides[SIDES])
{
	return !isnan(sides[SIDE_A].variance + sides[SIDE_B].variance) &&
	       (sides[SIDE_A].value > 0 || sides[SIDE_B].value > 0);
}

/*
 * The shorter recording may have missed the bursts that the longer one has. If both are of one
 * workload, the shorter one is at least as noisy for its length.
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

/* If the cost drifts, so do the stall and the percentiles, even where their noise hides it. */
static bool row_drifts(const struct diff_row *row, enum measure measure)
{
	const struct estimate *own = row->estimates[measure], *cost = row->estimates[MEASURE_COST];
	bool has_cost = measure == MEASURE_STALL || is_percentile(measure);

	return own[SIDE_A].drifts || own[SIDE_B].drifts ||
	       (has_cost && (cost[SIDE_A].drifts || cost[SIDE_B].drifts));
}

static struct contrast contrast_of(const struct diff_row *row, enum measure measure, double risk)
{
	const struct estimate *sides = row->estimates[measure];
	double a = sides[SIDE_A].value, b = sides[SIDE_B].value;
	double noise = noise_of(sides, row->present_ns, risk);
	bool drifts = row_drifts(row, measure);
	struct contrast contrast = { a, b, a - noise, a + noise, SHIFT_UNKNOWN };

	if (is_percentile(measure)) {
		double factor = exp(noise) * PERCENTILE_RESOLUTION;

		contrast.low = a / factor;
		contrast.high = a > 0 ? a * factor : NAN;
	}
	if (drifts && isfinite(contrast.high)) {
		contrast.low = fmin(contrast.low, a / DRIFT_FACTOR);
		contrast.high = fmax(contrast.high, a * DRIFT_FACTOR);
	}
	if (!isfinite(contrast.high) || isnan(b) ||
	    (drifts && b >= contrast.low && b <= contrast.high))
		contrast.low = contrast.high = NAN;
	else
		contrast.shift = b > contrast.high  ? SHIFT_HIGHER
				 : b < contrast.low ? SHIFT_LOWER
						    : SHIFT_WITHIN_NOISE;
	return contrast;
}

/* Some drifting figures look steady by chance, so each gets at least the mean correlation. */
static void share_correlation(struct diff *diff, enum measure measure)
{
	double sum = 0, known = 0;

	vec_each(row, diff->rows)
		for (enum side side = 0; side < SIDES; side++) {
			/* In a low rate, the chance of single exits hides a drift. */
			double weight = measure == MEASURE_RATE ? (double)row->exits[side] : 1;

			sum += weight * row->estimates[measure][side].correlation;
			known += row->estimates[measure][side].spread > 0 ? weight : 0;
		}
	vec_each(row, diff->rows)
		for (enum side side = 0; known > 0 && side < SIDES; side++)
			estimate_assume(&row->estimates[measure][side], sum / known);
}

/* Bonferroni's rule, which holds however the figures depend on each other. */
static void test_rows(struct diff *diff, struct diff_row *rows, size_t count, double risk)
{
	size_t tested = 0;

	for (struct diff_row *row = rows; row < rows + count; row++)
		for (enum measure measure = 0; measure < MEASURES; measure++)
			tested += is_testable(row->estimates[measure]);
	diff->tested += tested;
	for (struct diff_row *row = rows; row < rows + count; row++)
		for (enum measure measure = 0; measure < MEASURES; measure++) {
			row->contrasts[measure] =
				contrast_of(row, measure, risk / fmax((double)tested, 1));
			diff->changed += has_shifted(&row->contrasts[measure]);
		}
}

bool diff_row_has_changed(const struct diff_row *row)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (has_shifted(&row->contrasts[measure]))
			return true;
	return false;
}

/* A guest makes fewer exits when they get slower, so a higher cost may not raise the stall. */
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
		       ?: (a < b) - (a > b) ?: compare_group_keys(left, right);
}

/*
 * Whether the change is within the noise without the part that more or less work may explain. Work
 * adds exits but hardly raises the cost of each, so it explains less of a rise in cost.
 */
static bool follows_work(const struct diff_row *row, enum measure measure)
{
	const struct contrast *contrast = &row->contrasts[measure];

	if (contrast->shift == SHIFT_LOWER)
		return contrast->b + contrast->a * LEVERAGE * row->surplus[SIDE_A] >= contrast->low;
	return contrast->b *
		       (1 - (measure == MEASURE_COST ? 1 : LEVERAGE) * row->surplus[SIDE_B]) <=
	       contrast->high;
}

static double least_effect(const struct diff *diff)
{
	const struct contrast *stall = &diff->total->contrasts[MEASURE_STALL];

	return MATERIAL_SHARE * fmax(stall->a, stall->b) / (double)diff->pairing.compared;
}

static void keep_larger(struct row_change *best, struct row_change change)
{
	if (change.effect > best->effect)
		*best = change;
}

/* The growth of io-wait is in nanoseconds a second, and counts whatever its noise. */
static void weigh_change(struct diff *diff, const struct diff_row *row, enum measure measure,
			 double io_wait_growth)
{
	const struct contrast *stall = &diff->total->contrasts[MEASURE_STALL];
	double lost =
		stall->a * diff->total->surplus[SIDE_A] - stall->b * diff->total->surplus[SIDE_B];
	struct row_change change = { row, measure, effect_of(row, measure) };
	struct row_change *best =
		row->contrasts[measure].shift == SHIFT_HIGHER ? &diff->worse : &diff->better;

	if (!has_shifted(&row->contrasts[measure]) || change.effect < least_effect(diff))
		return;
	if (follows_work(row, measure))
		best = &diff->from_work;
	/* A VM that loses its work leaves more of the host to the others. */
	else if (best == &diff->better && change.effect < fmax(lost, io_wait_growth))
		return;
	keep_larger(best, change);
}

/* The stall is weighed by its reasons already, so of the culprits only io-wait decides. */
static void weigh_culprit(struct diff *diff, const struct diff_row *row, enum measure measure,
			  double io_wait_growth)
{
	const struct contrast *time = &row->contrasts[MEASURE_STALL];
	struct row_change change = { row, measure, effect_of(row, measure) };
	bool rose = row->contrasts[measure].shift == SHIFT_HIGHER;

	if (!has_shifted(&row->contrasts[measure]) ||
	    change.effect < fmax(least_effect(diff), MATERIAL_SHARE * fmax(time->a, time->b)))
		return;
	keep_larger(rose ? &diff->culprit_rise : &diff->culprit_fall, change);
	if (!is_io_wait(row))
		return;
	if (rose)
		keep_larger(&diff->io_wait_rise, change);
	if (follows_work(row, measure))
		return;
	if (rose)
		keep_larger(&diff->worse, change);
	/* Only shorter waits are a gain: a disk that never answers has no io-wait at all. */
	else if (measure == MEASURE_COST && change.effect >= io_wait_growth)
		keep_larger(&diff->better, change);
}

static void weigh_rows(struct diff *diff)
{
	double io_wait_growth = 0;

	vec_each(row, diff->rows)
		if (is_io_wait(row))
			io_wait_growth +=
				row->contrasts[MEASURE_STALL].b - row->contrasts[MEASURE_STALL].a;
	vec_each(row, diff->rows) {
		__auto_type weigh = row->by & BY_CULPRIT ? weigh_culprit : weigh_change;

		weigh(diff, row, MEASURE_STALL, io_wait_growth);
		/* Over several reasons, the mean cost also follows their mix. */
		if (row->by & BY_KIND_OF_EXIT || is_io_wait(row))
			weigh(diff, row, MEASURE_COST, io_wait_growth);
	}
}

static enum outcome outcome_of(const struct diff *diff)
{
	enum measure lead = diff->timed ? MEASURE_STALL : MEASURE_RATE;

	if (diff->worse.effect > DOMINANCE * diff->better.effect)
		return OUTCOME_WORSE;
	if (diff->better.effect > DOMINANCE * diff->worse.effect)
		return diff->io_wait_rise.row ? OUTCOME_MIXED : OUTCOME_BETTER;
	if (diff->worse.row)
		return OUTCOME_MIXED;
	if (diff->changed || diff->thunks_skew_times)
		return OUTCOME_CHANGED;
	return diff->total->contrasts[lead].shift ? OUTCOME_NO_DIFFERENCE : OUTCOME_UNKNOWN;
}

void diff_evaluate(struct diff *diff)
{
	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (!is_per_exit(measure))
			share_correlation(diff, measure);
	/* The total has half of the risk, so that many rows do not weaken its test. */
	test_rows(diff, diff->total, 1, DIFF_RISK / 2);
	test_rows(diff, diff->total + 1, diff->rows.count - 1, DIFF_RISK / 2);
	for (enum side side = 0; side < SIDES; side++)
		for (enum measure measure = MEASURE_STALL; measure <= MEASURE_COST; measure++)
			diff->drifts[side] |= diff->total->estimates[measure][side].drifts;
	for (size_t i = 0; i < diff->table_count; i++)
		qsort(diff->tables[i].rows, diff->tables[i].count, sizeof(struct diff_row),
		      largest_first);
	qsort(diff->culprits.rows, diff->culprits.count, sizeof(struct diff_row), largest_first);
	vec_each(row, diff->rows) {
		const struct contrast *thunks = &row->contrasts[MEASURE_THUNKS];

		diff->thunks_skew_times |=
			has_shifted(thunks) ||
			(!row->by && thunks->a + thunks->b > 0 && thunks->a * thunks->b == 0);
	}
	if (!diff->thunks_skew_times)
		weigh_rows(diff);
	diff->outcome = outcome_of(diff);
}
