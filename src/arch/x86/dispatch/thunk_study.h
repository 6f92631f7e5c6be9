/* Which thunk sites cost most, and which of them a direct or static call could serve. */
#pragma once

#include "model/report.h"

/* A site has one target if that takes this share of its hits, of which it has so many. */
#define ONE_TARGET_HITS 100
#define ONE_TARGET_PERCENT 95

struct ranked_site {
	const char *site, *top_target; /* they point into the study's rows */
	uint64_t hits, top_hits, targets;
	uint64_t top_reason;
	bool has_one_target;
};

struct thunk_study {
	bool is_known;
	VEC(struct code_row) rows;     /* by reason, site and target; the most hits first */
	VEC(struct code_row) missed;   /* by reason and function */
	VEC(struct ranked_site) sites; /* the most hits first */
	uint64_t hits, one_target_hits;
};

void study_thunks(struct thunk_study *study, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within);
void thunk_study_free(struct thunk_study *study);

/* An estimate of what so many thunks cost more than direct calls. */
uint64_t thunks_ns(const struct dispatch_facts *facts, uint64_t hits);

/* The times of one reason's handler, as a tally's stall. The caller frees it. */
struct tally handler_times(const struct snapshot *snapshot, const struct filter *filter,
			   uint64_t reason);
