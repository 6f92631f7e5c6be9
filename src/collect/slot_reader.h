/* Reads one vCPU's slot and annex while its thread keeps writing to them. */
#pragma once

#include "model/ledger.h"

struct site_ledger {
	uint64_t index;
	struct row_ledger ledger;
};

/* What has been reported of a slot. */
struct slot_reader {
	enum vcpu_state seen; /* when this reading began */
	struct thread_sample sample;
	uint64_t guest_ns, cpu_ns, hook_ns, hook_samples, unknown_waits, trace_drops;
	uint64_t throttled_ns;
	uint64_t since;
	bool has_traits, at_rest;
	size_t rows_with_news; /* the last time */
	VEC(struct row_ledger) rows;
	VEC(struct site_ledger) sites;
	VEC(struct probe_counts) probed;
	uint64_t released_all_at; /* the count of placed exits when nothing was left in the annex */
};

/*
 * Adds what is new to the VM's vCPU and to the snapshot, except its CPU time, which it returns.
 * Open time counts up to now, which must be past: the hooks may yet give later time to another row.
 * The annex may be NULL.
 */
uint64_t slot_read(struct slot_reader *reader, struct slot *slot, struct annex *annex, uint64_t now,
		   struct snapshot *snapshot, struct vm *vm);

/* Most are noted only by the programs that can hold exits. */
void slot_read_traits(struct slot_reader *reader, const struct vcpu_traits *traits, bool has_all,
		      struct vm *vm, struct vcpu *vcpu);

void slot_reader_reset(struct slot_reader *reader);
