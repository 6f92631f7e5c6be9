#include "record/codec.h"

#include <string.h>

#include "record/format.h"

#define MORE 0x80
#define MAX_NUMBER_BYTES 10

void code_require(struct codec *codec, bool condition)
{
	codec->is_malformed |= !condition && !codec_failed(codec);
}

static uint8_t *room_for(struct codec *codec, size_t size)
{
	if (codec->size - codec->at < size) {
		codec->size = 2 * (codec->at + size);
		codec->bytes = allocated(realloc(codec->bytes, codec->size));
	}
	codec->is_oversized |= codec->at + size > MAX_ENTRY_BYTES;
	return codec->bytes + codec->at;
}

static uint64_t read_number(struct codec *codec)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && codec->at < codec->size; shift += 7) {
		uint64_t byte = codec->bytes[codec->at++];

		value |= (byte & ~MORE) << shift;
		if (!(byte & MORE) && (shift < 63 || byte <= 1))
			return value;
	}
	code_require(codec, false);
	return 0;
}

static void write_number(struct codec *codec, uint64_t value)
{
	uint8_t *end = room_for(codec, MAX_NUMBER_BYTES);

	for (; value >= MORE; value >>= 7)
		*end++ = value | MORE;
	*end++ = value;
	codec->at = end - codec->bytes;
}

uint64_t code_number(struct codec *codec, uint64_t value, uint64_t most)
{
	if (codec->is_reading)
		value = read_number(codec);
	else
		write_number(codec, value);
	code_require(codec, value <= most);
	return codec_failed(codec) ? 0 : value;
}

size_t code_count(struct codec *codec, size_t count)
{
	count = code_number(codec, count, UINT32_MAX);
	codec->items += count;
	codec->is_oversized |= codec->items > MAX_ENTRY_ITEMS;
	return codec_failed(codec) ? 0 : count;
}

/* Returns its length. */
static size_t code_text(struct codec *codec, char *text, size_t size)
{
	size_t length = code_number(codec, strnlen(text, size - 1), size - 1);

	if (!codec->is_reading) {
		memcpy(room_for(codec, length), text, length);
	} else if (length <= codec->size - codec->at) {
		*(char *)mempcpy(text, codec->bytes + codec->at, length) = '\0';
	} else {
		code_require(codec, false);
		return 0;
	}
	codec->at += length;
	return length;
}

void code_name(struct codec *codec, char *text, size_t size)
{
	code_text(codec, text, size);
}

void code_phrase(struct codec *codec, char *text, size_t size)
{
	size_t length = code_text(codec, text, size);

	for (size_t i = 0; codec->is_reading && i < length; i++)
		if (text[i] < ' ' || text[i] > '~')
			text[i] = '?';
}
