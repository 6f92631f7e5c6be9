#include "arch/x86/decoder/thunk.h"

#define THUNK_SIZE 64
#define PAGE_BYTES 4096

/* Includes the counting of call depth, and FineIBT's branch back to a trap. */
static bool is_preamble(const struct instruction *instruction, uint64_t address)
{
	return instruction->operation == OP_NOP || instruction->operation == OP_LFENCE ||
	       (instruction->first.type == OPERAND_PER_CPU && instruction->writes_first) ||
	       (instruction->operation == OP_JUMP_IF && instruction->first.number < address);
}

static bool replaces_return_address(const struct instruction *instruction)
{
	const struct operand *to = &instruction->first;

	return instruction->operation == OP_MOVE && to->type == OPERAND_MEMORY &&
	       to->base == GPR_RSP && to->index == GPR_NONE && !to->number &&
	       to->size == sizeof(uint64_t) && instruction->second.type == OPERAND_REGISTER;
}

static size_t read_thunk(const struct kernel_code *kernel, uint64_t address, uint8_t *bytes)
{
	size_t in_page = PAGE_BYTES - address % PAGE_BYTES;

	if (kernel->read(kernel->context, address, bytes, THUNK_SIZE))
		return THUNK_SIZE;
	if (in_page < THUNK_SIZE && kernel->read(kernel->context, address, bytes, in_page))
		return in_page;
	return 0;
}

struct thunk thunk_at(const struct kernel_code *kernel, uint64_t address)
{
	uint8_t bytes[THUNK_SIZE];
	size_t size = read_thunk(kernel, address, bytes);
	bool called = false;

	for (size_t at = 0; at < size;) {
		struct instruction next = decode_instruction(bytes + at, size - at, address + at);

		if (called && replaces_return_address(&next))
			return (struct thunk){ BRANCH_RETPOLINE, next.second.base };
		if (!called && next.operation == OP_JUMP && next.first.type == OPERAND_REGISTER)
			return (struct thunk){ BRANCH_JUMP_THUNK, next.first.base };
		if (!called && next.operation == OP_CALL && next.first.type == OPERAND_NUMBER) {
			called = true;
			at = next.first.number - address;
		} else if (is_preamble(&next, address)) {
			at += next.length;
		} else {
			break;
		}
	}
	return (struct thunk){ BRANCH_UNKNOWN, GPR_NONE };
}
