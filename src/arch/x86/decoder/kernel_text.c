#include "arch/x86/decoder/kernel_text.h"

#include <stdio.h>
#include <string.h>

#define MAX_FUNCTION_SIZE 65536
#define FUNCTION_PADDING 16

const struct symbol *function_holding(const struct kernel_code *kernel, uint64_t address)
{
	return kernel->symbols ? symbols_at(kernel->symbols, address)
			       : kernel->symbol_at(kernel->context, address);
}

static bool is_named(const struct symbol *function, const char *name, const char *module)
{
	return function && !strcmp(function->name, name) &&
	       (!function->module || !strcmp(function->module, module));
}

static const struct symbol *look_up(const struct kernel_code *kernel, const char *name,
				    const char *module)
{
	char qualified[2 * FUNCTION_NAME_SIZE];

	snprintf(qualified, sizeof(qualified), "%s:%s", module, name);

	uint64_t address = kernel->address_of(kernel->context, qualified)
				   ?: kernel->address_of(kernel->context, name);
	const struct symbol *function = function_holding(kernel, address);

	return is_named(function, name, module) ? function : NULL;
}

const struct symbol *find_function(const struct kernel_code *kernel, const char *name,
				   const char *module)
{
	const struct symbols *symbols = kernel->symbols;

	if (!symbols)
		return look_up(kernel, name, module);
	/* Search from the end, where the modules are. */
	for (size_t i = symbols->functions.count; i--;)
		if (is_named(&symbols->functions.items[i], name, module))
			return &symbols->functions.items[i];
	return NULL;
}

const struct symbol *called_function(const struct kernel_code *kernel, uint64_t target)
{
	const struct symbol *function = function_holding(kernel, target);

	if (function && function->address == target)
		return function;

	/* Call depth tracking moves calls to its own code, in the padding before the function. */
	const struct symbol *next = function_holding(kernel, target + FUNCTION_PADDING - 1);

	return next && next->address > target ? next : function;
}

bool function_starts_with(const struct symbol *function, const char *prefix)
{
	return function && !strncmp(function->name, prefix, strlen(prefix));
}

bool function_is(const struct symbol *function, const char *name)
{
	return function_starts_with(function, name) && strcspn(function->name, ".") == strlen(name);
}

uint8_t *read_function(const struct kernel_code *kernel, const struct symbol *function)
{
	if (!function->size || function->size > MAX_FUNCTION_SIZE)
		return NULL;

	uint8_t *bytes = allocated(malloc(function->size));

	if (kernel->read(kernel->context, function->address, bytes, function->size))
		return bytes;
	free(bytes);
	return NULL;
}
