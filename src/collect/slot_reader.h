/* Reads one vCPU's slot while its thread keeps writing to it. */
#pragma once

#include "model/ledger.h"

/* What has been reported of a slot. */
struct slot_reader {
	enum vcpu_state seen; /* when this reading began */
	struct thread_sample sample;
	uint64_t guest_ns, cpu_ns, hook_ns, hook_samples, unknown_waits;
	VEC(struct row_ledger) rows;
};

/*
 * Adds what is new to the vCPU and its snapshot, except its CPU time, which it returns. Open time
 * counts up to now, which must be past: the hooks may yet give later time to another row.
 */
uint64_t slot_read(struct slot_reader *reader, struct slot *slot, uint64_t now,
		   struct snapshot *snapshot, struct vcpu *vcpu);

void slot_reader_reset(struct slot_reader *reader);
