/* The answer to "did it get worse?", in a few sentences. */
#include <math.h>
#include <stdio.h>

#include "diff/words.h"

#define WIDE_NOISE 1.25

static void write_move(FILE *out, const struct diff_row *row, enum measure measure)
{
	const struct contrast *contrast = &row->contrasts[measure];

	fprintf(out, "%s went from %s to %s (%s%s)", texts_of(row)[measure].subject,
		say_measure(measure, contrast->a).text, say_measure(measure, contrast->b).text,
		say_change(contrast).text,
		contrast->shift == SHIFT_WITHIN_NOISE ? ", within the noise"
		: contrast->shift                     ? ""
						      : ", with unknown noise");
}

static void write_example(FILE *out, const struct diff *diff, const char *direction,
			  struct row_change example)
{
	if (!example.row)
		return;

	struct row_labels labels = diff_row_labels(diff, example.row);

	fprintf(out, " The largest %s is in %s", direction, labels.lines[0]);
	for (size_t i = 1; i < COUNT_OF(labels.lines) && *labels.lines[i]; i++)
		fprintf(out, ", %s", labels.lines[i]);
	fputs(": ", out);
	write_move(out, example.row, example.measure);
	fputc('.', out);
}

static void write_culprit(FILE *out, const struct diff *diff, struct row_change change)
{
	const struct diff_row *row = change.row;

	if (!row)
		return;

	bool rose = row->contrasts[change.measure].shift == SHIFT_HIGHER;
	const char *mostly = row->mostly[rose ? SIDE_B : SIDE_A];
	char *name = pair_name(&diff->pairing, row->vm);

	fprintf(out, " For %s, the culprit '%s' %s", name, culprit_kinds[kind_of_row(row)].name,
		rose ? "grew" : "shrank");
	if (!is_io_wait(row))
		fprintf(out, " in %s", parts[part_of_row(row)].name);
	if (*mostly)
		fprintf(out, " (mostly %s)", mostly);
	fputs(": ", out);
	write_move(out, row, change.measure);
	fputc('.', out);
	free(name);
}

/* A rise in io-wait is no stall, so nothing else in the summary would explain the verdict. */
static void write_culprits(FILE *out, const struct diff *diff)
{
	if (diff->outcome != OUTCOME_BETTER)
		write_culprit(out, diff, diff->culprit_rise);
	if (diff->io_wait_rise.row != diff->culprit_rise.row)
		write_culprit(out, diff, diff->io_wait_rise);
	if (diff->outcome != OUTCOME_WORSE)
		write_culprit(out, diff, diff->culprit_fall);
}

/* The change in that direction that says the most: the largest in a table by reason or cause. */
static struct row_change example_of(const struct diff *diff, enum shift shift)
{
	static const enum measure telling[] = { MEASURE_COST, MEASURE_STALL, MEASURE_POLL,
						MEASURE_RATE, MEASURE_P99,   MEASURE_P50 };
	struct row_change decisive = shift == SHIFT_HIGHER ? diff->worse : diff->better;

	if (decisive.row && is_io_wait(decisive.row))
		return (struct row_change){ 0 };
	if (decisive.row && decisive.row->by & BY_KIND_OF_EXIT)
		return decisive;
	for (size_t table = 0; table < diff->table_count; table++) {
		const struct diff_table *rows = &diff->tables[table];

		if (table + 1 < diff->table_count && !(rows->by & BY_REASON))
			continue;
		for (const struct diff_row *row = rows->rows; row < rows->rows + rows->count; row++)
			for (size_t i = 0; i < (decisive.row ? 2 : COUNT_OF(telling)); i++)
				if (row->contrasts[telling[i]].shift == shift)
					return (struct row_change){ row, telling[i], 0 };
	}
	return decisive.row == diff->total ? (struct row_change){ 0 } : decisive;
}

/* Of the rows in which a measure of the probes changed, the one with the most exits. */
static const struct diff_row *busiest_changed(const struct diff *diff, enum measure measure)
{
	const struct diff_row *found = NULL;

	vec_each(row, diff->rows)
		if (row->by & BY_REASON && has_shifted(&row->contrasts[measure]) &&
		    (!found || row->exits[SIDE_A] > found->exits[SIDE_A]))
			found = row;
	return found;
}

static void write_probed(FILE *out, const struct diff *diff)
{
	const struct contrast *thunks = &diff->total->contrasts[MEASURE_THUNKS];
	bool has_none = (thunks->a > 0 && thunks->b == 0) || (thunks->a == 0 && thunks->b > 0);

	if (has_none)
		fprintf(out, " %s takes no thunk in KVM's modules, and %s takes %s for each exit.",
			side_names[thunks->a > 0], side_names[thunks->b > 0],
			say_measure(MEASURE_THUNKS, thunks->a + thunks->b).text);
	for (enum measure measure = FIRST_PROBED + has_none; measure < MEASURES; measure++) {
		const struct diff_row *row = busiest_changed(diff, measure);

		if (row) {
			fprintf(out, " For %s, ", diff_reason(diff, row).name);
			write_move(out, row, measure);
			fputc('.', out);
		}
	}
	if (diff->thunks_skew_times)
		fputs(" Each thunk also paid for a probe, so the times say little. Compare those in recordings without --probes.",
		      out);
}

static void write_work_headline(FILE *out, struct row_change change)
{
	bool fell = change.row->contrasts[change.measure].shift == SHIFT_LOWER;
	const double *surplus = change.row->surplus;
	struct contrast guest = { .a = fell ? 1 : 1 - surplus[SIDE_B],
				  .b = fell ? 1 - surplus[SIDE_A] : 1 };

	fprintf(out,
		fell ? "B stalls less, but its guests also ran less (%s), so that is no gain: they had less to do, or waited for something such as a disk."
		     : "B stalls more, but its guests also ran more (%s), so that may be the price of more work.",
		say_change(&guest).text);
}

static void write_headline(FILE *out, const struct diff *diff)
{
	static const char *const headlines[] = {
		[OUTCOME_NO_DIFFERENCE] = "No difference beyond the noise.",
		[OUTCOME_CHANGED] = "B differs, but its stall is not clearly higher or lower.",
		[OUTCOME_BETTER] = "B is better.",
		[OUTCOME_WORSE] = "B is worse.",
		[OUTCOME_MIXED] = "B is worse in some ways and better in others.",
	};

	if (diff->outcome == OUTCOME_UNKNOWN && (diff->drifts[SIDE_A] || diff->drifts[SIDE_B]))
		fputs("Cannot tell: the noise is unknown, as the load drifts. Compare steady parts, or record for longer.",
		      out);
	else if (diff->outcome == OUTCOME_UNKNOWN)
		fprintf(out,
			"Cannot tell: the noise is unknown, as it takes %d intervals with the VMs on each side.",
			MIN_BATCHES);
	else if (diff->outcome == OUTCOME_CHANGED && !diff->timed)
		fputs("Exit rates differ; without times, whether that is worse is unknown.", out);
	else if (diff->outcome == OUTCOME_CHANGED && diff->from_work.row)
		write_work_headline(out, diff->from_work);
	else if (!diff->timed)
		fputs("Exit rates do not differ beyond the noise; times are unknown.", out);
	else
		fputs(headlines[diff->outcome], out);
}

static void write_summary(FILE *out, const struct diff *diff)
{
	enum measure lead = diff->timed ? MEASURE_STALL : MEASURE_RATE;
	const struct contrast *total = &diff->total->contrasts[lead];

	if (diff->thunks_skew_times) {
		fputs("The thunks differ.", out);
		write_probed(out, diff);
		return;
	}
	write_headline(out, diff);
	if (diff->outcome != OUTCOME_BETTER)
		write_example(out, diff, "rise", example_of(diff, SHIFT_HIGHER));
	if (diff->outcome != OUTCOME_WORSE)
		write_example(out, diff, "fall", example_of(diff, SHIFT_LOWER));
	write_culprits(out, diff);
	write_probed(out, diff);
	fputs(" In all, ", out);
	write_move(out, diff->total, lead);
	fputc('.', out);
	if (diff->outcome == OUTCOME_NO_DIFFERENCE && total->a > 0)
		fprintf(out, " The noise reaches up to %s%s.", say_measure(lead, total->high).text,
			total->high > WIDE_NOISE * total->a
				? ", so even a large change could hide in it; record for longer"
				: "");
	if (diff->changed &&
	    diff->sides[SIDE_A].features_at_times != diff->sides[SIDE_B].features_at_times)
		fputs(" Part of this may be kvmlens itself, which watched A and B differently.",
		      out);
}

char *diff_summary(const struct diff *diff)
{
	char *text;
	size_t size;

	if (!diff->pairing.compared)
		return format_text("Cannot tell: %s.",
				   diff->pairing.pairs.count
					   ? "no VM could be compared between A and B"
					   : "neither A nor B has a VM to compare");

	FILE *out = allocated(open_memstream(&text, &size));

	write_summary(out, diff);
	fclose(out);
	return allocated(text);
}
