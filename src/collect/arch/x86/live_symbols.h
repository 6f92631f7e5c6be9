/* Asks the kernel for single symbols. Printing all of /proc/kallsyms takes it far longer. */
#pragma once

#include "kvmlens.skel.h"
#include "symbols/symbols.h"

struct live_symbols {
	struct kvmlens_bpf *bpf;
	VEC(struct symbol *) known;
};

/* 0 if there is none, or the kernel will not tell. A name may start with its module and a colon. */
uint64_t live_symbols_address(struct live_symbols *symbols, const char *name);

/* The symbol that holds the address, or NULL. It lasts until live_symbols_free(). */
const struct symbol *live_symbols_at(struct live_symbols *symbols, uint64_t address);

void live_symbols_free(struct live_symbols *symbols);
