/* The heaviest of any number of places, in bounded memory. */
#pragma once

#include "model/report.h"

struct contender {
	struct place place;
	double weight;
};

struct shortlist {
	VEC(struct contender) contenders;
	size_t limit;
	size_t settled; /* so many at the front are distinct and in order */
	bool has_dropped;
};

void shortlist_add(struct shortlist *list, struct place place, double weight);

/* Leaves at most the limit, each once, in the order of their places. */
void shortlist_settle(struct shortlist *list);
