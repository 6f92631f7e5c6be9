#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>

/* KASLR moves the kernel in steps of 2 MiB, within 1 GiB. */
#define SLIDE_STEP (1ULL << 21)
#define SLIDE_RANGE (1ULL << 30)
#define ARM64_SLIDE_STEP (1ULL << 16)
#define VECTORS_SIZE 0x800
#define HARDENED_VECTORS 4

void symbols_free(struct symbols *symbols)
{
	vec_free(symbols->functions);
	free(symbols->text);
	*symbols = (struct symbols){ 0 };
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *functions = symbols->functions.items;
	size_t low = 0, high = symbols->functions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (address < functions[middle].address)
			high = middle;
		else if (address - functions[middle].address >= functions[middle].size)
			low = middle + 1;
		else
			return &functions[middle];
	}
	return NULL;
}

/* Against Spectre-BHB, Linux points VBAR_EL1 to one of a few hardened copies of its vectors. */
static bool slide_of_vectors(const struct symbols *symbols, uint64_t vbar, uint64_t *slide)
{
	for (uint64_t copy = 0; copy <= (symbols->hardened_vectors ? HARDENED_VECTORS : 0);
	     copy++) {
		uint64_t moved =
			vbar - (copy ? symbols->hardened_vectors + (copy - 1) * VECTORS_SIZE
				     : symbols->vectors);

		if (vbar && moved % ARM64_SLIDE_STEP == 0) {
			*slide = moved;
			return true;
		}
	}
	return false;
}

bool symbols_slide(const struct symbols *symbols, uint64_t lstar, uint64_t *slide)
{
	uint64_t moved = lstar - symbols->syscall_entry;

	*slide = 0;
	if (!symbols->syscall_entry && symbols->vectors)
		return slide_of_vectors(symbols, lstar, slide);
	if (!symbols->syscall_entry)
		return true;
	/* The kernel may have moved down, if the symbols are the kallsyms of another boot. */
	if (!lstar || moved % SLIDE_STEP || (moved > SLIDE_RANGE && -moved > SLIDE_RANGE))
		return false;
	*slide = moved;
	return true;
}

void symbols_describe(const struct symbols *symbols, uint64_t slide, uint64_t address, char *text,
		      size_t size)
{
	const struct symbol *function = symbols_at(symbols, address - slide);

	/* A slide means that the symbols are from another boot, when the modules were elsewhere. */
	if (function && !(function->module && slide))
		snprintf(text, size, "%s+0x%" PRIx64, function->name,
			 address - slide - function->address);
	else if (size)
		text[0] = '\0';
}
