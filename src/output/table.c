#include "output/table.h"

#include "arch/x86/inhibits.h"
#include "output/grid.h"
#include "output/remarks.h"
#include "util/text.h"
#include "util/units.h"

const enum column_id stat_vm_columns[] = {
	COLUMN_KNOWN_AS,        COLUMN_TENANT,      COLUMN_PID,
	COLUMN_VCPUS,           COLUMN_RATE,        COLUMN_VCPU_CPU_SHARE,
	COLUMN_OTHER_CPU_SHARE, COLUMN_GUEST_SHARE, COLUMN_STALL_SHARE,
	COLUMN_MOSTLY,          COLUMN_APICV,       COLUMN_COUNT,
};

#define PART_COLUMN(ID, name, meaning) COLUMN_PARTS + PART_##ID,

const enum column_id stat_row_columns[] = {
	COLUMN_KNOWN_AS,   COLUMN_VCPU,
	COLUMN_REASON,     COLUMN_CAUSE_KIND,
	COLUMN_CAUSE,      COLUMN_ACCESS,
	COLUMN_CAUSE_NAME, COLUMN_DETAIL,
	COLUMN_RIP,        COLUMN_SYMBOL,
	COLUMN_EXITS,      COLUMN_RATE,
	COLUMN_CPU_SHARE,  COLUMN_STALL_SHARE,
	COLUMN_P50,        COLUMN_P99,
	COLUMN_MAX,        COLUMN_GUEST,
	COLUMN_STALL,      EACH_PART(PART_COLUMN) COLUMN_COUNT,
};

bool has_inhibits_to_show(const struct report *vms)
{
	/* Bit 0 is a fact of the host, which doctor and dispatch report. */
	return isa_of(vms->snapshot->host.isa)->apicv_name && vms->snapshot->features &&
	       !(inhibits_shown(vms) & 1);
}

bool is_worth_showing(enum column_id id, const struct report *report, size_t rows)
{
	if (!column_applies(id, report->by) ||
	    (columns[id].needs_timing && !report->snapshot->timed))
		return false;
	if (id == COLUMN_APICV)
		return has_inhibits_to_show(report);
	if (!columns[id].is_optional)
		return true;
	for (size_t row = 0; row < rows; row++) {
		struct cell cell = column_cell(id, report, &report->groups.items[row]);

		if (cell.text ? *cell.text : cell.number != 0)
			return true;
	}
	return false;
}

void table_print_groups(FILE *out, const struct page *page, const struct report *report,
			const enum column_id *wanted)
{
	enum column_id shown[COLUMN_COUNT];
	size_t count = 0, rows = rows_shown(page, report);
	struct grid grid = { 0 };

	if (!rows)
		return;
	for (; *wanted != COLUMN_COUNT; wanted++)
		if (is_worth_showing(*wanted, report, rows) ||
		    (*wanted == COLUMN_APICV && page->rows->by & BY_DISPATCH)) {
			shown[count++] = *wanted;
			grid_add_column(&grid, columns[*wanted].heading,
					column_is_left_aligned(*wanted));
		}
	for (size_t row = 0; row < rows; row++)
		for (size_t i = 0; i < count; i++)
			grid_add_cell(&grid,
				      column_text(shown[i], report, &report->groups.items[row]));
	fputc('\n', out);
	grid_flush(&grid, out);
	if (rows < report->groups.count)
		fprintf(out, "(and %zu more)\n", report->groups.count - rows);
}

void table_print_span(FILE *out, const struct snapshot *snapshot)
{
	char *host = text_for_terminal(snapshot->host.name);

	fprintf(out, "%s, Linux %s, %s: %s from %.19sZ\n", host, snapshot->host.kernel,
		isa_of(snapshot->host.isa)->module, say_duration(snapshot->duration_ns).text,
		say_instant(snapshot->start_ns).text);
	free(host);
}

void table_print_heading(FILE *out, const struct page *page)
{
	const struct report *report = page->rows;
	const struct snapshot *snapshot = report->snapshot;
	const struct group *total = &report->total;

	if (!page->is_first)
		fputc('\n', out);
	table_print_span(out, snapshot);
	if (!total->vcpus)
		return;
	fprintf(out, "%s exits (%s a second), ", say_count(total->tally.exits).text,
		say_rate(column_cell(COLUMN_RATE, report, total).number).text);
	if (snapshot->timed)
		fprintf(out, "stall %s of vCPU time",
			say_share(column_cell(COLUMN_STALL_SHARE, report, total).number).text);
	else
		fputs("times unknown (counting only)", out);
	fprintf(out, ", %s lost\n", say_count(snapshot_lost(snapshot)).text);
}

void table_print_inhibits(FILE *out, const struct report *vms)
{
	uint64_t inhibits = inhibits_shown(vms);

	for (unsigned bit = 0; bit < INHIBITS; bit++)
		if (inhibits >> bit & 1) {
			char *remark = remark_inhibit(&vms->snapshot->host, bit);

			fprintf(out, "%s\n", remark);
			free(remark);
		}
}

static void explain_starvation(FILE *out, const struct report *rows)
{
	char *remark = remark_starved(rows);

	if (remark) {
		fputc('\n', out);
		text_print_wrapped(out, 0, remark);
	}
	free(remark);
}

static void explain_causes(FILE *out, const struct report *rows)
{
	bool has_none = false, has_other = false, has_unknown = false;

	vec_each(group, rows->groups) {
		enum cause_kind kind = kind_of_flags(group->group_key.cause_flags);

		has_none |= (rows->by & BY_KIND_OF_EXIT) == BY_CAUSE && kind == CAUSE_NONE;
		has_other |= rows->by & BY_CAUSE_OR_RIP && kind == CAUSE_OTHER;
		has_unknown |= (rows->by & BY_CAUSE && kind == CAUSE_UNKNOWN) ||
			       (rows->by & BY_RIP && !*group->rip && group->tally.exits);
	}
	if (has_none || has_other || has_unknown)
		fputc('\n', out);
	if (has_none)
		fputs("The row '-' has the exits without a cause, such as halts; --by reason,cause names them.\n",
		      out);
	if (has_other)
		fputs("The row 'other' has the exits that began before kvmlens started, or whose cause did not fit in its table.\n",
		      out);
	if (has_unknown)
		fputs("? is unknown: KVM did not read it, or the guest is encrypted.\n", out);
}

void table_print(FILE *out, const struct page *page)
{
	const struct report *rows = page->rows;

	table_print_heading(out, page);
	table_print_groups(out, page, page->vms, stat_vm_columns);
	if (has_inhibits_to_show(page->vms))
		table_print_inhibits(out, page->vms);
	table_print_groups(out, page, rows, stat_row_columns);
	if (!rows->groups.count)
		fprintf(out, "%s\n", remark_empty(rows));
	explain_starvation(out, rows);
	explain_causes(out, rows);
	vec_each(group, page->vms->groups)
		if (group->vm->other_cpu_ns == UNKNOWN) {
			fputs("\n? is unknown: the VM shares its process, lies outside kvmlens's pid namespace, or ended too soon.\n",
			      out);
			break;
		}
	if (rows->unfinished.count || snapshot_lost(rows->snapshot) ||
	    rows->snapshot->unknown_waits || rows->snapshot->gaps)
		fputc('\n', out);
	remarks_print(out, "", rows);
}
