#include "model/snapshot.h"

#define REMAINDER_SERIAL 0

const struct loss_text loss_texts[LOSSES] = {
	[LOST_VCPU_LIMIT] = { "vcpu_limit", "exits of vCPUs that had no slot; see --max-vcpus" },
	[LOST_VM_LIMIT] = { "vm_limit", "exits of VMs past the limit; raise --max-vms" },
	[LOST_REASON_LIMIT] = { "reason_limit", "exits counted as 'other', because their vCPU has "
						"too many reasons" },
	[LOST_UNREPORTED] = { "unreported", "exits that the kernel did not report" },
	[LOST_MISSED_HOOK] = { "missed_hook",
			       "exits whose time split is wrong, because a hook did not run" },
	[LOST_RECURSION] = { "recursion",
			     "hooks that the kernel skipped, because they were already running" },
};

static void add_vm(struct vm *sum, const struct vm *next)
{
	sum->identity = next->identity;
	sum->ended = next->ended;
	sum->other_cpu_ns = add_known(sum->other_cpu_ns, next->other_cpu_ns);
	vec_each(vcpu, next->vcpus) {
		struct vcpu *total = vec_get(sum->vcpus, vcpu->id);

		total->guest_ns += vcpu->guest_ns;
		total->cpu_ns = add_known(total->cpu_ns, vcpu->cpu_ns);
		total->unfinished = vcpu->unfinished;
		vec_each(row, vcpu->rows)
			tally_add(&vec_get(total->rows, row->key)->tally, &row->tally);
	}
}

void snapshot_add(struct snapshot *sum, const struct snapshot *next)
{
	if (!sum->duration_ns)
		sum->start_ns = next->start_ns;
	sum->host = next->host;
	sum->timed = next->timed;
	sum->duration_ns += next->duration_ns;
	sum->unknown_waits += next->unknown_waits;
	sum->hook_ns += next->hook_ns;
	sum->hook_samples += next->hook_samples;
	for (int why = 0; why < LOSSES; why++)
		sum->lost[why] += next->lost[why];
	vec_each(vm, next->vms)
		add_vm(vec_get(sum->vms, vm->serial), vm);
}

static void free_vm(struct vm *vm)
{
	vec_each(vcpu, vm->vcpus)
		vec_free(vcpu->rows);
	vec_free(vm->vcpus);
}

struct pruning {
	size_t excess;
	struct vm *remainder;
};

static bool survives(struct vm *vm, struct pruning *pruning)
{
	if (!vm->ended || vm == pruning->remainder || !pruning->excess)
		return true;
	add_vm(pruning->remainder, vm);
	free_vm(vm);
	pruning->excess--;
	return false;
}

void snapshot_prune(struct snapshot *snapshot, size_t keep)
{
	size_t ended = 0;

	vec_each(vm, snapshot->vms)
		ended += vm->ended && vm->serial != REMAINDER_SERIAL;
	if (ended <= keep)
		return;

	/* It comes first, so filtering never moves it. */
	struct pruning pruning = { ended - keep, vec_get(snapshot->vms, REMAINDER_SERIAL) };

	vec_filter(snapshot->vms, survives, &pruning);
	pruning.remainder->identity = (struct vm_identity){ .name = "(earlier VMs)" };
}

void snapshot_clear(struct snapshot *snapshot)
{
	vec_each(vm, snapshot->vms)
		free_vm(vm);
	vec_free(snapshot->vms);
	*snapshot = (struct snapshot){ .host = snapshot->host, .timed = snapshot->timed };
}

uint64_t snapshot_lost(const struct snapshot *snapshot)
{
	uint64_t total = 0;

	for (int why = 0; why < LOSSES; why++)
		total += snapshot->lost[why];
	return total;
}

const char *vm_known_as(const struct vm *vm)
{
	return *vm->identity.display_name ? vm->identity.display_name : vm->identity.name;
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
