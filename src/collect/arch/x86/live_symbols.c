#include "collect/arch/x86/live_symbols.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <string.h>

/* See kvmlens_symbol(). */
static bool ask(struct kvmlens_bpf *bpf, uint64_t address)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	bpf->bss->symbol_address = address;
	return bpf_program__autoload(bpf->progs.kvmlens_symbol) &&
	       !bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.kvmlens_symbol), &run) &&
	       !run.retval;
}

uint64_t live_symbols_address(struct live_symbols *symbols, const char *name)
{
	struct kvmlens_bpf *bpf = symbols->bpf;

	snprintf(bpf->bss->symbol_text, sizeof(bpf->bss->symbol_text), "%s", name);
	return ask(bpf, 0) ? bpf->bss->symbol_address : 0;
}

/* Takes "name+0x1f/0x40 [module]". The padding in front of a function is no symbol to us. */
static struct symbol *parse(const char *text, uint64_t address)
{
	struct symbol *symbol = allocated(calloc(1, sizeof(*symbol) + strlen(text) + 1));
	char *name = memcpy(symbol + 1, text, strlen(text) + 1), *at = strchr(name, '+');

	if (!at || !strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6)) {
		free(symbol);
		return NULL;
	}
	*at = '\0';
	symbol->name = name;
	symbol->address = address - strtoull(at + 1, &at, 16);
	if (*at == '/')
		symbol->size = strtoull(at + 1, &at, 16);
	if (!strncmp(at, " [", 2)) {
		at[strcspn(at, "]")] = '\0';
		symbol->module = at + 2;
	}
	return symbol;
}

const struct symbol *live_symbols_at(struct live_symbols *symbols, uint64_t address)
{
	vec_each(known, symbols->known)
		if (address - (*known)->address < (*known)->size)
			return *known;

	struct symbol *symbol = address && ask(symbols->bpf, address)
					? parse(symbols->bpf->bss->symbol_text, address)
					: NULL;

	if (symbol)
		*vec_push(symbols->known) = symbol;
	return symbol;
}

void live_symbols_free(struct live_symbols *symbols)
{
	vec_each(known, symbols->known)
		free(*known);
	vec_free(symbols->known);
}
