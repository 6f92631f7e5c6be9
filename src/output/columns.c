#include "output/columns.h"

#include <stdio.h>
#include <string.h>

#include "arch/x86/inhibits.h"
#include "model/vm_label.h"
#include "util/text.h"
#include "util/units.h"

#define GETTER(name, member, value)                                                                \
	static struct cell get_##name(const struct report *report, const struct group *group,      \
				      int part)                                                    \
	{                                                                                          \
		(void)report, (void)group, (void)part;                                             \
		return (struct cell){ .member = (value) };                                         \
	}

/* clang-format off */
GETTER(vm, text, group->vm->identity.name)
GETTER(known_as, text, vm_known_as(group->vm))
GETTER(tenant, text, group->vm->identity.tenant)
GETTER(vm_id, text, group->vm->identity.id)
GETTER(pid, number, group->vm->identity.pid)
GETTER(vcpu, number, group->group_key.vcpu)
GETTER(reason, text, group->reason.name)
GETTER(code, number, group->reason.has_code ? group->reason.code : UNKNOWN)
GETTER(class, text, group->reason.class)
GETTER(nested, number, group->nested)
GETTER(time, number, group->ended_ns)
GETTER(cause_kind, text, group->cause.kind ?: "")
GETTER(cause, text, kind_of_flags(group->group_key.cause_flags) == CAUSE_UNKNOWN ? NULL : group->cause.cause)
GETTER(cause_in_full, text, kind_of_flags(group->group_key.cause_flags) == CAUSE_UNKNOWN ? NULL : group->cause.in_full)
GETTER(cause_name, text, group->cause.name)
GETTER(access, text, group->cause.access ?: "")
GETTER(detail, text, kind_of_flags(group->group_key.cause_flags) == CAUSE_UNKNOWN ? "not visible" : group->cause.detail)
GETTER(rip, text, *group->rip || group->group_key.cause_flags & KEY_NO_EXIT_YET ? group->rip : NULL)
GETTER(symbol, text, group->symbol)
GETTER(handler, text, dispatch_of(report->snapshot, group).handler)
GETTER(apicv, number, group->vm->config.inhibits_known ? group->vm->config.apicv_inhibits : UNKNOWN)
GETTER(owns_cr0_wp, number, group->vm->config.owns_cr0_wp)
GETTER(fb_clear, number, group->vm->config.toggles_fb_clear)
GETTER(fb_clear_rate, number, rate_of(fb_clear_msr_accesses(group->vm), report->snapshot->duration_ns))
GETTER(exits, number, group->tally.exits)
GETTER(timed, number, group->tally.timed)
GETTER(stall, number, tally_stall_ns(&group->tally))
GETTER(part, number, group->tally.ns[part])
GETTER(percentile, number, tally_percentile(&group->tally, part))
GETTER(guest, number, group->guest_ns)
GETTER(cpu, number, group->cpu_ns)
GETTER(counter, number, group->counters[part])
GETTER(vcpus, number, group->vcpus)
GETTER(rate, number, rate_of(group->tally.exits, report->snapshot->duration_ns))
GETTER(stall_share, number, share_of(tally_stall_ns(&group->tally), group->wall_ns))
GETTER(part_share, number, share_of(group->tally.ns[part], group->wall_ns))
GETTER(guest_share, number, share_of(group->guest_ns, group->wall_ns))
GETTER(cpu_share, number, share_of(group->cpu_ns, report->snapshot->duration_ns))
GETTER(vcpu_cpu_share, number, share_of(vm_vcpu_cpu_ns(group->vm), report->snapshot->duration_ns))
GETTER(other_cpu_share, number, share_of(group->vm->other_cpu_ns, report->snapshot->duration_ns))
GETTER(mostly, text, group_mostly(group))
GETTER(cost, number, tally_stall_ns(&group->tally) + (is_whole(group->group_key) ? 0 : group->tally.ns[PART_POLL]))

static struct cell get_figure(const struct report *report, const struct group *group, int part)
{
	struct figure figure = dispatch_of(report->snapshot, group).figures[part];

	return (struct cell){ .number = figure.value, .source = figure.source };
}

#define NO_SUMS (BY_EXIT | BY_DISPATCH)
#define TIME(field, heading, getter, argument, ...) { field, heading, STYLE_DURATION, .get = getter, .needs_timing = true, .part = (argument), __VA_ARGS__ }
#define PART(ID, name, meaning) [COLUMN_PARTS + PART_##ID] = TIME(#name "_ns", #ID, get_part, PART_##ID, .excludes = BY_DISPATCH, .is_optional = true),
#define COUNTER(ID, field) [COLUMN_COUNTERS + COUNTER_##ID] = { field, #ID, STYLE_COUNT, .get = get_counter, .excludes = BY_KIND_OF_EXIT | NO_SUMS, .part = COUNTER_##ID },
#define OF_CAUSE(field, heading, getter) { field, heading, STYLE_TEXT, .get = getter, .needs = BY_CAUSE, .is_optional = true }
#define FIGURE(figure, field, heading, style) [COLUMN_FIGURES + (figure)] = { field, heading, style, .get = get_figure, .needs = BY_DISPATCH, .part = (figure) }

const struct column columns[COLUMN_COUNT] = {
	[COLUMN_TIME] = { "time", "TIME", STYLE_INSTANT, .get = get_time, .needs = BY_EXIT },
	[COLUMN_VM] = { "vm", "VM", STYLE_TEXT, .get = get_vm, .needs = BY_VM },
	[COLUMN_KNOWN_AS] = { NULL, "VM", STYLE_TEXT, .get = get_known_as, .needs = BY_VM },
	[COLUMN_TENANT] = { NULL, "TENANT", STYLE_TEXT, .get = get_tenant, .needs = BY_VM, .is_optional = true },
	[COLUMN_VM_ID] = { "vm_id", "ID", STYLE_TEXT, .get = get_vm_id, .needs = BY_VM },
	[COLUMN_PID] = { "pid", "PID", STYLE_ID, .get = get_pid, .needs = BY_VM },
	[COLUMN_VCPU] = { "vcpu", "VCPU", STYLE_ID, .get = get_vcpu, .needs = BY_VCPU },
	[COLUMN_REASON] = { "reason", "REASON", STYLE_TEXT, .get = get_reason, .needs = BY_REASON },
	[COLUMN_CODE] = { "code", "CODE", STYLE_ID, .get = get_code, .needs = BY_REASON },
	[COLUMN_CLASS] = { "class", "CLASS", STYLE_TEXT, .get = get_class, .needs = BY_REASON },
	[COLUMN_NESTED] = { "nested", "NESTED", STYLE_FLAG, .get = get_nested, .needs = BY_KIND_OF_EXIT },
	[COLUMN_CAUSE_KIND] = OF_CAUSE("cause_kind", "KIND", get_cause_kind),
	[COLUMN_CAUSE] = { "cause", "CAUSE", STYLE_TEXT, .get = get_cause, .needs = BY_CAUSE },
	[COLUMN_CAUSE_NAME] = OF_CAUSE("cause_name", "NAME", get_cause_name),
	[COLUMN_ACCESS] = OF_CAUSE("access", "ACCESS", get_access),
	[COLUMN_DETAIL] = OF_CAUSE("detail", "DETAIL", get_detail),
	[COLUMN_CAUSE_IN_FULL] = { NULL, "CAUSE", STYLE_TEXT, .get = get_cause_in_full, .needs = BY_CAUSE },
	[COLUMN_RIP] = { "rip", "RIP", STYLE_TEXT, .get = get_rip, .needs = BY_RIP },
	[COLUMN_SYMBOL] = { "symbol", "SYMBOL", STYLE_TEXT, .get = get_symbol, .needs = BY_RIP, .is_optional = true },
	[COLUMN_EXITS] = { "exits", "EXITS", STYLE_COUNT, .get = get_exits, .excludes = NO_SUMS },
	[COLUMN_TIMED] = { "timed", "TIMED", STYLE_COUNT, .get = get_timed, .excludes = NO_SUMS, .needs_timing = true },
	[COLUMN_STALL] = TIME("stall_ns", "STALL", get_stall, 0, .excludes = BY_DISPATCH),
	EACH_PART(PART)
	[COLUMN_P50] = TIME("p50_ns", "P50", get_percentile, 50, .excludes = NO_SUMS),
	[COLUMN_P99] = TIME("p99_ns", "P99", get_percentile, 99, .excludes = NO_SUMS),
	[COLUMN_MAX] = TIME("max_ns", "MAX", get_percentile, 100, .excludes = NO_SUMS),
	[COLUMN_GUEST] = { "guest_ns", "GUEST", STYLE_DURATION, .get = get_guest, .excludes = BY_KIND_OF_EXIT, .needs_timing = true },
	[COLUMN_CPU] = { "cpu_ns", "CPU", STYLE_DURATION, .get = get_cpu, .excludes = BY_KIND_OF_EXIT },
	EACH_COUNTER(COUNTER)
	FIGURE(FIGURE_EXITS, "exits", "EXITS", STYLE_COUNT),
	FIGURE(FIGURE_FAST_PATH, "fast_path", "FAST", STYLE_COUNT),
	FIGURE(FIGURE_DIRECT, "direct", "DIRECT", STYLE_COUNT),
	FIGURE(FIGURE_TABLE, "table", "TABLE", STYLE_COUNT),
	FIGURE(FIGURE_OTHER, "other", "OTHER", STYLE_COUNT),
	FIGURE(FIGURE_THUNK_HITS, "thunk_hits", "AT-DISPATCH", STYLE_COUNT),
	FIGURE(FIGURE_HANDLER_CALLS, "handler_calls", "CALLS", STYLE_COUNT),
	FIGURE(FIGURE_HANDLER_NS, "handler_ns", "OWN-TIME", STYLE_DURATION),
	FIGURE(FIGURE_WALKS, "walks", "WALKS", STYLE_COUNT),
	FIGURE(FIGURE_ALL_THUNK_HITS, "all_thunk_hits", "THUNKS", STYLE_COUNT),
	[COLUMN_HANDLER] = { "handler", "HANDLER", STYLE_TEXT, .get = get_handler, .needs = BY_DISPATCH },
	[COLUMN_APICV] = { NULL, "APICV", STYLE_INHIBITS, .get = get_apicv, .needs = BY_VM },
	[COLUMN_OWNS_CR0_WP] = { NULL, "OWNS-CR0.WP", STYLE_TRISTATE, .get = get_owns_cr0_wp, .needs = BY_VM },
	[COLUMN_FB_CLEAR] = { NULL, "FB_CLEAR-TOGGLE", STYLE_TRISTATE, .get = get_fb_clear, .needs = BY_VM },
	[COLUMN_FB_CLEAR_RATE] = { NULL, "TOGGLE-MSRS/S", STYLE_RATE, .get = get_fb_clear_rate, .needs = BY_VM },
	[COLUMN_VCPUS] = { NULL, "VCPUS", STYLE_ID, .get = get_vcpus },
	[COLUMN_RATE] = { NULL, "EXITS/S", STYLE_RATE, .get = get_rate },
	[COLUMN_STALL_SHARE] = { NULL, "STALL%", STYLE_SHARE, .get = get_stall_share, .needs_timing = true },
	[COLUMN_POLL_SHARE] = { NULL, "POLL%", STYLE_SHARE, .get = get_part_share, .needs_timing = true, .part = PART_POLL },
	[COLUMN_GUEST_SHARE] = { NULL, "GUEST%", STYLE_SHARE, .get = get_guest_share, .excludes = BY_KIND_OF_EXIT, .needs_timing = true },
	[COLUMN_CPU_SHARE] = { NULL, "CPU%", STYLE_SHARE, .get = get_cpu_share, .excludes = BY_KIND_OF_EXIT },
	[COLUMN_VCPU_CPU_SHARE] = { NULL, "VCPU-CPU%", STYLE_SHARE, .get = get_vcpu_cpu_share, .needs = BY_VM },
	[COLUMN_OTHER_CPU_SHARE] = { NULL, "OTHER-CPU%", STYLE_SHARE, .get = get_other_cpu_share, .needs = BY_VM },
	[COLUMN_MOSTLY] = { NULL, "MOSTLY", STYLE_TEXT, .get = get_mostly, .needs_timing = true },
	/* The default order: the stall, and for a reason also the polling that it causes. */
	[COLUMN_COST] = TIME(NULL, "COST", get_cost, 0),
};
/* clang-format on */

bool column_applies(enum column_id id, unsigned by)
{
	return (!columns[id].needs || by & columns[id].needs) && !(by & columns[id].excludes);
}

bool column_is_field(enum column_id id, unsigned by)
{
	return columns[id].field && column_applies(id, by);
}

struct cell column_cell(enum column_id id, const struct report *report, const struct group *group)
{
	const struct column *column = &columns[id];

	if ((column->needs_timing && !report->snapshot->timed) ||
	    (column->needs & BY_VM && !group->vm))
		return (struct cell){ .number = UNKNOWN };
	return column->get(report, group, column->part);
}

/* Tells apart two rows that would otherwise read the same. */
static struct phrase suffix_of(enum column_id id, unsigned by, const struct group *group)
{
	bool is_cause = id == COLUMN_CAUSE || id == COLUMN_CAUSE_IN_FULL;

	if (group->nested && (by & BY_REASON  ? id == COLUMN_REASON
			      : by & BY_CAUSE ? is_cause
					      : id == COLUMN_RIP))
		return (struct phrase){ " (L2)" };
	return (struct phrase){ "" };
}

static struct phrase say_number(enum column_style style, uint64_t number)
{
	struct phrase plain = { "?" };

	if (style == STYLE_COUNT)
		return say_count(number);
	if (style == STYLE_DURATION)
		return say_duration(number);
	if (style == STYLE_SHARE)
		return say_share(number);
	if (style == STYLE_RATE)
		return say_rate(number);
	if (style == STYLE_INSTANT)
		return say_instant(number);
	if (style == STYLE_TRISTATE && number)
		return number == TRISTATE_YES ? (struct phrase){ "yes" } : (struct phrase){ "no" };
	if (style != STYLE_TRISTATE && number != UNKNOWN)
		snprintf(plain.text, sizeof(plain.text), "%lu", number);
	return plain;
}

static void write_inhibits(FILE *out, const struct host_facts *host, uint64_t inhibits)
{
	const char *separator = "off: ";

	if (!inhibits)
		fputs("on", out);
	for (unsigned bit = 0; bit < INHIBITS; bit++)
		if (inhibits >> bit & 1) {
			fprintf(out, "%s%s", separator, inhibit_of(host, bit).name);
			separator = ", ";
		}
}

static void write_cell(FILE *out, enum column_id id, const struct report *report,
		       const struct group *group)
{
	static const char *const source_marks[] = { " ", " ", "d", "i", "p" };
	const struct column *column = &columns[id];
	struct cell cell = column_cell(id, report, group);

	if (column->style == STYLE_TEXT)
		fputs(!cell.text ? "?" : *cell.text ? cell.text : "-", out);
	else if (column->style == STYLE_INHIBITS && cell.number != UNKNOWN)
		write_inhibits(out, &report->snapshot->host, cell.number);
	/* If no exit ended there is no percentile, so the cell is "-" and not "?". */
	else if (cell.number == UNKNOWN && report->snapshot->timed && column->get == get_percentile)
		fputc('-', out);
	else
		fputs(say_number(column->style, cell.number).text, out);
	if (column->get == get_figure)
		fputs(source_marks[cell.source], out);
	fputs(suffix_of(id, report->by, group).text, out);
}

char *column_text(enum column_id id, const struct report *report, const struct group *group)
{
	if (id == COLUMN_KNOWN_AS && group->vm)
		return vm_label(&group->vm->identity, group->name_is_shared);

	char text[2 * NAME_SIZE] = "";
	FILE *out = allocated(fmemopen(text, sizeof(text) - 1, "w"));

	write_cell(out, id, report, group);
	fclose(out);

	char *safe = text_for_terminal(text);

	if (id != COLUMN_TENANT)
		return safe;

	char *cut = text_fit(safe, TABLE_NAME_WIDTH);

	free(safe);
	return cut;
}

char *column_text_within(enum column_id id, const struct report *report, const struct group *group,
			 int width)
{
	return id == COLUMN_KNOWN_AS && group->vm
		       ? vm_narrow_label(report->snapshot, group->vm, width)
		       : column_text(id, report, group);
}

bool column_is_left_aligned(enum column_id id)
{
	enum column_style style = columns[id].style;

	return style == STYLE_TEXT || style == STYLE_TRISTATE || style == STYLE_INHIBITS;
}
