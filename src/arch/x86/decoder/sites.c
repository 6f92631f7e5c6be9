#include "arch/x86/decoder/sites.h"

#include <string.h>

#include "arch/x86/decoder/thunk.h"

#define BRANCH_BYTES 5

enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	INT3 = 0xcc,
	CS_PREFIX = 0x2e,
	TWO_BYTES = 0x0f,
	JUMP_IF = 0x80,
};

struct known_target {
	uint64_t address;
	struct thunk thunk;
};

struct search {
	const struct kernel_code *kernel;
	bool has_nameless_thunks;
	uint64_t first_named, last_named;
	VEC(struct known_target) targets;
	site_list *sites;
};

/* Only a tracer makes the kernel run these, and kvmlens is one. */
static bool is_for_tracers(const struct symbol *function)
{
	return function_starts_with(function, "__traceiter_") ||
	       function_starts_with(function, "__bpf_trace_") ||
	       function_starts_with(function, "perf_trace_") ||
	       function_starts_with(function, "trace_event_raw_") ||
	       function_starts_with(function, "trace_raw_output_");
}

static struct thunk thunk_of_target(struct search *search, uint64_t target, bool is_plain_branch)
{
	bool is_named = target >= search->first_named && target <= search->last_named;

	if (!is_named) {
		const struct symbol *function = search->has_nameless_thunks && is_plain_branch
							? called_function(search->kernel, target)
							: NULL;

		if (!search->has_nameless_thunks || !is_plain_branch ||
		    (function && target < function->address + (1 << 12)))
			return (struct thunk){ BRANCH_UNKNOWN, GPR_NONE };
	}

	size_t before = search->targets.count;
	struct known_target *known = vec_get(search->targets, target);

	if (search->targets.count > before)
		known->thunk = thunk_at(search->kernel, target);
	return known->thunk;
}

static bool has_entry_hook(const uint8_t *bytes, size_t size)
{
	size_t at = size > 4 && (!memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) ||
				 !memcmp(bytes, "\x66\x0f\x1f\x00", 4))
			    ? 4 /* ENDBR64, or what is left of it */
			    : 0;

	return size >= at + BRANCH_BYTES &&
	       (bytes[at] == CALL || !memcmp(bytes + at, "\x0f\x1f\x44\x00\x00", BRANCH_BYTES));
}

/*
 * No other four bytes are the distance to a thunk by chance, so nothing else is decoded. That also
 * finds a branch whose first byte is another tool's breakpoint.
 */
static void search_function(struct search *search, const struct symbol *function,
			    const uint8_t *bytes)
{
	for (size_t at = 0; at + BRANCH_BYTES <= function->size; at++) {
		uint8_t opcode = bytes[at], before = at ? bytes[at - 1] : 0;
		bool is_conditional = (opcode & 0xf0) == JUMP_IF && before == TWO_BYTES;
		int32_t distance;

		if (opcode != CALL && opcode != JUMP && opcode != INT3 && !is_conditional)
			continue;
		memcpy(&distance, bytes + at + 1, sizeof(distance));

		uint64_t address = function->address + at;
		struct thunk thunk =
			thunk_of_target(search, address + BRANCH_BYTES + distance, opcode != INT3);

		if (thunk.kind)
			*vec_push(*search->sites) = (struct site){
				function,
				address - is_conditional,
				thunk.target,
				thunk.target > GPR_RDI && opcode != INT3 && !is_conditional &&
					(before == CS_PREFIX || before == INT3),
				is_conditional,
				has_entry_hook(bytes, function->size) &&
					!strstr(function->name, ".cold"),
			};
	}
}

static bool is_in_kvm(const struct symbol *function, const char *vendor_module)
{
	return function->module &&
	       (!strcmp(function->module, "kvm") || !strcmp(function->module, vendor_module));
}

const char *find_sites(const struct kernel_code *kernel, const char *vendor_module,
		       bool has_nameless_thunks, site_list *sites)
{
	struct search search = { kernel, has_nameless_thunks, UINT64_MAX, .sites = sites };
	bool has_kvm = false;

	vec_each(function, kernel->symbols->functions)
		if (function_starts_with(function, "__x86_indirect_")) {
			search.first_named =
				search.last_named ? search.first_named : function->address;
			search.last_named = function->address + function->size;
		}
	vec_each(function, kernel->symbols->functions) {
		uint8_t *bytes = is_in_kvm(function, vendor_module) && !is_for_tracers(function)
					 ? read_function(kernel, function)
					 : NULL;

		if (bytes) {
			has_kvm |= !strcmp(function->module, "kvm");
			search_function(&search, function, bytes);
		}
		free(bytes);
	}
	vec_free(search.targets);
	return has_kvm ? NULL
		       : "KVM is built into this kernel, so its code cannot be told from the rest";
}
