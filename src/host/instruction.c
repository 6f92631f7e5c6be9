#include "host/instruction.h"

#include <Zydis/Zydis.h>

static const uint8_t operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	[ZYDIS_MNEMONIC_NOP] = OP_NOP,
	[ZYDIS_MNEMONIC_ENDBR64] = OP_NOP,
	[ZYDIS_MNEMONIC_LFENCE] = OP_LFENCE,
	[ZYDIS_MNEMONIC_MOV] = OP_MOVE,
	[ZYDIS_MNEMONIC_MOVZX] = OP_MOVE,
	[ZYDIS_MNEMONIC_MOVSX] = OP_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_MOVSXD] = OP_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_CDQE] = OP_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_CWDE] = OP_MOVE_SIGNED,
	[ZYDIS_MNEMONIC_LEA] = OP_LEA,
	[ZYDIS_MNEMONIC_PUSH] = OP_PUSH,
	[ZYDIS_MNEMONIC_POP] = OP_POP,
	[ZYDIS_MNEMONIC_ADD] = OP_ADD,
	[ZYDIS_MNEMONIC_SUB] = OP_SUB,
	[ZYDIS_MNEMONIC_SBB] = OP_SBB,
	[ZYDIS_MNEMONIC_CMP] = OP_CMP,
	[ZYDIS_MNEMONIC_INC] = OP_INC,
	[ZYDIS_MNEMONIC_DEC] = OP_DEC,
	[ZYDIS_MNEMONIC_AND] = OP_AND,
	[ZYDIS_MNEMONIC_TEST] = OP_TEST,
	[ZYDIS_MNEMONIC_OR] = OP_OR,
	[ZYDIS_MNEMONIC_XOR] = OP_XOR,
	[ZYDIS_MNEMONIC_SHL] = OP_SHL,
	[ZYDIS_MNEMONIC_SHR] = OP_SHR,
	[ZYDIS_MNEMONIC_CALL] = OP_CALL,
	[ZYDIS_MNEMONIC_JMP] = OP_JUMP,
	[ZYDIS_MNEMONIC_RET] = OP_END,
	[ZYDIS_MNEMONIC_UD0] = OP_END,
	[ZYDIS_MNEMONIC_UD1] = OP_END,
	[ZYDIS_MNEMONIC_UD2] = OP_END,
	[ZYDIS_MNEMONIC_INT3] = OP_BREAKPOINT,
};

static enum operation operation_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return OP_JUMP_IF;
	case ZYDIS_CATEGORY_CMOV:
		return OP_MOVE_IF;
	case ZYDIS_CATEGORY_SETCC:
		return OP_SET_IF;
	default:
		return operations[decoded->mnemonic];
	}
}

/* LOOP, JRCXZ and XBEGIN are conditional branches too, with opcodes above the others'. */
static unsigned condition_of(const ZydisDecodedInstruction *decoded)
{
	return decoded->opcode < 0xa0 ? decoded->opcode & 0xf : IF_OTHER;
}

static enum gpr gpr_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? (enum gpr)(whole - ZYDIS_REGISTER_RAX)
		       : GPR_NONE;
}

static struct operand operand_of(const ZydisDecodedInstruction *decoded,
				 const ZydisDecodedOperand *from, uint64_t next)
{
	struct operand operand = { .base = GPR_NONE, .index = GPR_NONE, .size = from->size / 8 };

	if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		ZydisRegister name = from->reg.value;

		operand.base = gpr_of(name);
		if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
			operand.type = OPERAND_HIGH_BYTE;
		else if (operand.base != GPR_NONE)
			operand.type = OPERAND_REGISTER;
	} else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operand.type = OPERAND_NUMBER;
		operand.size = sizeof(uint64_t);
		operand.number = from->imm.value.u + (from->imm.is_relative ? next : 0);
	} else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY && decoded->address_width == 64) {
		bool segmented = from->mem.segment == ZYDIS_REGISTER_GS ||
				 from->mem.segment == ZYDIS_REGISTER_FS;

		operand.type = segmented ? OPERAND_PER_CPU : OPERAND_MEMORY;
		operand.base = gpr_of(from->mem.base);
		operand.index = gpr_of(from->mem.index);
		operand.scale = from->mem.scale;
		operand.number =
			from->mem.disp.value + (from->mem.base == ZYDIS_REGISTER_RIP ? next : 0);
	}
	return operand;
}

struct instruction decode_instruction(const uint8_t *bytes, size_t size, uint64_t address)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
		return (struct instruction){ .operation = OP_INVALID, .length = 1 };

	const ZydisAccessedFlags *flags = decoded.cpu_flags;
	struct instruction instruction = {
		.operation = operation_of(&decoded),
		.length = decoded.length,
		.condition = condition_of(&decoded),
		.writes_flags =
			flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined),
	};

	for (unsigned i = 0; i < decoded.operand_count; i++) {
		struct operand operand =
			operand_of(&decoded, &operands[i], address + decoded.length);
		bool written = operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (i == 0) {
			instruction.first = operand;
			instruction.writes_first = written;
		} else if (i == 1) {
			instruction.second = operand;
		}
		if (written &&
		    (operand.type == OPERAND_REGISTER || operand.type == OPERAND_HIGH_BYTE))
			instruction.written |= 1U << operand.base;
	}
	return instruction;
}
