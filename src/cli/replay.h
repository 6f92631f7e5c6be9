/* The part of a recording that the options ask for. Each function says what went wrong. */
#pragma once

#include "model/filter.h"
#include "model/moment.h"
#include "record/reader.h"

struct replay {
	char *name; /* safe for the terminal */
	struct recording recording;
	size_t first, count; /* of its intervals; there is at least one */
};

/* Warns if it was cut short. Only after success is there anything to close. */
bool replay_open(struct replay *replay, const char *path, const struct time_range *range);
void replay_close(struct replay *replay);

/* The index counts from the first interval of the range. */
const struct interval_entry *replay_entry(const struct replay *replay, size_t index);
bool replay_read(struct replay *replay, size_t index, struct snapshot *interval);

/* As snapshot_add(), in bounded memory: past a limit, the VMs that ended first are folded. */
void replay_add(struct snapshot *sum, const struct snapshot *interval, const struct filter *filter);
