#include "host/kernel_text.h"

#include <string.h>

#define MAX_FUNCTION_SIZE 65536
#define FUNCTION_PADDING 16

const struct symbol *find_function(const struct symbols *symbols, const char *name,
				   const char *module)
{
	/* From the end, which is where modules are. */
	for (size_t i = symbols->functions.count; i--;) {
		const struct symbol *function = &symbols->functions.items[i];

		if (!strcmp(function->name, name) &&
		    (!function->module || !strcmp(function->module, module)))
			return function;
	}
	return NULL;
}

const struct symbol *called_function(const struct symbols *symbols, uint64_t target)
{
	const struct symbol *function = symbols_at(symbols, target);

	if (function && function->address == target)
		return function;

	/* Call depth tracking moves calls to its own code, in the padding before the function. */
	const struct symbol *next = symbols_at(symbols, target + FUNCTION_PADDING - 1);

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
