#include "model/vec.h"

#include <err.h>
#include <string.h>

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static char *first_item(const void *items)
{
	char *first;

	memcpy(&first, items, sizeof(first));
	return first;
}

void *vec_insert_at(void *items, size_t *count, size_t *capacity, size_t size, size_t index)
{
	char *first = first_item(items);

	/* A small step, because most arrays hold a few large items. */
	if (*count == *capacity) {
		*capacity += *capacity / 4 + 1;
		first = allocated(reallocarray(first, *capacity, size));
		memcpy(items, &first, sizeof(first));
	}

	char *item = first + index * size;

	memmove(item + size, item, (*count - index) * size);
	++*count;
	return memset(item, 0, size);
}

static uint64_t key_at(const char *first, size_t size, size_t index)
{
	return *(const uint64_t *)(first + index * size);
}

static size_t lower_bound(const char *first, size_t count, size_t size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (key_at(first, size, middle) < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *vec_find_keyed(const void *items, size_t count, size_t size, uint64_t key)
{
	size_t index = lower_bound(items, count, size, key);

	return index < count && key_at(items, size, index) == key ? (char *)items + index * size
								  : NULL;
}

void *vec_get_keyed(void *items, size_t *count, size_t *capacity, size_t size, uint64_t key)
{
	char *first = first_item(items);
	size_t index = lower_bound(first, *count, size, key);

	if (index < *count && key_at(first, size, index) == key)
		return first + index * size;
	return memcpy(vec_insert_at(items, count, capacity, size, index), &key, sizeof(key));
}
