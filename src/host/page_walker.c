#include "host/page_walker.h"

#include "host/instruction.h"
#include "host/kernel_text.h"

static enum answer sweep(const struct kernel_code *kernel, const struct symbol *walker,
			 const uint8_t *bytes)
{
	enum answer fenced = ANSWER_UNKNOWN;
	bool in_step = true;
	struct instruction next;

	for (size_t at = 0; at < walker->size; at += next.length) {
		next = decode_instruction(bytes + at, walker->size - at, walker->address + at);
		if (next.operation == OP_LFENCE)
			return ANSWER_YES;
		in_step &= next.operation != OP_INVALID;
		if (next.operation != OP_CALL || next.first.type != OPERAND_NUMBER)
			continue;

		const struct symbol *callee = called_function(kernel, next.first.number);

		if (function_starts_with(callee, "__get_user_nocheck_"))
			return ANSWER_YES;
		if (function_is(callee, "__get_user_8") || function_is(callee, "__get_user_4") ||
		    function_is(callee, "__get_user_2") || function_is(callee, "__get_user_1"))
			fenced = ANSWER_NO;
	}
	return in_step ? fenced : ANSWER_UNKNOWN;
}

enum answer page_walker_is_fenced(const struct kernel_code *kernel)
{
	const struct symbol *walker = find_function(kernel, "paging64_walk_addr_generic", "kvm");
	uint8_t *bytes = walker ? read_function(kernel, walker) : NULL;
	enum answer fenced = bytes ? sweep(kernel, walker, bytes) : ANSWER_UNKNOWN;

	free(bytes);
	return fenced;
}
