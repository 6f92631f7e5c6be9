/* What the entries of a recording hold. Any change here makes a new version of the format. */
#pragma once

#include "model/inventory.h"
#include "model/snapshot.h"
#include "record/codec.h"

/* What seldom changes from one interval to the next. */
struct context {
	struct host_facts host;
	struct host_setup setup;
	struct dispatch_facts dispatch;
	char dispatch_problem[NAME_SIZE]; /* stands in for the pointer of its routes */
	struct inventory inventory;
	bool has_chosen_vms; /* and not all of the host's */
};

void code_context(struct codec *codec, struct context *context);

/* All but the context and the span. */
void code_interval(struct codec *codec, struct snapshot *snapshot);
