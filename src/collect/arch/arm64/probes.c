/* Dispatch is x86's, and no feature that would ask for a probe is ever on here. */
#include "collect/probes.h"

void probes_switch(struct probes *probes, const struct programs *programs, unsigned features,
		   struct checkup *checkup)
{
	(void)probes, (void)programs, (void)features, (void)checkup;
}

bool probes_decode_again(struct probes *probes, const struct programs *programs)
{
	(void)probes, (void)programs;
	return false;
}

void probes_name_place(const struct probes *probes, const struct place_key *place,
		       struct code_key *key)
{
	(void)probes, (void)place, (void)key;
}

uint64_t thunks_tend(struct probes *probes, struct kvmlens_bpf *bpf)
{
	(void)probes, (void)bpf;
	return UINT64_MAX;
}

void probes_free(struct probes *probes)
{
	symbols_free(&probes->symbols);
}
