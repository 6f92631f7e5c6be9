#include "diff/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/vm_label.h"

/* From here on, a factor reads better than a percentage. */
#define LARGE_FACTOR 3
#define LARGEST_NUMBER 1e19

const char *const side_names[SIDES] = { "A", "B" };
const struct measure_text measure_texts[MEASURES] = {
	[MEASURE_STALL] = { "stall_ns_per_s", "STALL ", "the stall" },
	[MEASURE_RATE] = { "exits_per_s", "EXITS/S ", "the exit rate" },
	[MEASURE_COST] = { "cost_ns", "PER-EXIT ", "the cost per exit" },
	[MEASURE_P50] = { "p50_ns", "P50 ", "the median" },
	[MEASURE_P99] = { "p99_ns", "P99 ", "the 99th percentile" },
	[MEASURE_POLL] = { "poll_ns_per_s", "POLL ", "halt polling" },
	[MEASURE_THUNKS] = { "thunks_per_exit", "THUNKS/EXIT ", "the thunks per exit" },
	[MEASURE_WALKS] = { "walks_per_exit", "WALKS/EXIT ", "the walks per exit" },
	[MEASURE_HANDLER] = { "handler_ns", "HANDLER ", "the handler's time per call" },
};
const struct measure_text culprit_texts[MEASURES] = {
	[MEASURE_STALL] = { "ns_per_s", "TIME ", "its time" },
	[MEASURE_RATE] = { "waits_per_s", "WAITS/S ", "the rate of waits" },
	[MEASURE_COST] = { "wait_ns", "PER-WAIT ", "the time per wait" },
	[MEASURE_P50] = { "p50_ns", "P50 ", "the median" },
	[MEASURE_P99] = { "p99_ns", "P99 ", "the 99th percentile" },
};

static uint64_t whole_number(double value)
{
	if (isnan(value) || value >= LARGEST_NUMBER)
		return UNKNOWN;
	return value > 0 ? (uint64_t)fmax(round(value), 1) : 0;
}

struct phrase say_measure(enum measure measure, double value)
{
	if (measure == MEASURE_RATE)
		return say_rate(whole_number(value * RATE_SCALE));

	struct phrase phrase = say_duration(whole_number(value));

	if (is_per_exit(measure) && isfinite(value))
		snprintf(phrase.text, sizeof(phrase.text), "%.*g", value < 1000 ? 3 : 6, value);
	if ((measure == MEASURE_STALL || measure == MEASURE_POLL) && value > 0)
		memcpy(strchr(phrase.text, '\0'), "/s", sizeof("/s"));
	return phrase;
}

static struct phrase say_ratio(const char *sign, double ratio)
{
	double percent = 100 * fabs(ratio - 1);
	struct phrase phrase;

	if (ratio >= LARGE_FACTOR)
		snprintf(phrase.text, sizeof(phrase.text), ratio < 100 ? "x%.1f" : "x%.3g", ratio);
	else if (percent > 0 && percent < 0.05)
		snprintf(phrase.text, sizeof(phrase.text), "%s<0.1%%", sign);
	else
		snprintf(phrase.text, sizeof(phrase.text), "%s%.*f%%", sign,
			 percent < 9.95 || (percent > 99 && percent < 100), percent);
	return phrase;
}

struct phrase say_change(const struct contrast *contrast)
{
	if (isnan(contrast->a + contrast->b))
		return (struct phrase){ "?" };
	if (contrast->a == contrast->b)
		return (struct phrase){ "0%" };
	if (contrast->a == 0 || contrast->b == 0)
		return contrast->a == 0 ? (struct phrase){ "new" } : (struct phrase){ "gone" };
	return say_ratio(contrast->b > contrast->a ? "+" : "-", contrast->b / contrast->a);
}

struct phrase say_noise(const struct contrast *contrast)
{
	if (!contrast->shift)
		return (struct phrase){ "?" };
	if (contrast->a == 0)
		return (struct phrase){ "-" };
	if (contrast->b < contrast->a)
		return contrast->low > 0 ? say_ratio("", contrast->low / contrast->a)
					 : (struct phrase){ ">100%" };
	if (contrast->high > 100 * contrast->a && !has_shifted(contrast))
		return (struct phrase){ ">x100" };
	return say_ratio("", contrast->high / contrast->a);
}

struct reason diff_reason(const struct diff *diff, const struct diff_row *row)
{
	if (!diff->by_class)
		return reason_of(diff->sides[SIDE_A].span.host.isa, row->group_key.key);

	struct reason reason = { .class = class_names[(uint32_t)row->group_key.key],
				 .nested = row->group_key.key & KEY_NESTED };

	snprintf(reason.name, sizeof(reason.name), "%s", reason.class);
	return reason;
}

struct cause_text diff_cause(const struct diff *diff, const struct diff_row *row)
{
	if (kind_of_flags(row->group_key.cause_flags) == CAUSE_UNKNOWN)
		return (struct cause_text){ .detail = "not visible", .in_full = "not visible" };

	enum side side = isa_is_known(diff->sides[SIDE_A].span.host.isa) ? SIDE_A : SIDE_B;

	return describe_cause(diff->sides[side].span.host.isa,
			      row->group_key.cause_flags | row->roles, row->group_key.operand);
}

static bool name_is_shared(const struct pairing *pairing, const struct vm_pair *pair)
{
	const char *name = identity_known_as(pair->identity);

	vec_each(other, pairing->pairs)
		if (other != pair && !strcmp(identity_known_as(other->identity), name))
			return true;
	return false;
}

char *pair_name(const struct pairing *pairing, const struct vm_pair *pair)
{
	const char *name = identity_known_as(pair->identity);

	return name_is_shared(pairing, pair) ? format_text("%s[%s]", name, pair->identity->id)
					     : format_text("%s", name);
}

char *pair_label(const struct pairing *pairing, const struct vm_pair *pair)
{
	return vm_label(pair->identity, name_is_shared(pairing, pair));
}

struct row_labels diff_row_labels(const struct diff *diff, const struct diff_row *row)
{
	struct row_labels labels = { 0 };
	const struct group_key *key = &row->group_key;
	char *name = row->vm ? pair_label(&diff->pairing, row->vm) : format_text("%s", "");
	size_t size = sizeof(*labels.lines), line = 0;

	if (row->by & BY_VCPU)
		snprintf(labels.lines[line++], size, "%s%svCPU %lu", name, *name ? " " : "",
			 key->vcpu);
	else if (*name)
		snprintf(labels.lines[line++], size, "%s", name);
	if (row->by & BY_REASON)
		snprintf(labels.lines[line++], size, "%s%s", diff_reason(diff, row).name,
			 key->key & KEY_NESTED ? " (L2)" : "");
	if (row->by & BY_CULPRIT && !is_io_wait(row))
		snprintf(labels.lines[line++], size, "%s", parts[part_of_row(row)].name);
	if (row->by & BY_CULPRIT)
		snprintf(labels.lines[line], size, "%s", culprit_kinds[kind_of_row(row)].name);
	if (row->by & BY_CAUSE) {
		struct cause_text cause = diff_cause(diff, row);

		snprintf(labels.lines[line], size, "%s%s",
			 *cause.in_full ? cause.in_full : "no cause",
			 !(row->by & BY_REASON) && key->cause_flags & KEY_NESTED ? " (L2)" : "");
	}
	free(name);
	return labels;
}
