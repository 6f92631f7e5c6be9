#include "model/prune.h"

#define REMAINDER_SERIAL 0

struct pruning {
	size_t excess;
	struct vm *remainder;
	unsigned extras;
	const struct filter *spared; /* or NULL */
};

static bool survives(struct vm *vm, struct pruning *pruning)
{
	if (!vm->ended || vm == pruning->remainder || !pruning->excess ||
	    (pruning->spared && filter_takes_vm(pruning->spared, &vm->identity)))
		return true;
	vm_add(pruning->remainder, vm, pruning->extras);
	vm_free(vm);
	pruning->excess--;
	return false;
}

void snapshot_prune(struct snapshot *snapshot, size_t keep, const struct filter *filter)
{
	size_t ended = 0;

	vec_each(vm, snapshot->vms)
		ended += vm->ended && vm->serial != REMAINDER_SERIAL;
	if (ended <= keep)
		return;

	/* It comes first, so filtering never moves it. */
	struct pruning pruning = { ended - keep, vec_get(snapshot->vms, REMAINDER_SERIAL),
				   snapshot->extras, filter };

	vec_filter(snapshot->vms, survives, &pruning);
	pruning.spared = NULL;
	vec_filter(snapshot->vms, survives, &pruning);
	pruning.remainder->identity = (struct vm_identity){ .name = "(earlier VMs)" };
	pruning.remainder->traits = (struct vm_traits){ 0 };
}
