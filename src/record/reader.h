/* Reads a recording, an interval at a time and in any order. Its bytes are untrusted. */
#pragma once

#include "model/inventory.h"
#include "model/snapshot.h"

struct interval_entry {
	uint64_t start_ns, duration_ns;
	uint64_t offset, context_offset;
};

struct recording {
	int fd;
	VEC(struct interval_entry) intervals; /* in the order that they were recorded */
	bool is_cut;                          /* it has no end mark */
	char problem[256];                    /* once a function has returned false */

	/* Of the interval that was read last. */
	struct inventory inventory;
	struct dispatch_facts dispatch;
};

/* The descriptor stays the caller's. */
bool recording_open(struct recording *recording, int fd);

/* Replaces the snapshot, which then points to the recording's dispatch facts. */
bool recording_read(struct recording *recording, size_t index, struct snapshot *snapshot);

void recording_close(struct recording *recording);
