/* Finds and reads the running kernel's functions. */
#pragma once

#include "arch/isa_ids.h"
#include "model/routes.h"
#include "symbols/symbols.h"

struct kernel_code {
	enum isa_id isa;
	/* All of the kernel's functions. If NULL, symbol_at() and address_of() look them up. */
	const struct symbols *symbols;
	const struct symbol *(*symbol_at)(void *context, uint64_t address);
	/* Takes "name" or "module:name". Returns 0 if there is no such symbol. */
	uint64_t (*address_of)(void *context, const char *name);
	/* Reads any amount of the kernel's memory. */
	bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
	void *context;
	uint64_t vmcb_offset;      /* of the pointer in an AMD vCPU */
	uint64_t exit_code_offset; /* in the VMCB, or in an Intel vCPU */
};

/* Returns NULL if no function holds the address. */
const struct symbol *function_holding(const struct kernel_code *kernel, uint64_t address);

/* Looks in the module and in the kernel proper. Returns NULL if there is no such function. */
const struct symbol *find_function(const struct kernel_code *kernel, const char *name,
				   const char *module);

/* The function that a direct call leads to, or NULL. */
const struct symbol *called_function(const struct kernel_code *kernel, uint64_t target);

/* Also true of the parts and copies that compilers make, such as "name.cold". */
bool function_is(const struct symbol *function, const char *name);

bool function_starts_with(const struct symbol *function, const char *prefix);

/* The caller frees the bytes. Returns NULL if the function is unreadable or too large. */
uint8_t *read_function(const struct kernel_code *kernel, const struct symbol *function);
