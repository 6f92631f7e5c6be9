#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "diff/print.h"
#include "diff/words.h"
#include "model/vm_label.h"
#include "output/grid.h"
#include "util/text.h"

#define DEFAULT_ROWS 6
#define NAMES_LISTED 10
#define ONE_SIDED_LISTED 8
#define LABEL_WIDTH (TABLE_NAME_WIDTH + 9) /* room for " vCPU 123" */
#define VALUE_WIDTH 32
/* Polling below this share of the stall gets no column, unless it changed. */
#define NOTABLE_POLLING 0.01

enum line {
	LINE_A,
	LINE_B,
	LINE_CHANGE,
	LINES,
};

static void print_paragraph(FILE *out, const char *lead, const char *raw)
{
	char *safe = text_for_terminal(raw);

	fputs(lead, out);
	text_print_wrapped(out, (int)strlen(lead), safe);
	free(safe);
}

/* Makes the line safe for the terminal. */
__attribute__((format(printf, 2, 3))) static void print_line(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *raw = vformat_text(format, arguments), *safe = text_for_terminal(raw);

	va_end(arguments);
	fprintf(out, "%s\n", safe);
	free(safe);
	free(raw);
}

static void print_side(FILE *out, const struct diff_page *page, enum side side)
{
	const struct snapshot *span = &page->diff->sides[side].span;
	size_t intervals = page->diff->sides[side].intervals;

	print_line(out, "%s: %s, %s from %.19sZ in %zu interval%s on %s%s", side_names[side],
		   page->files[side], say_duration(span->duration_ns).text,
		   say_instant(span->start_ns).text, intervals, intervals == 1 ? "" : "s",
		   span->host.name, page->is_cut[side] ? " (cut short)" : "");
}

static void print_difference(FILE *out, int width, const struct difference *difference)
{
	const char *a = *difference->a ? difference->a : "(none)";
	const char *b = *difference->b ? difference->b : "(none)";

	if (strlen(a) <= VALUE_WIDTH && strlen(b) <= VALUE_WIDTH) {
		print_line(out, "  %-*s  %s -> %s", width, difference->name, a, b);
		return;
	}
	print_line(out, "  %-*s  %s", width, difference->name, a);
	print_line(out, "  %*s  -> %s", width, "", b);
}

/* Another kernel or vendor brings dozens of parameters of its own, which would bury the rest. */
static void print_differences(FILE *out, const struct differences *differences)
{
	size_t one_sided = 0;
	int width = 0;

	fputs(differences->items.count
		      ? "\nThe hosts differ:\n"
		      : "\nThe kernel, CPU, microcode, mitigations and settings are the same, as far as recorded.\n",
	      out);
	vec_each(difference, differences->items)
		width = MAX(width, (int)strlen(difference->name));
	vec_each(difference, differences->items)
		if ((*difference->a && *difference->b) ||
		    strncmp(difference->name, "kvm", 3) != 0 || ++one_sided <= ONE_SIDED_LISTED)
			print_difference(out, width, difference);
	if (one_sided > ONE_SIDED_LISTED)
		fprintf(out,
			"  (and %zu more parameters that only one host has; --format json lists them)\n",
			one_sided - ONE_SIDED_LISTED);
}

static void write_pair(FILE *out, const struct pairing *pairing, const struct vm_pair *pair)
{
	char *name = pair_label(pairing, pair);
	const struct presence *a = &pair->sides[SIDE_A], *b = &pair->sides[SIDE_B];

	fputs(name, out);
	if (a->runs > 1 || b->runs > 1)
		fprintf(out, " (%s%zu in A, %zu in B)", is_compared(pair) ? "runs: " : "", a->runs,
			b->runs);
	if (is_compared(pair) && a->vcpus != b->vcpus)
		fprintf(out, " (vCPUs: %zu in A, %zu in B)", a->vcpus, b->vcpus);
	free(name);
}

static void print_vms(FILE *out, const struct pairing *pairing, enum match match)
{
	static const char *const titles[MATCHES] = {
		[MATCH_UUID] = "Matched by UUID",
		[MATCH_NAME] = "Matched by name",
		[MATCH_PROCESS] = "Matched by process",
		[MATCH_AMBIGUOUS] =
			"Not compared, as several VMs have the name (choose with --vm PID)",
		[MATCH_TOO_BRIEF] = "Not compared, as it is unknown how long they ran",
		[MATCH_ONLY_A] = "Only in A, and not compared",
		[MATCH_ONLY_B] = "Only in B, and not compared",
	};
	char *text;
	size_t size, count = 0;
	FILE *list = allocated(open_memstream(&text, &size));

	fputs(titles[match], list);
	vec_each(pair, pairing->pairs)
		if (pair->match == match && ++count <= NAMES_LISTED) {
			fputs(count == 1 ? ": " : ", ", list);
			write_pair(list, pairing, pair);
		}
	if (count > NAMES_LISTED)
		fprintf(list, " and %zu more", count - NAMES_LISTED);
	fclose(list);
	if (count)
		print_paragraph(out, "", text);
	free(text);
}

static bool polling_matters(const struct diff *diff)
{
	const struct contrast *poll = &diff->total->contrasts[MEASURE_POLL];
	const struct contrast *stall = &diff->total->contrasts[MEASURE_STALL];

	vec_each(row, diff->rows)
		if (has_shifted(&row->contrasts[MEASURE_POLL]))
			return true;
	return poll->a + poll->b > NOTABLE_POLLING * (stall->a + stall->b);
}

static bool has_io_wait(const struct diff *diff)
{
	vec_each(row, diff->rows)
		if (is_io_wait(row))
			return true;
	return false;
}

/* The measures of the probes have tables of their own, or a line would be too wide. */
static bool is_shown(const struct diff *diff, const struct diff_row *row, bool of_probes,
		     enum measure measure)
{
	if (of_probes || measure >= FIRST_PROBED)
		return of_probes && measure >= FIRST_PROBED && diff_has_probed(diff, row, measure);
	if (row->by & BY_CULPRIT)
		return measure == MEASURE_STALL || (measure != MEASURE_POLL && has_io_wait(diff));
	if (measure == MEASURE_POLL)
		return polling_matters(diff);
	return diff->timed || measure == MEASURE_RATE;
}

static char *cell_text(const struct diff_row *row, enum measure measure, enum line line)
{
	const struct contrast *contrast = &row->contrasts[measure];
	double value = line == LINE_A ? contrast->a : contrast->b;

	/* Without exits there is no cost or percentile, so the cell is "-" and not "?". */
	if (isnan(line == LINE_CHANGE ? contrast->a + contrast->b : value))
		return format_text("- ");
	if (line != LINE_CHANGE)
		return format_text("%s ", say_measure(measure, value).text);
	if (contrast->a == 0 && contrast->b == 0)
		return format_text("- ");
	if (contrast->a == 0 && contrast->shift)
		return format_text("new%c", has_shifted(contrast) ? '*' : ' ');
	return format_text("%s (%s)%c", say_change(contrast).text, say_noise(contrast).text,
			   has_shifted(contrast) ? '*' : ' ');
}

static void add_row(struct grid *grid, const struct diff *diff, const struct diff_row *row,
		    bool of_probes)
{
	static const char *const line_names[LINES] = { "A", "B", "" };
	struct row_labels labels = row->by ? diff_row_labels(diff, row)
					   : (struct row_labels){ { "all compared VMs" } };

	for (enum line line = 0; line < LINES; line++) {
		char *label = text_for_terminal(labels.lines[line]);

		grid_add_cell(grid, text_fit(label, LABEL_WIDTH));
		free(label);
		grid_add_cell(grid, format_text("%s", line_names[line]));
		for (enum measure measure = 0; measure < MEASURES; measure++)
			if (is_shown(diff, row, of_probes, measure))
				grid_add_cell(grid, cell_text(row, measure, line));
	}
}

static const char *title_of(const struct diff *diff, unsigned by)
{
	if (by & BY_CULPRIT)
		return "CULPRIT";
	if (by & BY_CAUSE)
		return "CAUSE";
	if (by & BY_REASON)
		return diff->by_class ? "CLASS" : "REASON";
	return by & BY_VCPU ? "VCPU" : by ? "VM" : "TOTAL";
}

static void print_rows(FILE *out, const struct diff_page *page, const struct diff_row *rows,
		       size_t count, bool of_probes)
{
	const struct diff *diff = page->diff;
	size_t shown = MIN(count, page->top == SIZE_MAX ? DEFAULT_ROWS : page->top), changed = 0;
	struct grid grid = { 0 };

	if (!count)
		return;
	grid_add_column(&grid, title_of(diff, rows->by), true);
	grid_add_column(&grid, "", true);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (is_shown(diff, rows, of_probes, measure))
			grid_add_column(&grid, texts_of(rows)[measure].heading, false);
	for (size_t i = 0; i < count; i++)
		if (i < shown)
			add_row(&grid, diff, &rows[i], of_probes);
		else
			changed += diff_row_has_changed(&rows[i]);
	fputc('\n', out);
	grid_flush(&grid, out);
	if (shown < count)
		fprintf(out, "(and %zu more, %zu of them with a *; see --top)\n", count - shown,
			changed);
}

/* Nearly every recording has walks, so they alone get a table only if they changed. */
static bool probes_matter(const struct diff *diff, const struct diff_table *table)
{
	for (const struct diff_row *row = table->rows; row < table->rows + table->count; row++)
		if (diff_has_probed(diff, row, MEASURE_THUNKS) ||
		    diff_has_probed(diff, row, MEASURE_HANDLER) ||
		    has_shifted(&row->contrasts[MEASURE_WALKS]))
			return true;
	return false;
}

static void print_figures(FILE *out, const struct diff_page *page)
{
	const struct diff *diff = page->diff;
	char *legend = format_text(
		"The line below A and B is the change. The figure in brackets is how large a change chance alone could cause; it is ? if there are too few intervals or exits, or if the figure drifts. * marks a change that is larger than chance. The risk of any false * among these %zu figures is %.0f%%, if each recording is long enough to show how its load varies.",
		diff->tested, 100 * DIFF_RISK);

	print_rows(out, page, diff->total, 1, false);
	for (size_t i = 0; i < diff->table_count; i++)
		print_rows(out, page, diff->tables[i].rows, diff->tables[i].count, false);
	print_rows(out, page, diff->culprits.rows, diff->culprits.count, false);
	for (size_t i = 0; i < diff->table_count; i++)
		if (probes_matter(diff, &diff->tables[i]))
			print_rows(out, page, diff->tables[i].rows, diff->tables[i].count, true);
	fputc('\n', out);
	print_paragraph(
		out, "",
		diff->tested
			? legend
			: "The line below A and B is the change. (?) means that the noise is unknown, so the change may be chance.");
	free(legend);
}

void table_print_diff(FILE *out, const struct diff_page *page)
{
	const struct diff *diff = page->diff;
	json_t *caveats = diff_caveats(diff);
	char *summary = diff_summary(diff);

	print_paragraph(out, "", summary);
	fputc('\n', out);
	for (enum side side = 0; side < SIDES; side++)
		print_side(out, page, side);
	for (enum match match = 0; match < MATCHES; match++)
		print_vms(out, &diff->pairing, match);
	print_differences(out, &diff->differences);
	if (diff->pairing.compared)
		print_figures(out, page);
	if (json_array_size(caveats))
		fputc('\n', out);
	for (size_t i = 0; i < json_array_size(caveats); i++)
		print_paragraph(out, "- ", caveat_text(caveats, i));
	json_decref(caveats);
	free(summary);
}
