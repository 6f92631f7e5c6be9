/*
 * Numbers, texts and lists as bytes. One description of the data serves both directions, so that
 * the writer and the reader cannot disagree. Writing never changes the data.
 */
#pragma once

#include <stdbool.h>

#include "model/vec.h"

struct codec {
	bool is_reading;
	uint8_t *bytes;
	size_t at, size; /* in writing, the second is the room that there is */
	size_t items;    /* of all lists so far */
	bool is_malformed, is_oversized;
};

/* Once it has failed, it reads only zeroes and empty lists. */
static inline bool codec_failed(const struct codec *codec)
{
	return codec->is_malformed || codec->is_oversized;
}

/* Each returns what it has read or written. */
uint64_t code_number(struct codec *codec, uint64_t value, uint64_t most);
size_t code_count(struct codec *codec, size_t count);

#define CODE_UP_TO(codec, field, most)                                                             \
	do {                                                                                       \
		uint64_t coded = code_number(codec, field, most);                                  \
		if ((codec)->is_reading)                                                           \
			(field) = coded;                                                           \
	} while (0)

#define CODE(codec, field) CODE_UP_TO(codec, field, UINT64_MAX >> (64 - 8 * sizeof(field)))
#define CODE_FLAG(codec, field) CODE_UP_TO(codec, field, 1)

/* A name is any bytes, and views escape it. They print a phrase as it is, so that is ASCII. */
void code_name(struct codec *codec, char *text, size_t size);
void code_phrase(struct codec *codec, char *text, size_t size);

#define CODE_NAME(codec, array) code_name(codec, array, sizeof(array))
#define CODE_PHRASE(codec, array) code_phrase(codec, array, sizeof(array))

/* Goes through a list, which in reading starts empty and grows. */
#define code_each(codec, item, vec)                                                                \
	for (size_t item##_at = 0, item##_count = code_count(codec, (vec).count);                  \
	     item##_at < item##_count && !codec_failed(codec); item##_at++)                        \
		for (__auto_type(item) = (codec)->is_reading ? vec_push(vec)                       \
							     : &(vec).items[item##_at];            \
		     (item); (item) = NULL)

void code_require(struct codec *codec, bool condition);

/* Look-ups count on the order of a list's keys. */
#define CODE_REQUIRE_ORDER(codec, item, vec, key)                                                  \
	code_require(codec, (item) == (vec).items ||                                               \
				    compare_words(&(item)[-1].key, &(item)->key,                   \
						  sizeof((item)->key) / sizeof(uint64_t)) < 0)
