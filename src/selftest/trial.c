#include "selftest/trial.h"

#include <unistd.h>

const struct vm *trial_read(struct trial *trial)
{
	snapshot_clear(&trial->seen);
	collector_read(trial->collector, &trial->seen);
	vec_each(vm, trial->seen.vms)
		if (vm->identity.pid == (uint32_t)getpid() && vm->vcpus.count)
			return vm;
	return NULL;
}
