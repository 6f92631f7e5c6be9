/* One vCPU's exits by reason, cause and instruction. Guests choose those, so the table is bounded.
 */
#pragma once

#include "annex.h"
#include "model/tally.h"
#include "model/vec.h"

#define MAX_SITES 512

struct site {
	uint64_t key; /* of the reason, with the cause's traits */
	uint64_t operand, rip;
};

struct site_tally {
	struct site site;
	uint64_t head_start; /* the most weight that it can have lost to "other" */
	struct tally tally;
};

struct sites {
	VEC(struct site_tally) rows;
	uint64_t folded_weight; /* of the heaviest site that went to "other" */
};

/*
 * A full table folds its lighter half into the "other" site of each one's reason, so the sums stay
 * exact. A site with over 1/256 of the weight keeps its row, however late it comes.
 */
void sites_add(struct sites *sites, struct site site, const struct tally *more);

/* Where a reason's exits go that have no site of their own. */
struct site other_site(uint64_t key);

static inline uint64_t reason_key(struct site site)
{
	return site.key & ~CAUSE_TRAITS;
}
