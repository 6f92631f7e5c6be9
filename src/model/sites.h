/* One vCPU's exits by reason, cause and instruction. Guests choose those, so the table is bounded.
 */
#pragma once

#include "annex.h"
#include "model/tally.h"
#include "model/vec.h"

/* For each vCPU; one of many gets fewer, down to the rows of its annex. */
#define MAX_SITES 512
#define SITES_PER_VM 4096

struct site {
	uint64_t key; /* of the reason, with the cause's traits */
	uint64_t operand, rip;
};

struct site_tally {
	struct site site;
	uint64_t head_start; /* the most weight that it can have lost to "other" */
	bool is_kept;        /* whatever its weight */
	struct tally tally;
};

struct sites {
	VEC(struct site_tally) rows;
	uint64_t folded_weight; /* of the heaviest site that went to "other" */
	unsigned kept;
};

/*
 * A full table folds its lighter half into the "other" site of each one's reason, so the sums stay
 * exact. A site with over 1/32 of the weight keeps its row, however late it comes.
 */
void sites_add(struct sites *sites, struct site site, const struct tally *more, size_t vcpus);
void sites_free(struct sites *sites);

/* Where a reason's exits go that have no site of their own. */
struct site other_site(uint64_t key);

static inline uint64_t reason_key(struct site site)
{
	return site.key & ~CAUSE_TRAITS;
}
