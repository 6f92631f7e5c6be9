/* Finds each branch to an indirect thunk in KVM's modules, in the running kernel's code. */
#pragma once

#include "arch/x86/decoder/instruction.h"
#include "arch/x86/decoder/kernel_text.h"

struct site {
	const struct symbol *function;
	uint64_t address;
	enum gpr target;
	bool may_have_prefix; /* the instruction may begin a byte earlier */
	bool is_conditional;  /* so a probe on it would also count where it is not taken */
	bool has_entry_hook;  /* its function begins with a place for ftrace */
};

typedef VEC(struct site) site_list;

/* Needs all symbols. The sites come by address. Returns NULL, or why they are unknown. */
const char *find_sites(const struct kernel_code *kernel, const char *vendor_module,
		       bool has_nameless_thunks, site_list *sites);
