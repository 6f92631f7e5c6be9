/* The functions of a kernel, by address. */
#pragma once

#include <stdbool.h>

#include "util/vec.h"

struct symbol {
	uint64_t address, size;
	const char *name;   /* untrusted */
	const char *module; /* NULL in the kernel proper */
};

struct symbols {
	VEC(struct symbol) functions; /* by address, one name for each */
	uint64_t syscall_entry;       /* the address of entry_SYSCALL_64, or 0 */
	uint64_t vectors,
		hardened_vectors; /* or of arm64's exception vectors, which VBAR_EL1 points to */
	char *text;               /* holds the names */
};

/*
 * Reads a System.map or kallsyms, and takes over the text, which has a NUL after its length.
 * Returns NULL, or what is wrong with the text.
 */
const char *symbols_parse(struct symbols *symbols, char *text, size_t length);
void symbols_free(struct symbols *symbols);

/* The function that holds the address, or NULL. */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);

/*
 * Finds how far KASLR has moved a guest's kernel, from the guest's LSTAR register. Returns false if
 * LSTAR is 0 (unknown) or does not fit the symbols. Symbols that are not Linux's get no slide.
 */
bool symbols_slide(const struct symbols *symbols, uint64_t lstar, uint64_t *slide);

/* Writes "name+0x1f", or "" if no function holds the address. Modules do not move with the rest. */
void symbols_describe(const struct symbols *symbols, uint64_t slide, uint64_t address, char *text,
		      size_t size);
