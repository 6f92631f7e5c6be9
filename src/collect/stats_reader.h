/* Reads one vCPU's stats and cause table while its thread keeps writing to them. */
#pragma once

#include "collect/culprit_reader.h"
#include "collect/doorbells.h"

struct cause_last_seen {
	uint64_t index;
	struct row_last_seen last_seen;
};

/* What has been reported of one vCPU. */
struct stats_reader {
	enum vcpu_state seen; /* when this reading began */
	struct thread_sample sample;
	const struct doorbells *doorbells; /* of its VM, in this reading; may be NULL */
	uint64_t guest_ns, cpu_ns, hook_ns, hook_samples, unknown_waits;
	uint64_t counters[COUNTERS];
	uint64_t throttled_ns;
	uint64_t since;
	bool has_config, at_rest;
	size_t rows_with_delta; /* at the last reading */
	VEC(struct row_last_seen) rows;
	uint8_t by_key[ROWS_PER_VCPU]; /* their indices, in the order that a snapshot has them in */
	VEC(struct cause_last_seen) causes;
	VEC(struct probe_counts) probed;
	struct culprit_reader culprits;
	uint64_t released_all_at; /* pending.count when the cause table was last empty */
};

/*
 * Adds what is new to the VM's vCPU and to the snapshot, except its CPU time, which it returns.
 * Open time counts up to now, which must be past: the hooks may yet give later time to another row.
 * The cause table may be NULL.
 */
uint64_t stats_read(struct stats_reader *reader, struct vcpu_stats *stats,
		    struct cause_table *cause_table, uint64_t now, struct snapshot *snapshot,
		    struct vm *vm);

/* Only the programs for causes note all of the config; has_all says that those are loaded. */
void stats_read_config(struct stats_reader *reader, const struct vcpu_config *config, bool has_all,
		       struct vm *vm, struct vcpu *vcpu);

void stats_reader_reset(struct stats_reader *reader);
