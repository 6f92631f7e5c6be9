#include "model/snapshot.h"

#include <string.h>
#include <sys/param.h>

const struct loss_text loss_texts[SHOWN_LOSSES] = {
	[LOST_VCPU_LIMIT] = { "vcpu_limit",
			      "exits of vCPUs that kvmlens had no free counters for; see --max-vcpus" },
	[LOST_VM_LIMIT] = { "vm_limit", "exits of VMs past the limit; raise --max-vms" },
	[LOST_REASON_LIMIT] = { "reason_limit",
				"exits counted as 'other', because their vCPU has too many reasons" },
	[LOST_UNREPORTED] = { "unreported", "exits that the kernel did not report" },
	[LOST_MISSED_HOOK] = { "missed_hook",
			       "exits whose time split may be wrong, because a hook did not run" },
	[LOST_RECURSION] = { "recursion",
			     "hooks that the kernel skipped, because they were already running" },
	[LOST_OTHERWISE] = { "other", "in ways that only a newer release of kvmlens can name" },
};

const struct loss_text gap_texts[GAPS] = {
	[GAP_SLOW_CLOCK] = { "slow_clock",
			     "Times are unknown: reading this host's clocksource at each exit would slow the guests. Use --force-times to measure times anyway." },
	[GAP_MSR_RESULTS] = { "msr_results",
			      "Ignored MSR accesses look like successful ones, because the kernel refused the hook that tells them apart." },
	[GAP_SWITCHES] = { "switches",
			   "Who took the CPU, and where a vCPU slept, is 'other': this kernel lacks or refused a hook in its scheduler. 'kvmlens doctor' says which." },
	[GAP_FAULT_KINDS] = { "fault_kinds",
			      "Why some pages faulted is 'other': this kernel lacks or refused a hook on its page faults. 'kvmlens doctor' says which." },
	[GAP_HALT_ENDS] = { "halt_ends",
			    "What ended some halts is 'other', and a wait for a device may not show: this kernel lacks or refused a hook in KVM. 'kvmlens doctor' says which." },
	[GAP_SLEEPS] = { "sleeps",
			 "The stacks of sleeps are unknown, because the kernel refused a hook in its scheduler." },
};

uint64_t hang_ns(const struct hang *hang)
{
	return hang->ns[PART_KERNEL] + hang->ns[PART_VMM] + hang->ns[PART_BLOCKED];
}

void hang_keep_longer(struct hang *longest, const struct hang *other)
{
	if (hang_ns(other) > HANG_NS && hang_ns(other) >= hang_ns(longest))
		*longest = *other;
}

void counters_add(uint64_t sum[COUNTERS], const uint64_t more[COUNTERS])
{
	for (int id = 0; id < COUNTERS; id++)
		sum[id] = add_known(sum[id], more[id]);
}

void probe_counts_add(struct probe_counts *sum, const struct probe_counts *more)
{
	for (int way = 0; way < WAYS; way++)
		sum->exits[way] += more->exits[way];
	sum->handler_calls += more->handler_calls;
	sum->handler_ns += more->handler_ns;
	sum->walks += more->walks;
	sum->thunk_hits += more->thunk_hits;
	sum->missed_calls += more->missed_calls;
}

void code_row_add(struct vcpu *vcpu, const struct code_row *more)
{
	struct code_key key = more->key;
	struct code_row *row = vec_get_wide(vcpu->code, key);

	row->count += more->count;
	row->ns += more->ns;
}

void vcpu_pack(struct vcpu *vcpu)
{
	uint64_t *old = vcpu->packed_counts;
	size_t length = 0;

	vec_each(row, vcpu->rows)
		length += histogram_length(&row->tally.histogram);
	if (!length)
		return;

	uint64_t *room = vcpu->packed_counts = allocated(malloc(length * sizeof(*room)));

	vec_each(row, vcpu->rows)
		room = histogram_move(&row->tally.histogram, room);
	free(old);
}

static void add_vcpu(struct vcpu *sum, const struct vcpu *next, unsigned features,
		     bool with_histograms, size_t vcpus)
{
	bool has_grown = false;

	vec_reserve(sum->rows, next->rows.count);
	sum->guest_ns += next->guest_ns;
	sum->cpu_ns = add_known(sum->cpu_ns, next->cpu_ns);
	sum->unfinished = next->unfinished;
	sum->hang.is_open = false;
	hang_keep_longer(&sum->hang, &next->hang);
	sum->quota_group = next->quota_group;
	sum->throttled_ns += next->throttled_ns;
	counters_add(sum->counters, next->counters);
	vec_each(row, next->rows) {
		struct reason_row *total =
			vec_get_near(sum->rows, row->key, row - next->rows.items);

		tally_add_sums(&total->tally, &row->tally);
		if (with_histograms && row->tally.timed)
			histogram_add(&total->tally.histogram, &row->tally.histogram);
		has_grown |= total->tally.histogram.owns_counts;
		if (features & ANY_PROBES)
			probe_counts_add(&total->probed, &row->probed);
	}
	if (has_grown)
		vcpu_pack(sum);
	vec_each(row, next->culprits.rows)
		culprit_rows_add(&sum->culprits, row);
	kvm_stats_add(&sum->kvm_stats, &next->kvm_stats);
	vec_each(row, next->code)
		code_row_add(sum, row);
	if (!(features & WITH_CAUSES))
		return;
	vec_each(row, next->causes.rows) {
		struct tally more = row->tally;

		if (!with_histograms)
			more.histogram = (struct histogram){ 0 };
		cause_rows_add(&sum->causes, row->cause, &more, vcpus);
	}
}

void vm_memory_update(struct vm_memory *memory, const struct vm_memory *later)
{
	__builtin_add_overflow(memory->growth_bytes, later->growth_bytes, &memory->growth_bytes);
	__builtin_add_overflow(memory->mapped_growth_bytes, later->mapped_growth_bytes,
			       &memory->mapped_growth_bytes);
	if (later->resident_bytes != UNKNOWN) {
		memory->resident_bytes = later->resident_bytes;
		memory->swap_bytes = later->swap_bytes;
	}
	if (later->huge_share != UNKNOWN)
		memory->huge_share = later->huge_share;
	if (later->limit_bytes != UNKNOWN) {
		memory->limit_bytes = later->limit_bytes;
		memory->limit_is_high = later->limit_is_high;
		memcpy(memory->limit_group, later->limit_group, sizeof(memory->limit_group));
	}
}

static void add_vm(struct vm *sum, const struct vm *next, unsigned features, bool with_histograms)
{
	enum tristate logged_dirty_pages = sum->config.logs_dirty_pages;

	if (sum->vcpus.count)
		vm_memory_update(&sum->memory, &next->memory);
	else
		sum->memory = next->memory;
	kvm_stats_add(&sum->kvm_stats, &next->kvm_stats);
	sum->identity = next->identity;
	sum->ended = next->ended;
	sum->seen_until_ns = next->seen_until_ns;
	sum->config = next->config;
	sum->config.logs_dirty_pages = MAX(logged_dirty_pages, next->config.logs_dirty_pages);
	sum->start_up_cpu_ns += next->start_up_cpu_ns;
	sum->other_cpu_ns = add_known(sum->other_cpu_ns, next->other_cpu_ns);
	vec_reserve(sum->vcpus, next->vcpus.count);
	vec_each(vcpu, next->vcpus)
		add_vcpu(vec_get_near(sum->vcpus, vcpu->id, vcpu - next->vcpus.items), vcpu,
			 features, with_histograms, next->vcpus.count);
}

void vm_add(struct vm *sum, const struct vm *next, unsigned features)
{
	add_vm(sum, next, features, true);
}

static void add_snapshot(struct snapshot *sum, const struct snapshot *next, bool with_histograms)
{
	if (!sum->duration_ns)
		sum->start_ns = next->start_ns;
	sum->features = sum->duration_ns ? sum->features & next->features : next->features;
	sum->dispatch = next->dispatch;
	sum->stacks = next->stacks;
	for (int rest = 0; rest < CODE_RESTS; rest++)
		sum->code_rests[rest] = add_known(sum->code_rests[rest], next->code_rests[rest]);
	sum->host = next->host;
	sum->setup = next->setup;
	sum->host_idle_ns = add_known(sum->host_idle_ns, next->host_idle_ns);
	for (int i = 0; i < CPU_WORDS; i++)
		sum->taken_cpus[i] |= next->taken_cpus[i];
	sum->timed = next->timed;
	sum->gaps |= next->gaps;
	sum->has_hangs = next->has_hangs;
	sum->has_chosen_vms = next->has_chosen_vms;
	sum->duration_ns += next->duration_ns;
	sum->unknown_waits += next->unknown_waits;
	sum->probe_misses += next->probe_misses;
	sum->hook_ns += next->hook_ns;
	sum->hook_samples += next->hook_samples;
	for (int why = 0; why < SHOWN_LOSSES; why++)
		sum->lost[why] = add_known(sum->lost[why], next->lost[why]);
	vec_reserve(sum->vms, next->vms.count);
	vec_each(vm, next->vms)
		add_vm(vec_get_near(sum->vms, vm->serial, vm - next->vms.items), vm, sum->features,
		       with_histograms);
	vec_each(exit, next->slow_exits)
		*vec_push(sum->slow_exits) = *exit;
}

void snapshot_add(struct snapshot *sum, const struct snapshot *next)
{
	add_snapshot(sum, next, true);
}

void snapshot_add_sums(struct snapshot *sum, const struct snapshot *next)
{
	add_snapshot(sum, next, false);
}

struct snapshot snapshot_narrowed(const struct snapshot *snapshot, unsigned features,
				  struct dispatch_facts *facts)
{
	struct snapshot narrow = *snapshot;

	*facts = snapshot->dispatch ? *snapshot->dispatch : (struct dispatch_facts){ 0 };
	narrow.dispatch = facts;
	narrow.features &= features;
	if (!(features & WITH_CULPRITS))
		narrow.gaps &= ~(1U << GAP_SWITCHES | 1U << GAP_FAULT_KINDS | 1U << GAP_HALT_ENDS);
	if (!(features & WITH_STACKS))
		narrow.gaps &= ~(1U << GAP_SLEEPS);
	if (!(narrow.features & WITH_PROBES)) {
		facts->probes &= narrow.features & WITH_WALKS ? PROBE_WALKS : 0;
		narrow.probe_misses = 0;
	}
	return narrow;
}

void vm_free(struct vm *vm)
{
	vec_each(vcpu, vm->vcpus) {
		vec_each(row, vcpu->rows)
			tally_free(&row->tally);
		vec_free(vcpu->rows);
		free(vcpu->packed_counts);
		cause_rows_free(&vcpu->causes);
		culprit_rows_free(&vcpu->culprits);
		vec_free(vcpu->kvm_stats.rows);
		vec_free(vcpu->code);
	}
	vec_free(vm->kvm_stats.rows);
	vec_free(vm->vcpus);
}

void snapshot_clear(struct snapshot *snapshot)
{
	vec_each(vm, snapshot->vms)
		vm_free(vm);
	vec_free(snapshot->vms);
	vec_free(snapshot->slow_exits);
	*snapshot = (struct snapshot){ .host = snapshot->host, .timed = snapshot->timed };
}

uint64_t snapshot_lost(const struct snapshot *snapshot)
{
	uint64_t total = 0;

	for (int why = 0; why < SHOWN_LOSSES; why++)
		total += is_loss(snapshot->lost[why]) ? snapshot->lost[why] : 0;
	return total;
}

const char *identity_known_as(const struct vm_identity *vm)
{
	return *vm->display_name ? vm->display_name : vm->name;
}

const char *vm_known_as(const struct vm *vm)
{
	return identity_known_as(&vm->identity);
}

uint64_t vm_life_ns(const struct vm *vm)
{
	uint64_t longest = 0;

	vec_each(vcpu, vm->vcpus) {
		uint64_t life_ns = vcpu->guest_ns;

		vec_each(row, vcpu->rows)
			life_ns += tally_total_ns(&row->tally);
		longest = MAX(longest, life_ns);
	}
	return longest;
}

uint64_t vm_exits(const struct vm *vm)
{
	uint64_t exits = 0;

	vec_each(vcpu, vm->vcpus)
		vec_each(row, vcpu->rows)
			exits += row->tally.exits;
	return exits;
}

uint64_t snapshot_exits(const struct snapshot *snapshot)
{
	uint64_t exits = 0;

	vec_each(vm, snapshot->vms)
		exits += vm_exits(vm);
	return exits;
}

uint64_t vm_guest_ns(const struct vm *vm)
{
	uint64_t sum = 0;

	vec_each(vcpu, vm->vcpus)
		sum += vcpu->guest_ns;
	return sum;
}

uint64_t vm_vcpu_cpu_ns(const struct vm *vm)
{
	uint64_t sum = 0;

	vec_each(vcpu, vm->vcpus)
		sum = add_known(sum, vcpu->cpu_ns);
	return sum;
}

/* The vCPUs have a cgroup each, or share one. A shared cgroup must count only once. */
uint64_t vm_throttled_ns(const struct vm *vm)
{
	uint64_t sum = 0;

	vec_each(vcpu, vm->vcpus)
		if (vcpu == vm->vcpus.items || vcpu->quota_group != vcpu[-1].quota_group)
			sum += vcpu->throttled_ns;
	return sum;
}
