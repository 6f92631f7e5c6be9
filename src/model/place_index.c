#include "model/place_index.h"

#include <string.h>

#define FIRST_BITS 7
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

static uint64_t mix(uint64_t hash, uint64_t word)
{
	return (hash ^ hash >> 32 ^ word) * GOLDEN_RATIO;
}

/* The one that has the place, or else the empty one where it belongs. */
static uint32_t *entry_of(const struct place_index *index, const struct place *place)
{
	uint64_t where = mix(mix(mix(0, place->serial), place->vcpu), place->key);
	uint64_t what = mix(mix(mix(0, place->traits), place->operand), place->rip);
	size_t at = mix(where, what) >> (64 - index->bits);

	while (index->table[at] &&
	       memcmp(&index->places.items[index->table[at] - 1], place, sizeof(*place)) != 0)
		at = (at + 1) % (1UL << index->bits);
	return &index->table[at];
}

static void grow(struct place_index *index)
{
	index->bits = index->table ? index->bits + 1 : FIRST_BITS;
	free(index->table);
	index->table = allocated(calloc(1UL << index->bits, sizeof(*index->table)));
	for (size_t number = 0; number < index->places.count; number++)
		*entry_of(index, &index->places.items[number]) = number + 1;
}

size_t place_index_number(struct place_index *index, const struct place *place)
{
	if (!index->table || 2 * index->places.count >= 1UL << index->bits)
		grow(index);

	uint32_t *entry = entry_of(index, place);

	if (!*entry) {
		*vec_push(index->places) = *place;
		*entry = index->places.count;
	}
	return *entry - 1;
}

void place_index_free(struct place_index *index)
{
	vec_free(index->places);
	free(index->table);
	*index = (struct place_index){ 0 };
}
