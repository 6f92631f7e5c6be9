/*
 * Advice on a long span. An average hides an incident, and mixes the times before and after a
 * change of settings, so each minute is judged by itself too.
 */
#pragma once

#include "advise/advise.h"

struct episodes {
	struct snapshot window;
	size_t windows; /* that have been judged */
	bool has_new_settings;
	struct advice worst; /* of each rule and VM */
};

void episodes_add(struct episodes *episodes, const struct snapshot *interval,
		  const struct filter *filter);

/* As advise() on the sum of those intervals, with what only a part of them shows. Empties it. */
void advise_with_episodes(struct advice *advice, const struct snapshot *sum,
			  struct episodes *episodes, const struct filter *filter);

void episodes_clear(struct episodes *episodes);
