/* The running kernel's code, for the decoder. */
#pragma once

#include "arch/x86/decoder/kernel_text.h"
#include "collect/arch/x86/live_symbols.h"
#include "collect/programs.h"

/* The members point at each other, so never copy this. */
struct live_code {
	struct kernel_code code;
	struct live_symbols live;
	struct symbols all;
};

/* Takes all symbols, or NULL. False if the kernel hides its addresses. Close it either way. */
bool open_code(struct live_code *kernel, const struct programs *programs,
	       const struct symbols *all);
void close_code(struct live_code *kernel);
