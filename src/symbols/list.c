#include "symbols/list.h"

#include <fnmatch.h>
#include <string.h>

/* A wrong name is worse than none, so a function of unknown size does not claim a wide gap. */
#define LARGEST_FUNCTION 0x20000
#define LARGEST_LAST_FUNCTION 4096

#define KERNEL_IMAGE_BASE 0xffffffff80000000

/* The edges of sections, and the padding in front of functions. */
static bool is_marker(const char *name)
{
	static const char *const patterns[] = { "__pfx_*",        "__cfi_*",       "_text",
						"_[se]text",      "_[se]inittext", "_eshared",
						"__end_entry_*",  "_*_text_start", "_*_text_end",
						"_*_thunk_start", "_*_thunk_end" };

	for (size_t i = 0; *name == '_' && i < COUNT_OF(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

/* How good a name the symbol is for its address, or 0 if it is not a function. */
static int rank_of(const struct listed_symbol *symbol)
{
	int rank = symbol->type == 'T'                          ? 3
		   : symbol->type == 'W' || symbol->type == 'w' ? 2
								: symbol->type == 't';

	return rank && !is_marker(symbol->name) ? rank : 0;
}

/* Whatever their order in the file, memcpy wins over __memcpy and __x64_sys over __ia32_sys. */
static bool is_plainer(const char *name, const char *other)
{
	size_t underscores = strspn(name, "_"), others = strspn(other, "_");

	return underscores != others ? underscores < others : strcmp(name, other) > 0;
}

static bool is_syscall_entry(const struct listed_symbol *symbol)
{
	if (symbol->module)
		return false;
	if (symbol->name[0] == 'e')
		return !strcmp(symbol->name, "entry_SYSCALL_64");
	/* The entry point's name before Linux 4.2, and so in RHEL 7, which has KASLR. */
	return symbol->name[0] == 's' && symbol->address >= KERNEL_IMAGE_BASE &&
	       !strcmp(symbol->name, "system_call");
}

static bool share_a_module(const struct listed_symbol *a, const struct listed_symbol *b)
{
	return a->module && b->module ? !strcmp(a->module, b->module) : a->module == b->module;
}

static uint64_t size_of(const struct listed_symbol *function, const struct listed_symbol *next)
{
	uint64_t size = function->size;

	if (!size)
		size = next && share_a_module(function, next) ? LARGEST_FUNCTION
							      : LARGEST_LAST_FUNCTION;
	if (next && next->address - function->address < size)
		return next->address - function->address;
	return size;
}

static void add_functions(struct symbols *symbols, const struct listed_symbol *items, size_t count)
{
	for (size_t at = 0; at < count;) {
		const struct listed_symbol *best = NULL;
		uint64_t address = items[at].address;
		int best_rank = 0;

		for (; at < count && items[at].address == address; at++) {
			int rank = rank_of(&items[at]);

			if (!rank)
				continue;
			if (is_syscall_entry(&items[at]))
				symbols->syscall_entry = address;
			if (address >> 48 == 0xffff && !items[at].module &&
			    !strcmp(items[at].name, "vectors"))
				symbols->vectors = address;
			if (!items[at].module && !strcmp(items[at].name, "__bp_harden_el1_vectors"))
				symbols->hardened_vectors = address;
			if (!best || rank > best_rank ||
			    (rank == best_rank && is_plainer(items[at].name, best->name))) {
				best = &items[at];
				best_rank = rank;
			}
		}
		if (best)
			*vec_push(symbols->functions) = (struct symbol){
				.address = address,
				.size = size_of(best, at < count ? &items[at] : NULL),
				.name = best->name,
				.module = best->module,
			};
	}
}

const char *symbols_from_list(struct symbols *symbols, symbol_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_one_word);
	add_functions(symbols, list->items, list->count);
	vec_free(*list);
	if (!symbols->functions.count)
		return "it lists no function";
	if (!symbols->functions.items[symbols->functions.count - 1].address)
		return "all its addresses are zero; read /proc/kallsyms as root, with kernel.kptr_restrict below 2";
	return NULL;
}
