/*
 * Batch means, corrected for the correlation that is left between neighbouring batches, and then
 * Welch's test. Nothing is randomized between two recordings, so paired.c does not apply.
 */
#include "model/noise.h"

#include <math.h>

/* Even a steady drift leaves its two ends as independent samples. */
#define LEAST_SAMPLES 2.0
#define DRIFT_CORRELATION 0.6
#define BISECTIONS 48

/* A short series looks less correlated than it is: remove that bias, and add a standard error. */
static double cautious_correlation(double seen, double count)
{
	return fmin(fmax(seen + (1 + 3 * seen) / count + 1 / sqrt(count), 0), 1);
}

struct estimate estimate_ratio(const double parts[MAX_BATCHES], const double wholes[MAX_BATCHES])
{
	double part = 0, whole = 0, count = 0, squares = 0, products = 0, previous = 0;

	for (size_t i = 0; i < MAX_BATCHES; i++) {
		part += parts[i];
		whole += wholes[i];
		count += wholes[i] > 0;
	}

	struct estimate estimate = { whole > 0 ? part / whole : NAN, NAN, NAN, false };

	if (count < MIN_BATCHES)
		return estimate;
	for (size_t i = 0; i < MAX_BATCHES; i++) {
		double residual = (parts[i] - estimate.value * wholes[i]) / whole;

		if (parts[i] == 0 && wholes[i] == 0)
			continue;
		squares += residual * residual;
		products += residual * previous;
		previous = residual;
	}

	double correlation = squares > 0 ? cautious_correlation(products / squares, count) : 0;
	double samples = fmax(count * (1 - correlation) / (1 + correlation), LEAST_SAMPLES);

	estimate.drifts = products > DRIFT_CORRELATION * squares;
	estimate.variance = squares * count / (samples - 1);
	estimate.freedom = fmax(samples - 1, LEAST_SAMPLES);
	return estimate;
}

/* The chance that |t| is below sqrt(freedom) * tan(angle), as a finite series in the angle. */
static double student_within(unsigned freedom, double angle)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(unsigned freedom, double risk)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (1 - student_within(freedom, middle) > risk)
			low = middle;
		else
			high = middle;
	}
	return sqrt(freedom) * tan(high);
}

double noise_between(struct estimate a, struct estimate b, double risk)
{
	double variance = a.variance + b.variance;

	if (isnan(variance) || variance == 0)
		return variance;

	double share = a.variance / variance;
	double freedom = 1 / (share * share / a.freedom + (1 - share) * (1 - share) / b.freedom);

	return student_limit((unsigned)lround(freedom), risk) * sqrt(variance);
}
