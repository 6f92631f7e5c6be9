/* The host on which a recording was made, and how it differs from another's. */
#pragma once

#include "model/inventory.h"
#include "model/snapshot.h"

struct run_metadata {
	struct snapshot span;       /* has no VMs; timed and features held throughout */
	struct inventory inventory; /* at the end, as is span.host */
	struct inventory changed;   /* the names of the first few items that changed on the way */
	size_t intervals;
	uint64_t refused_sites;
	unsigned probes; /* the bits of enum probe that gave true figures throughout */
	unsigned features_at_times;
};

struct difference {
	char name[80];
	char a[256], b[256]; /* empty where a host has no such thing */
};

struct differences {
	VEC(struct difference) items;
};

void run_metadata_add(struct run_metadata *sum, const struct snapshot *interval,
		      const struct inventory *inventory);
void run_metadata_free(struct run_metadata *sum);

void differences_find(struct differences *differences, const struct run_metadata *a,
		      const struct run_metadata *b);
