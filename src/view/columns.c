#include "view/columns.h"

#include <stdio.h>
#include <string.h>

#include "view/text.h"
#include "view/units.h"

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
GETTER(vcpu, number, group->place.vcpu)
GETTER(reason, text, group->reason.name)
GETTER(code, number, group->reason.has_code ? group->reason.code : UNKNOWN)
GETTER(class, text, group->reason.class)
GETTER(nested, number, group->reason.nested)
GETTER(exits, number, group->tally.exits)
GETTER(timed, number, group->tally.timed)
GETTER(stall, number, tally_stall_ns(&group->tally))
GETTER(part, number, group->tally.ns[part])
GETTER(percentile, number, tally_percentile(&group->tally, part))
GETTER(guest, number, group->guest_ns)
GETTER(cpu, number, group->cpu_ns)
GETTER(vcpus, number, group->vcpus)
GETTER(rate, number, rate_of(group->tally.exits, report->snapshot->duration_ns))
GETTER(stall_share, number, share_of(tally_stall_ns(&group->tally), group->wall_ns))
GETTER(part_share, number, share_of(group->tally.ns[part], group->wall_ns))
GETTER(guest_share, number, share_of(group->guest_ns, group->wall_ns))
GETTER(cpu_share, number, share_of(group->cpu_ns, report->snapshot->duration_ns))
GETTER(vcpu_cpu_share, number, share_of(vm_vcpu_cpu_ns(group->vm), report->snapshot->duration_ns))
GETTER(other_cpu_share, number, share_of(group->vm->other_cpu_ns, report->snapshot->duration_ns))
GETTER(mostly, text, group_mostly(group))
GETTER(cost, number, tally_stall_ns(&group->tally) + (group->place.key == ANY ? 0 : group->tally.ns[PART_POLL]))

#define TIME(field, heading, getter, argument) { field, heading, STYLE_DURATION, .get = getter, .needs_timing = true, .part = (argument) }
#define PART(part, field, heading) [COLUMN_PARTS + (part)] = TIME(field, heading, get_part, part)

const struct column columns[COLUMN_COUNT] = {
	[COLUMN_VM] = { "vm", "VM", STYLE_TEXT, .get = get_vm, .needs = BY_VM },
	[COLUMN_KNOWN_AS] = { NULL, "VM", STYLE_TEXT, .get = get_known_as, .needs = BY_VM },
	[COLUMN_TENANT] = { NULL, "TENANT", STYLE_TEXT, .get = get_tenant, .needs = BY_VM },
	[COLUMN_VM_ID] = { "vm_id", "ID", STYLE_TEXT, .get = get_vm_id, .needs = BY_VM },
	[COLUMN_PID] = { "pid", "PID", STYLE_ID, .get = get_pid, .needs = BY_VM },
	[COLUMN_VCPU] = { "vcpu", "VCPU", STYLE_ID, .get = get_vcpu, .needs = BY_VCPU },
	[COLUMN_REASON] = { "reason", "REASON", STYLE_TEXT, .get = get_reason, .needs = BY_REASON },
	[COLUMN_CODE] = { "code", "CODE", STYLE_ID, .get = get_code, .needs = BY_REASON },
	[COLUMN_CLASS] = { "class", "CLASS", STYLE_TEXT, .get = get_class, .needs = BY_REASON },
	[COLUMN_NESTED] = { "nested", "NESTED", STYLE_FLAG, .get = get_nested, .needs = BY_REASON },
	[COLUMN_EXITS] = { "exits", "EXITS", STYLE_COUNT, .get = get_exits },
	[COLUMN_TIMED] = { "timed", "TIMED", STYLE_COUNT, .get = get_timed, .needs_timing = true },
	[COLUMN_STALL] = TIME("stall_ns", "STALL", get_stall, 0),
	PART(PART_KERNEL, "kernel_ns", "KERNEL"),
	PART(PART_VMM, "vmm_ns", "VMM"),
	PART(PART_BLOCKED, "blocked_ns", "BLOCKED"),
	PART(PART_RUNQUEUE, "runqueue_ns", "RUNQUEUE"),
	PART(PART_POLL, "poll_ns", "POLL"),
	PART(PART_IDLE, "idle_ns", "IDLE"),
	PART(PART_STOPPED, "stopped_ns", "STOPPED"),
	[COLUMN_P50] = TIME("p50_ns", "P50", get_percentile, 50),
	[COLUMN_P99] = TIME("p99_ns", "P99", get_percentile, 99),
	[COLUMN_MAX] = TIME("max_ns", "MAX", get_percentile, 100),
	[COLUMN_GUEST] = { "guest_ns", "GUEST", STYLE_DURATION, .get = get_guest, .excludes = BY_REASON, .needs_timing = true },
	[COLUMN_CPU] = { "cpu_ns", "CPU", STYLE_DURATION, .get = get_cpu, .excludes = BY_REASON },
	[COLUMN_VCPUS] = { NULL, "VCPUS", STYLE_ID, .get = get_vcpus },
	[COLUMN_RATE] = { NULL, "EXITS/S", STYLE_RATE, .get = get_rate },
	[COLUMN_STALL_SHARE] = { NULL, "STALL%", STYLE_SHARE, .get = get_stall_share, .needs_timing = true },
	[COLUMN_POLL_SHARE] = { NULL, "POLL%", STYLE_SHARE, .get = get_part_share, .needs_timing = true, .part = PART_POLL },
	[COLUMN_GUEST_SHARE] = { NULL, "GUEST%", STYLE_SHARE, .get = get_guest_share, .excludes = BY_REASON, .needs_timing = true },
	[COLUMN_CPU_SHARE] = { NULL, "CPU%", STYLE_SHARE, .get = get_cpu_share, .excludes = BY_REASON },
	[COLUMN_VCPU_CPU_SHARE] = { NULL, "VCPU-CPU%", STYLE_SHARE, .get = get_vcpu_cpu_share, .needs = BY_VM },
	[COLUMN_OTHER_CPU_SHARE] = { NULL, "OTHER-CPU%", STYLE_SHARE, .get = get_other_cpu_share, .needs = BY_VM },
	[COLUMN_MOSTLY] = { NULL, "MOSTLY", STYLE_TEXT, .get = get_mostly, .needs_timing = true },
	/* The default order: the stall, and for a reason also the polling that it causes. */
	[COLUMN_COST] = TIME(NULL, "COST", get_cost, 0),
};
/* clang-format on */

bool column_applies(enum column_id id, unsigned by)
{
	return (by & columns[id].needs) == columns[id].needs && !(by & columns[id].excludes);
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

/* What tells a row from another that would read the same. */
static struct phrase suffix_of(enum column_id id, const struct group *group)
{
	struct phrase suffix = { "" };

	if (id == COLUMN_REASON && group->reason.nested)
		return (struct phrase){ " (L2)" };
	if (id == COLUMN_KNOWN_AS && group->name_is_shared) {
		const struct vm_identity *vm = &group->vm->identity;

		snprintf(suffix.text, sizeof(suffix.text), vm->ordinal ? "[%u.%u]" : "[%u]",
			 vm->pid, vm->ordinal + 1);
	}
	return suffix;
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
	if (number != UNKNOWN)
		snprintf(plain.text, sizeof(plain.text), "%lu", number);
	return plain;
}

char *column_text(enum column_id id, const struct report *report, const struct group *group)
{
	struct cell cell = column_cell(id, report, group);
	char text[NAME_SIZE + sizeof(struct phrase)];

	if (columns[id].style != STYLE_TEXT) {
		/* Not unknown: no exit ended, so there is no percentile. */
		bool none = cell.number == UNKNOWN && report->snapshot->timed &&
			    columns[id].get == get_percentile;

		return allocated(
			strdup(none ? "-" : say_number(columns[id].style, cell.number).text));
	}
	if (!cell.text)
		return allocated(strdup("?"));
	snprintf(text, sizeof(text), "%s%s", *cell.text ? cell.text : "-",
		 suffix_of(id, group).text);
	return text_for_terminal(text);
}
