/* Numbers places in the order in which they first come. */
#pragma once

#include "model/report.h"

struct place_index {
	VEC(struct place) places;
	uint32_t *table; /* hashed; a number plus 1, or 0 */
	unsigned bits;
};

size_t place_index_number(struct place_index *index, const struct place *place);
void place_index_free(struct place_index *index);
