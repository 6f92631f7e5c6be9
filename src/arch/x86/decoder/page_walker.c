#include "arch/x86/decoder/page_walker.h"

#include "arch/x86/decoder/instruction.h"

static enum tristate sweep(const struct kernel_code *kernel, const struct symbol *walker,
			   const uint8_t *bytes)
{
	enum tristate fenced = TRISTATE_UNKNOWN;
	bool in_step = true;
	struct instruction next;

	for (size_t at = 0; at < walker->size; at += next.length) {
		next = decode_instruction(bytes + at, walker->size - at, walker->address + at);
		if (next.operation == OP_LFENCE)
			return TRISTATE_YES;
		in_step &= next.operation != OP_INVALID;
		if (next.operation != OP_CALL || next.first.type != OPERAND_NUMBER)
			continue;

		const struct symbol *callee = called_function(kernel, next.first.number);

		if (function_starts_with(callee, "__get_user_nocheck_"))
			return TRISTATE_YES;
		if (function_is(callee, "__get_user_8") || function_is(callee, "__get_user_4") ||
		    function_is(callee, "__get_user_2") || function_is(callee, "__get_user_1"))
			fenced = TRISTATE_NO;
	}
	return in_step ? fenced : TRISTATE_UNKNOWN;
}

enum tristate page_walker_is_fenced(const struct kernel_code *kernel)
{
	const struct symbol *walker = find_function(kernel, "paging64_walk_addr_generic", "kvm");
	uint8_t *bytes = walker ? read_function(kernel, walker) : NULL;
	enum tristate fenced = bytes ? sweep(kernel, walker, bytes) : TRISTATE_UNKNOWN;

	free(bytes);
	return fenced;
}
