#include "model/report.h"

#include <stdio.h>
#include <string.h>

#include "model/group_index.h"

/* The vCPUs that share a group's VM and vCPU. */
struct scope {
	uint64_t order;
	struct group whole; /* its tally is used only without BY_KIND_OF_EXIT */
};

struct builder {
	struct report *report;
	const struct filter *filter;
	struct group_key within;
	bool with_histograms;
	VEC(struct scope) scopes;
	struct group_index kinds; /* of the report's groups */
	size_t groups_by_place[ROWS_PER_VCPU];
	VEC(const char *) names; /* of all VMs, sorted */
};

int compare_group_keys(const void *a, const void *b)
{
	return compare_words(a, b, sizeof(struct group_key) / sizeof(uint64_t));
}

bool same_group_key(struct group_key a, struct group_key b)
{
	return !compare_group_keys(&a, &b);
}

static bool covers(uint64_t wanted, uint64_t actual)
{
	return wanted == ANY || wanted == actual;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_names(struct builder *builder, const struct snapshot *snapshot)
{
	vec_each(vm, snapshot->vms)
		*vec_push(builder->names) = vm_known_as(vm);
	if (builder->names.count)
		qsort(builder->names.items, builder->names.count, sizeof(char *), compare_names);
}

static bool name_is_shared(const struct builder *builder, const struct vm *vm)
{
	const char *name = vm_known_as(vm), **first = builder->names.items;
	const char **found =
		first ? bsearch(&name, first, builder->names.count, sizeof(name), compare_names)
		      : NULL;

	if (!found)
		return false;
	return (found > first && !strcmp(found[-1], name)) ||
	       (found + 1 < first + builder->names.count && !strcmp(found[1], name));
}

static void set_vm(const struct builder *builder, struct group *group, const struct vm *vm)
{
	group->vm = vm;
	group->group_key.serial = vm->serial;
	group->name_is_shared = name_is_shared(builder, vm);
}

/* When a process has several VMs, an earlier VM is charged for the other threads. */
static uint64_t own_other_cpu_ns(const struct vm *vm)
{
	return vm->identity.ordinal && vm->other_cpu_ns == UNKNOWN ? 0 : vm->other_cpu_ns;
}

static uint64_t order_of(unsigned by, uint64_t serial, uint64_t vcpu)
{
	return (by & BY_VM ? serial << 32 : 0) | (by & BY_VCPU ? vcpu : 0);
}

static struct scope *scope_of(struct builder *builder, const struct vm *vm, const struct vcpu *vcpu)
{
	unsigned by = builder->report->by;
	struct scope *scope = vec_get(builder->scopes, order_of(by, vm->serial, vcpu->id));

	if (!scope->whole.vcpus) {
		scope->whole.group_key = builder->within;
		if (by & BY_VM || builder->within.serial != ANY)
			set_vm(builder, &scope->whole, vm);
		if (by & BY_VCPU)
			scope->whole.group_key.vcpu = vcpu->id;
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

/* Adds to a group key those parts of a cause key that the dimensions ask for. */
static struct group_key narrow_key(struct group_key group_key, struct cause_key cause, unsigned by)
{
	bool is_other = kind_of_flags(cause.key) == CAUSE_OTHER;

	cause.key &= ~CAUSE_UNSUPPORTED; /* no row shows it */
	if (by & BY_REASON)
		group_key.key = reason_key(cause);
	if (by & BY_CAUSE_OR_RIP)
		group_key.cause_flags =
			cause.key &
			(by & BY_CAUSE || is_other ? CAUSE_FLAGS | KEY_NESTED : KEY_NESTED);
	if (by & BY_RIP)
		group_key.cause_flags |= cause.key & KEY_NO_EXIT_YET;
	if (by & BY_CAUSE)
		group_key.operand = cause.operand;
	if (by & BY_RIP)
		group_key.rip = cause.rip;
	return group_key;
}

static void set_group_key(struct group *group, struct group_key group_key, enum isa_id isa)
{
	group->group_key = group_key;
	if (group_key.key != ANY)
		group->reason = reason_of(isa, group_key.key);
	group->nested = group_key.cause_flags == ANY ? group->reason.nested
						     : group_key.cause_flags & KEY_NESTED;
	if (group_key.operand != ANY)
		group->cause = describe_cause(isa, group_key.cause_flags, group_key.operand);
	if (group_key.rip != ANY && group_key.rip != NO_RIP)
		snprintf(group->rip, sizeof(group->rip), "0x%lx", group_key.rip);
	else if (group_key.rip != ANY && kind_of_flags(group_key.cause_flags) == CAUSE_OTHER)
		snprintf(group->rip, sizeof(group->rip), "other");
}

static struct group *group_of_key(struct builder *builder, const struct vm *vm,
				  struct group_key group_key)
{
	struct report *report = builder->report;
	size_t number = group_index_number(&builder->kinds, &group_key);

	if (number == report->groups.count) {
		struct group *group = vec_push(report->groups);

		group->lstar = vm->config.lstar;
		set_group_key(group, group_key, report->snapshot->host.isa);
	}
	return &report->groups.items[number];
}

static struct cause_key unknown_cause(uint64_t key)
{
	return (struct cause_key){ key | flags_of_kind(CAUSE_UNKNOWN), 0, NO_RIP };
}

static bool is_within(const struct builder *builder, struct cause_key cause)
{
	return builder->within.cause_flags == ANY ||
	       same_group_key(narrow_key(builder->within, cause, BY_CAUSE), builder->within);
}

static inline void add_exits(const struct builder *builder, struct group *group,
			     const struct vm *vm, const struct tally *tally)
{
	if (group->lstar != vm->config.lstar)
		group->lstar = 0;
	if (builder->with_histograms)
		tally_add(&group->tally, tally);
	else
		tally_add_sums(&group->tally, tally);
}

/* The vCPUs of a scope tend to have the same reasons, so the group of each place is remembered. */
static struct group *group_of_reason(struct builder *builder, const struct group *whole,
				     const struct vm *vm, uint64_t key, size_t place)
{
	struct report *report = builder->report;
	size_t *number = &builder->groups_by_place[place % ROWS_PER_VCPU];
	struct group *group =
		*number < report->groups.count ? &report->groups.items[*number] : NULL;

	if (!group || group->group_key.key != key ||
	    group->group_key.vcpu != whole->group_key.vcpu ||
	    group->group_key.serial != whole->group_key.serial) {
		group = group_of_key(builder, vm,
				     narrow_key(whole->group_key, unknown_cause(key), report->by));
		*number = group - report->groups.items;
	}
	return group;
}

static void add_reasons(struct builder *builder, struct group *whole, const struct vm *vm,
			const struct vcpu *vcpu)
{
	const struct report *report = builder->report;
	bool takes_all = builder->within.key == ANY && !builder->filter->reasons.count;
	bool has_probes = report->by & BY_KIND_OF_EXIT && report->snapshot->features & ANY_PROBES;

	vec_each(row, vcpu->rows) {
		struct group *group = whole;

		if ((!takes_all && !takes_reason(builder, row->key)) ||
		    (report->by & BY_DISPATCH && row->key & KEY_NO_EXIT_YET) ||
		    !is_within(builder, unknown_cause(row->key)))
			continue;
		if (report->by & BY_KIND_OF_EXIT)
			group = group_of_reason(builder, whole, vm, row->key,
						row - vcpu->rows.items);
		if (has_probes)
			probe_counts_add(&group->probed, &row->probed);
		add_exits(builder, group, vm, &row->tally);
	}
}

static void add_causes(struct builder *builder, struct group *whole, const struct vm *vm,
		       const struct vcpu *vcpu)
{
	unsigned by = builder->report->by;

	vec_each(row, vcpu->causes.rows)
		if (takes_reason(builder, reason_key(row->cause)) && is_within(builder, row->cause))
			add_exits(builder,
				  by & BY_KIND_OF_EXIT ? group_of_key(builder, vm,
								      narrow_key(whole->group_key,
										 row->cause, by))
						       : whole,
				  vm, &row->tally);
}

static void add_vcpu(struct builder *builder, const struct vm *vm, const struct vcpu *vcpu)
{
	struct report *report = builder->report;
	struct group *whole = &scope_of(builder, vm, vcpu)->whole;
	bool by_cause_key = report->snapshot->features & WITH_CAUSES &&
			    (report->by & BY_CAUSE_OR_RIP || builder->within.cause_flags != ANY);

	whole->vcpus++;
	whole->guest_ns += vcpu->guest_ns;
	whole->wall_ns += vcpu->guest_ns;
	whole->cpu_ns = add_known(whole->cpu_ns, vcpu->cpu_ns);
	counters_add(whole->counters, vcpu->counters);
	vec_each(row, vcpu->rows)
		whole->wall_ns += tally_total_ns(&row->tally);
	(by_cause_key ? add_causes : add_reasons)(builder, whole, vm, vcpu);
	if (vcpu->unfinished.age_ns && takes_reason(builder, vcpu->unfinished.key))
		*vec_push(report->unfinished) = (struct stuck_vcpu){ vm, vcpu };
}

static void add_vcpu_time(struct group *sum, const struct group *more)
{
	sum->vcpus += more->vcpus;
	sum->guest_ns += more->guest_ns;
	sum->wall_ns += more->wall_ns;
	sum->cpu_ns = add_known(sum->cpu_ns, more->cpu_ns);
	counters_add(sum->counters, more->counters);
}

/* A scope's figures are complete only once all vCPUs have been added. */
static void finish_groups(struct builder *builder)
{
	struct report *report = builder->report;

	if (report->groups.count)
		qsort(report->groups.items, report->groups.count, sizeof(struct group),
		      compare_group_keys);
	vec_each(group, report->groups) {
		const struct scope *scope =
			vec_find(builder->scopes, order_of(report->by, group->group_key.serial,
							   group->group_key.vcpu));

		group->vm = scope->whole.vm;
		group->name_is_shared = scope->whole.name_is_shared;
		add_vcpu_time(group, &scope->whole);
	}
	vec_reserve(report->groups, builder->scopes.count);
	vec_each(scope, builder->scopes) {
		add_vcpu_time(&report->total, &scope->whole);
		if (!(report->by & BY_KIND_OF_EXIT))
			*vec_push(report->groups) = scope->whole;
	}
	vec_each(group, report->groups)
		tally_add(&report->total.tally, &group->tally);
}

static int oldest_first(const void *left, const void *right)
{
	uint64_t a = ((const struct stuck_vcpu *)left)->vcpu->unfinished.age_ns;
	uint64_t b = ((const struct stuck_vcpu *)right)->vcpu->unfinished.age_ns;

	return (a < b) - (a > b);
}

static void build(struct report *report, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within, unsigned by,
		  bool with_histograms)
{
	struct builder builder = { .report = report,
				   .filter = filter,
				   .within = within,
				   .with_histograms = with_histograms };

	*report = (struct report){ .snapshot = snapshot, .by = by };
	if (by & BY_VM && within.serial == ANY)
		vec_reserve(builder.scopes, snapshot->vms.count);
	set_group_key(&report->total, within, snapshot->host.isa);
	if (by & BY_VM || within.serial != ANY)
		list_names(&builder, snapshot);
	vec_each(vm, snapshot->vms) {
		if (!covers(within.serial, vm->serial) || !filter_takes_vm(filter, &vm->identity))
			continue;
		if (within.serial != ANY)
			set_vm(&builder, &report->total, vm);
		vec_each(vcpu, vm->vcpus)
			if (covers(within.vcpu, vcpu->id) && filter_takes_vcpu(filter, vcpu->id))
				add_vcpu(&builder, vm, vcpu);
	}
	finish_groups(&builder);
	if (report->unfinished.count)
		qsort(report->unfinished.items, report->unfinished.count, sizeof(struct stuck_vcpu),
		      oldest_first);
	group_index_free(&builder.kinds);
	vec_free(builder.scopes);
	vec_free(builder.names);
}

void report_build(struct report *report, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within, unsigned by)
{
	build(report, snapshot, filter, within, by, true);
}

void report_build_sums(struct report *report, const struct snapshot *snapshot,
		       const struct filter *filter, struct group_key within)
{
	build(report, snapshot, filter, within, 0, false);
}

void report_keep(struct report *report, keeps_group *keeps, const void *context)
{
	size_t kept = 0;

	vec_each(group, report->groups)
		if (!keeps(group, context))
			tally_free(&group->tally);
		else if (&report->groups.items[kept++] != group)
			report->groups.items[kept - 1] = *group;
	report->groups.count = kept;
}

static void free_groups(struct report *report)
{
	vec_each(group, report->groups)
		tally_free(&group->tally);
	vec_free(report->groups);
}

static int earliest_first(const void *a, const void *b)
{
	return compare_words(&((const struct group *)a)->ended_ns,
			     &((const struct group *)b)->ended_ns, 1);
}

void report_build_exits(struct report *report, const struct snapshot *snapshot,
			const struct filter *filter)
{
	struct builder builder = { .report = report, .filter = filter, .within = WHOLE_HOST };

	report_build(report, snapshot, filter, WHOLE_HOST, 0);
	free_groups(report);
	report->by = BY_VM | BY_VCPU | BY_KIND_OF_EXIT | BY_EXIT;
	list_names(&builder, snapshot);
	vec_each(exit, snapshot->slow_exits) {
		const struct vm *vm = vec_find(snapshot->vms, exit->serial);

		if (!vm || !filter_takes_vm(filter, &vm->identity) ||
		    !filter_takes_vcpu(filter, exit->vcpu) ||
		    !takes_reason(&builder, reason_key(exit->cause)))
			continue;

		struct group *group = vec_push(report->groups);

		set_group_key(group, narrow_key(WHOLE_HOST, exit->cause, report->by),
			      snapshot->host.isa);
		set_vm(&builder, group, vm);
		group->group_key.vcpu = exit->vcpu;
		group->lstar = vm->config.lstar;
		group->ended_ns = exit->ended_ns;
		memcpy(group->tally.ns, exit->ns, sizeof(exit->ns));
	}
	if (report->groups.count)
		qsort(report->groups.items, report->groups.count, sizeof(struct group),
		      earliest_first);
	vec_free(builder.names);
}

void report_free(struct report *report)
{
	free_groups(report);
	tally_free(&report->total.tally);
	vec_free(report->unfinished);
}

const char *group_mostly(const struct group *group)
{
	enum part part = largest_part(group->tally.ns, STALL_PARTS);

	return group->tally.ns[part] ? parts[part].name : "";
}
