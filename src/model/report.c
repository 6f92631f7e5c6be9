#include "model/report.h"

#include <string.h>

/* The vCPUs that share a group's VM and vCPU, and their reasons. */
struct scope {
	uint64_t order;
	struct group whole;
	VEC(struct reason_row) reasons;
};

struct builder {
	struct report *report;
	const struct filter *filter;
	struct place within;
	VEC(struct scope) scopes;
	VEC(const char *) names; /* of all VMs, sorted */
};

bool same_place(struct place a, struct place b)
{
	return a.serial == b.serial && a.vcpu == b.vcpu && a.key == b.key;
}

static bool covers(uint64_t wanted, uint64_t actual)
{
	return wanted == ANY || wanted == actual;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool name_is_shared(const struct builder *builder, const struct vm *vm)
{
	const char *name = vm_known_as(vm), **first = builder->names.items;
	const char **found =
		bsearch(&name, first, builder->names.count, sizeof(name), compare_names);

	return (found > first && !strcmp(found[-1], name)) ||
	       (found + 1 < first + builder->names.count && !strcmp(found[1], name));
}

static void set_vm(const struct builder *builder, struct group *group, const struct vm *vm)
{
	group->vm = vm;
	group->place.serial = vm->serial;
	group->name_is_shared = name_is_shared(builder, vm);
}

/* A later VM of a process has no other threads of its own: an earlier one is charged for them. */
static uint64_t own_other_cpu_ns(const struct vm *vm)
{
	return vm->identity.ordinal && vm->other_cpu_ns == UNKNOWN ? 0 : vm->other_cpu_ns;
}

static struct scope *scope_of(struct builder *builder, const struct vm *vm, const struct vcpu *vcpu)
{
	unsigned by = builder->report->by;
	struct scope *scope = vec_get(builder->scopes, (by & BY_VM ? vm->serial << 32 : 0) |
							       (by & BY_VCPU ? vcpu->id : 0));

	if (!scope->whole.vcpus) {
		scope->whole.place = builder->within;
		if (by & BY_VM || builder->within.serial != ANY)
			set_vm(builder, &scope->whole, vm);
		if (by & BY_VCPU)
			scope->whole.place.vcpu = vcpu->id;
		/* The VM's other threads belong to no vCPU. */
		else if (by & BY_VM && builder->within.vcpu == ANY && !builder->filter->vcpus.count)
			scope->whole.cpu_ns = own_other_cpu_ns(vm);
	}
	return scope;
}

static bool takes_reason(const struct builder *builder, uint64_t key)
{
	return covers(builder->within.key, key) &&
	       filter_takes_reason(builder->filter, builder->report->snapshot->host.isa, key);
}

static void add_vcpu(struct builder *builder, const struct vm *vm, const struct vcpu *vcpu)
{
	struct report *report = builder->report;
	struct scope *scope = scope_of(builder, vm, vcpu);
	struct group *whole = &scope->whole;

	whole->vcpus++;
	whole->guest_ns += vcpu->guest_ns;
	whole->wall_ns += vcpu->guest_ns;
	whole->cpu_ns = add_known(whole->cpu_ns, vcpu->cpu_ns);
	vec_each(row, vcpu->rows) {
		whole->wall_ns += tally_total_ns(&row->tally);
		if (!takes_reason(builder, row->key))
			continue;
		tally_add(&whole->tally, &row->tally);
		if (report->by & BY_REASON)
			tally_add(&vec_get(scope->reasons, row->key)->tally, &row->tally);
	}
	if (vcpu->unfinished.age_ns && takes_reason(builder, vcpu->unfinished.key))
		*vec_push(report->unfinished) = (struct stuck_vcpu){ vm, vcpu };
}

static void add_groups(struct report *report, const struct scope *scope)
{
	struct group *total = &report->total;

	total->vcpus += scope->whole.vcpus;
	total->guest_ns += scope->whole.guest_ns;
	total->wall_ns += scope->whole.wall_ns;
	total->cpu_ns = add_known(total->cpu_ns, scope->whole.cpu_ns);
	tally_add(&total->tally, &scope->whole.tally);
	if (!(report->by & BY_REASON))
		*vec_push(report->groups) = scope->whole;
	vec_each(row, scope->reasons) {
		struct group *group = vec_push(report->groups);

		*group = scope->whole;
		group->place.key = row->key;
		group->reason = reason_of(report->snapshot->host.isa, row->key);
		group->tally = row->tally;
	}
}

static int oldest_first(const void *left, const void *right)
{
	uint64_t a = ((const struct stuck_vcpu *)left)->vcpu->unfinished.age_ns;
	uint64_t b = ((const struct stuck_vcpu *)right)->vcpu->unfinished.age_ns;

	return (a < b) - (a > b);
}

void report_build(struct report *report, const struct snapshot *snapshot,
		  const struct filter *filter, struct place within, unsigned by)
{
	struct builder builder = { .report = report, .filter = filter, .within = within };

	*report = (struct report){ .snapshot = snapshot, .by = by, .total.place = within };
	if (within.key != ANY)
		report->total.reason = reason_of(snapshot->host.isa, within.key);
	vec_each(vm, snapshot->vms)
		*vec_push(builder.names) = vm_known_as(vm);
	if (!builder.names.count)
		return;
	qsort(builder.names.items, builder.names.count, sizeof(char *), compare_names);

	vec_each(vm, snapshot->vms) {
		if (!covers(within.serial, vm->serial) || !filter_takes_vm(filter, vm))
			continue;
		if (within.serial != ANY)
			set_vm(&builder, &report->total, vm);
		vec_each(vcpu, vm->vcpus)
			if (covers(within.vcpu, vcpu->id) && filter_takes_vcpu(filter, vcpu->id))
				add_vcpu(&builder, vm, vcpu);
	}
	vec_each(scope, builder.scopes) {
		add_groups(report, scope);
		vec_free(scope->reasons);
	}
	if (report->unfinished.count)
		qsort(report->unfinished.items, report->unfinished.count, sizeof(struct stuck_vcpu),
		      oldest_first);
	vec_free(builder.scopes);
	vec_free(builder.names);
}

void report_free(struct report *report)
{
	vec_free(report->groups);
	vec_free(report->unfinished);
}

const char *group_mostly(const struct group *group)
{
	uint64_t most = group->place.key == ANY ? group->guest_ns : 0;
	const char *name = most ? "guest" : NULL;

	for (int part = 0; part < PARTS; part++)
		if (group->tally.ns[part] > most) {
			most = group->tally.ns[part];
			name = part_names[part];
		}
	return name;
}
