/* Takes the counts by place out of the kernel, and turns their addresses into names. */
#pragma once

#include "collect/probes.h"

struct counted_row {
	uint64_t stats, born;
	struct code_row row;
	bool has_waited;
};

struct read_vcpu {
	uint64_t stats, born, serial, id;
};

struct stack_hash {
	uint64_t hash, index;
};

struct code_reader {
	const struct programs *programs;
	const struct probes *probes;
	struct stacks stacks;
	VEC(struct stack_hash) hashes;
	VEC(struct counted_row) rows; /* that have not found their vCPU yet */
	VEC(struct read_vcpu) vcpus;  /* of this reading */
	bool has_counts;
	uint64_t reported_rests[CODE_RESTS];
};

/* The steps of a reading. Naming takes long, so it comes once the vCPUs' own counts are read. */
void code_reader_begin(struct code_reader *reader);
void code_reader_note(struct code_reader *reader, const struct stats_head *head, uint64_t serial);
void code_reader_finish(struct code_reader *reader, struct snapshot *snapshot);

void code_reader_free(struct code_reader *reader);
