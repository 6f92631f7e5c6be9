/* Takes the counts by place out of the kernel, and turns their addresses into names. */
#pragma once

#include "collect/probes.h"

struct counted_row {
	uint64_t stats, born;
	struct code_row row;
	bool is_taken, has_waited;
};

struct stack_hash {
	uint64_t hash, index;
};

struct code_reader {
	const struct programs *programs;
	const struct probes *probes;
	struct stacks stacks;
	VEC(struct stack_hash) hashes;
	VEC(struct counted_row) rows; /* of the last epoch, by their stats */
	size_t taken;
	uint64_t reported_rests[CODE_RESTS];
};

/* The steps of a reading. The vCPUs must come in the order of their stats. */
void code_reader_begin(struct code_reader *reader, struct snapshot *snapshot);
void code_reader_take(struct code_reader *reader, const struct stats_head *head, struct vcpu *vcpu);

void code_reader_free(struct code_reader *reader);
