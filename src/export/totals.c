#include "export/totals.h"

#include <string.h>
#include <sys/param.h>

#include "arch/x86/dispatch/figures.h"
#include "util/parse.h"

/* Half of a VM's cause rows are kept for causes this frequent, so a boot cannot use them up. */
#define HOT_CAUSE_RATE 100

/* What holds for all exits of one key in a snapshot. */
struct key_facts {
	uint64_t key, folded_key;
	uint64_t hits_per_exit; /* or UNKNOWN */
	const char *why_no_hits;
};

struct adding {
	struct totals *totals;
	const struct snapshot *snapshot;
	VEC(struct key_facts) keys;
};

static uint64_t fold_reason(struct totals *totals, uint64_t key)
{
	key = key & KEY_NO_EXIT_YET ?: key & KEY_OTHER ?: (uint32_t)key;
	if (totals->reasons.count >= MAX_HOST_REASONS && !vec_find(totals->reasons, key))
		key = KEY_OTHER;
	vec_get(totals->reasons, key)->reason = reason_of(totals->host.isa, key);
	return key;
}

static const char *why_no_hits(const struct snapshot *snapshot, const struct reason *reason)
{
	if (snapshot->dispatch->routes.problem)
		return snapshot->dispatch->routes.problem;
	if (thunks_are_active(snapshot->dispatch) == TRISTATE_UNKNOWN)
		return "the handler table's branch was not recognized";
	if (!reason->has_code)
		return "their exit codes are unknown";
	return reason->nested ? "a nested guest's exits may go to its hypervisor"
			      : "some may take the fast path";
}

static const struct key_facts *facts_of(struct adding *adding, uint64_t key)
{
	const struct snapshot *snapshot = adding->snapshot;
	struct key_facts *facts = vec_find(adding->keys, key);

	if (facts)
		return facts;
	facts = vec_get(adding->keys, key);
	facts->folded_key = fold_reason(adding->totals, key);
	facts->hits_per_exit = UNKNOWN;
	facts->why_no_hits = has_dispatch(snapshot->host.isa) ? "dispatch was not watched" : NULL;
	if (snapshot->features & WITH_DISPATCH) {
		struct group one = { .group_key.key = key,
				     .reason = reason_of(snapshot->host.isa, key),
				     .tally.exits = 1 };

		facts->hits_per_exit = dispatch_of(snapshot, &one).figures[FIGURE_THUNK_HITS].value;
		facts->why_no_hits = why_no_hits(snapshot, &one.reason);
	}
	return facts;
}

static void count(struct counters *counters, const struct tally *tally)
{
	counters->exits += tally->exits;
	counters->stall_ns += tally_stall_ns(tally);
}

/* The VM is NULL if only the host's totals take the row. */
static void add_row(struct adding *adding, struct vm_totals *vm, const struct reason_row *row)
{
	const struct key_facts *facts = facts_of(adding, row->key);
	struct host_reason *host = vec_get(adding->totals->reasons, facts->folded_key);

	tally_add(&host->tally, &row->tally);
	if (!vm)
		return;

	struct reason_total *total = vec_get(vm->reasons, facts->folded_key);

	count(&total->counters, &row->tally);
	for (int part = 0; part < PARTS; part++)
		vm->ns[part] += row->tally.ns[part];
	if (facts->hits_per_exit != UNKNOWN) {
		total->thunk_hits =
			add_known(total->thunk_hits, facts->hits_per_exit * row->tally.exits);
	} else if (row->tally.exits) {
		total->thunk_hits = UNKNOWN;
		host->why_no_thunk_hits = facts->why_no_hits;
	}
}

static struct cause_key without_address(struct cause_key cause, uint64_t reason)
{
	enum cause_kind kind = kind_of_flags(cause.key);
	uint64_t operand = cause.operand;

	if (kind == CAUSE_OTHER || kind == CAUSE_UNKNOWN || reason == KEY_OTHER)
		return other_cause(reason);
	if (kind == CAUSE_MMIO || kind == CAUSE_RAM)
		operand = 0;
	if (kind == CAUSE_CR)
		operand = operand >> CR_NUMBER_SHIFT << CR_NUMBER_SHIFT;
	return (struct cause_key){ reason | flags_of_kind(kind) |
					   (cause.key & CAUSE_WRITE ?: cause.key & CAUSE_READ),
				   operand, NO_RIP };
}

static bool has_cause(const struct vm_totals *vm, struct cause_key cause)
{
	vec_each(row, vm->causes)
		if (row->cause.key == cause.key && row->cause.operand == cause.operand)
			return true;
	return false;
}

/* A row is never taken back: its series would end, and each new one costs Prometheus memory. */
static void add_cause(struct adding *adding, struct vm_totals *vm, const struct cause_tally *row)
{
	uint64_t reason = facts_of(adding, reason_key(row->cause))->folded_key;
	struct cause_key cause = without_address(row->cause, reason);
	size_t max_rows = adding->totals->options.max_rows;
	bool is_hot = row->tally.exits >=
		      MAX(adding->snapshot->duration_ns, NS_PER_S) / (NS_PER_S / HOT_CAUSE_RATE);

	if (kind_of_flags(cause.key) != CAUSE_OTHER && !has_cause(vm, cause)) {
		if (vm->named_causes < (is_hot ? max_rows : max_rows / 2))
			vm->named_causes++;
		else
			cause = other_cause(reason);
	}
	count(&vec_get_wide(vm->causes, cause)->counters, &row->tally);
}

static void add_vcpu(struct adding *adding, struct vm_totals *vm, const struct vcpu *vcpu)
{
	const struct totals_options *options = &adding->totals->options;

	vec_each(row, vcpu->rows)
		add_row(adding, vm, row);
	if (vm && options->by & BY_VCPU) {
		bool fits = vm->vcpus.count < options->max_rows || vec_find(vm->vcpus, vcpu->id);
		struct vcpu_total *total = vec_get(vm->vcpus, fits ? vcpu->id : OTHER_VCPU);

		vec_each(row, vcpu->rows)
			count(&total->counters, &row->tally);
	}
	if (vm && options->by & BY_CAUSE)
		vec_each(row, vcpu->causes.rows)
			if (kind_of_flags(row->cause.key) != CAUSE_NONE)
				add_cause(adding, vm, row);
}

static struct vm_key key_of(const struct vm_identity *identity)
{
	struct vm_key key = { 0 };

	memcpy(&key, identity->id, strnlen(identity->id, sizeof(key)));
	return key;
}

static void free_vm(struct vm_totals *vm)
{
	vec_free(vm->reasons);
	vec_free(vm->vcpus);
	vec_free(vm->causes);
	culprit_totals_free(&vm->culprits);
	vec_free(vm->findings);
}

static void set_ended(struct vm_totals *vm, bool ended, uint64_t now_ns)
{
	vm->ended = ended;
	vm->ended_at_ns = now_ns;
	vm->end_was_shown = false;
}

static struct vm_totals *add_vm(struct totals *totals, const struct vm *vm)
{
	struct vm_key key = key_of(&vm->identity);
	struct vm_totals *total = vec_get_wide(totals->vms, key);

	/* A VM that comes back under another name gets new series, which start at 0. */
	if (total->ended && strcmp(total->identity.name, vm->identity.name) != 0) {
		free_vm(total);
		*total = (struct vm_totals){ .key = key };
	}
	if (!total->seen_in || total->ended)
		total->identity = vm->identity;
	set_ended(total, vm->ended && (total->ended || total->seen_in != totals->snapshots),
		  totals->clock_ns);
	total->seen_in = totals->snapshots;
	total->guest_ns += vm_guest_ns(vm);
	total->vcpu_cpu_ns = add_known(total->vcpu_cpu_ns, vm_vcpu_cpu_ns(vm));
	total->other_cpu_ns = add_known(total->other_cpu_ns, vm->other_cpu_ns);
	return total;
}

struct eviction {
	const struct totals *totals;
	uint64_t cutoff_ns;      /* VMs that ended before this are evicted */
	size_t excess_at_cutoff; /* and so are this many that ended exactly then */
};

static struct eviction plan_eviction(const struct totals *totals)
{
	struct eviction eviction = { .totals = totals };
	VEC(uint64_t) ends = { 0 };

	vec_each(vm, totals->vms)
		if (vm->ended)
			*vec_push(ends) = vm->ended_at_ns;
	if (ends.count > MAX_ENDED_VMS) {
		size_t excess = ends.count - MAX_ENDED_VMS;

		qsort(ends.items, ends.count, sizeof(*ends.items), compare_one_word);
		eviction.cutoff_ns = ends.items[excess - 1];
		for (size_t i = 0; i < excess; i++)
			eviction.excess_at_cutoff += ends.items[i] == eviction.cutoff_ns;
	}
	vec_free(ends);
	return eviction;
}

static bool stays(struct vm_totals *vm, struct eviction *eviction)
{
	const struct totals *totals = eviction->totals;

	if (!vm->ended)
		return true;

	bool is_evicted = vm->ended_at_ns < eviction->cutoff_ns;

	if (vm->ended_at_ns == eviction->cutoff_ns && eviction->excess_at_cutoff) {
		eviction->excess_at_cutoff--;
		is_evicted = true;
	}
	if (!is_evicted &&
	    (!vm->end_was_shown || totals->clock_ns - vm->ended_at_ns < totals->options.linger_ns))
		return true;
	free_vm(vm);
	return false;
}

void totals_add(struct totals *totals, const struct snapshot *snapshot)
{
	struct adding adding = { .totals = totals, .snapshot = snapshot };

	totals->host = snapshot->host;
	totals->timed = snapshot->timed;
	totals->gaps = snapshot->gaps;
	totals->has_causes = snapshot->features & WITH_CAUSES;
	totals->has_culprits = snapshot->timed && snapshot->features & WITH_CULPRITS;
	totals->snapshots++;
	totals->clock_ns += snapshot->duration_ns;
	for (int why = 0; why < LOSSES; why++)
		totals->lost[why] += snapshot->lost[why];
	vec_each(vm, snapshot->vms) {
		struct vm_totals *total = filter_takes_vm(totals->options.filter, &vm->identity)
						  ? add_vm(totals, vm)
						  : NULL;

		vec_each(vcpu, vm->vcpus)
			add_vcpu(&adding, total, vcpu);
		if (total && totals->has_culprits)
			culprit_totals_add(&total->culprits, snapshot, vm);
	}
	vec_free(adding.keys);
	vec_each(vm, totals->vms)
		if (!vm->ended && vm->seen_in != totals->snapshots)
			set_ended(vm, true, totals->clock_ns);

	struct eviction eviction = plan_eviction(totals);

	vec_filter(totals->vms, stays, &eviction);
}

static struct vm_totals *find_vm(const struct totals *totals, const struct vm_identity *identity)
{
	vec_each(vm, totals->vms)
		if (!strcmp(vm->identity.id, identity->id))
			return strcmp(vm->identity.name, identity->name) != 0 ? NULL : vm;
	return NULL;
}

/* A VM that restarted within the window can have a finding twice. */
static void mark(struct vm_totals *vm, const struct finding *finding)
{
	vec_each(known, vm->findings)
		if (!strcmp(known->id, finding->id)) {
			known->severity = MAX(known->severity, finding->severity);
			return;
		}
	*vec_push(vm->findings) = (struct finding_mark){ finding->id, finding->severity };
}

void totals_set_advice(struct totals *totals, const struct advice *advice, const struct vm *suspect)
{
	const struct vm_totals *suspected = suspect ? find_vm(totals, &suspect->identity) : NULL;

	vec_each(vm, totals->vms) {
		vm->findings.count = 0;
		vm->needs_closer_look = vm == suspected;
	}
	vec_each(finding, advice->findings) {
		struct vm_totals *vm = find_vm(totals, &finding->vm);

		if (vm)
			mark(vm, finding);
	}
	totals->checks.count = 0;
	vec_each(check, advice->checks)
		*vec_push(totals->checks) = *check;
	totals->was_evaluated = true;
}

void totals_note_shown(struct totals *totals)
{
	vec_each(vm, totals->vms)
		vm->end_was_shown = vm->ended;
}

void totals_free(struct totals *totals)
{
	vec_each(vm, totals->vms)
		free_vm(vm);
	vec_free(totals->vms);
	vec_each(reason, totals->reasons)
		tally_free(&reason->tally);
	vec_free(totals->reasons);
	vec_free(totals->checks);
}
