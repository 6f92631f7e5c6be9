/* Where the guest's routines are. */
#include <err.h>
#include <stdio.h>

#include "exitgen.h"

extern const struct symbol guest_symbols[];

static bool same_name(const char *name, const char *symbol)
{
	for (; *name; name++, symbol++)
		if (*symbol != (*name == '-' ? '_' : *name))
			return false;
	return !*symbol;
}

const struct symbol *symbol_named(const char *name)
{
	for (const struct symbol *symbol = guest_symbols; *symbol->name; symbol++)
		if (same_name(name, symbol->name))
			return symbol;
	errx(1, "the guest has no routine %s", name);
}

uint64_t address_of(const char *name)
{
	return GUEST_CODE + symbol_named(name)->offset;
}

void print_map(void)
{
	for (const struct symbol *symbol = guest_symbols; *symbol->name; symbol++)
		printf("%016x T %s\n", GUEST_CODE + symbol->offset, symbol->name);
}

void print_site(const char *kind)
{
	const struct symbol *symbol = symbol_named(kind);

	if (symbol->site)
		printf("{\"kind\":\"%s\",\"rip\":\"0x%x\",\"symbol\":\"%s+0x%x\"}\n", kind,
		       GUEST_CODE + symbol->site, symbol->name, symbol->site - symbol->offset);
}
