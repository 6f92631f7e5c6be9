#include "arch/x86/decoder/instruction.h"

#include <capstone.h>
#include <string.h>
#include <sys/param.h>

#include "util/vec.h"

/* The first byte of a two-byte opcode, and two second ones. */
enum {
	ESCAPE = 0x0f,
	MOVZX = 0xb6,
	UD1 = 0xb9
};

#define CONDITIONAL(name)                                                                          \
	[X86_INS_J##name] = OP_JUMP_IF, [X86_INS_CMOV##name] = OP_MOVE_IF,                         \
	[X86_INS_SET##name] = OP_SET_IF

static const uint8_t operations[X86_INS_ENDING] = {
	CONDITIONAL(O),
	CONDITIONAL(NO),
	CONDITIONAL(B),
	CONDITIONAL(AE),
	CONDITIONAL(E),
	CONDITIONAL(NE),
	CONDITIONAL(BE),
	CONDITIONAL(A),
	CONDITIONAL(S),
	CONDITIONAL(NS),
	CONDITIONAL(P),
	CONDITIONAL(NP),
	CONDITIONAL(L),
	CONDITIONAL(GE),
	CONDITIONAL(LE),
	CONDITIONAL(G),
	[X86_INS_NOP] = OP_NOP,
	[X86_INS_ENDBR64] = OP_NOP,
	[X86_INS_LFENCE] = OP_LFENCE,
	[X86_INS_MOV] = OP_MOVE,
	[X86_INS_MOVABS] = OP_MOVE,
	[X86_INS_MOVZX] = OP_MOVE,
	[X86_INS_MOVSX] = OP_MOVE_SIGNED,
	[X86_INS_MOVSXD] = OP_MOVE_SIGNED,
	[X86_INS_CDQE] = OP_MOVE_SIGNED,
	[X86_INS_CWDE] = OP_MOVE_SIGNED,
	[X86_INS_LEA] = OP_LEA,
	[X86_INS_PUSH] = OP_PUSH,
	[X86_INS_POP] = OP_POP,
	[X86_INS_ADD] = OP_ADD,
	[X86_INS_SUB] = OP_SUB,
	[X86_INS_SBB] = OP_SBB,
	[X86_INS_CMP] = OP_CMP,
	[X86_INS_INC] = OP_INC,
	[X86_INS_DEC] = OP_DEC,
	[X86_INS_AND] = OP_AND,
	[X86_INS_TEST] = OP_TEST,
	[X86_INS_OR] = OP_OR,
	[X86_INS_XOR] = OP_XOR,
	[X86_INS_SHL] = OP_SHL,
	[X86_INS_SAL] = OP_SHL,
	[X86_INS_SHR] = OP_SHR,
	[X86_INS_CALL] = OP_CALL,
	[X86_INS_LCALL] = OP_CALL,
	[X86_INS_JMP] = OP_JUMP,
	[X86_INS_LJMP] = OP_JUMP,
	[X86_INS_LOOP] = OP_JUMP_IF,
	[X86_INS_LOOPE] = OP_JUMP_IF,
	[X86_INS_LOOPNE] = OP_JUMP_IF,
	[X86_INS_JECXZ] = OP_JUMP_IF,
	[X86_INS_JRCXZ] = OP_JUMP_IF,
	[X86_INS_XBEGIN] = OP_JUMP_IF,
	[X86_INS_RET] = OP_END,
	[X86_INS_RETF] = OP_END,
	[X86_INS_RETFQ] = OP_END,
	[X86_INS_UD0] = OP_END,
	[X86_INS_UD2] = OP_END,
	[X86_INS_INT3] = OP_BREAKPOINT,
};

/* LOOP, JRCXZ and XBEGIN are conditional branches too, with opcodes above the others'. */
static unsigned condition_of(const cs_x86 *x86)
{
	unsigned opcode = x86->opcode[x86->opcode[0] == ESCAPE];

	return opcode < 0xa0 ? opcode & 0xf : IF_OTHER;
}

static enum gpr gpr_of(x86_reg name)
{
	static const x86_reg parts[GPRS][5] = {
		{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
		{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
		{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
		{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
		{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
		{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
		{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
		{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
		{ X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
		{ X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B },
		{ X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B },
		{ X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B },
		{ X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B },
		{ X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B },
		{ X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B },
		{ X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B },
	};

	for (enum gpr gpr = 0; name != X86_REG_INVALID && gpr < GPRS; gpr++)
		for (size_t i = 0; i < COUNT_OF(*parts); i++)
			if (parts[gpr][i] == name)
				return gpr;
	return GPR_NONE;
}

static struct operand register_operand(x86_reg name, unsigned size)
{
	struct operand operand = { .base = gpr_of(name), .index = GPR_NONE, .size = size };

	if (name == X86_REG_AH || name == X86_REG_CH || name == X86_REG_DH || name == X86_REG_BH)
		operand.type = OPERAND_HIGH_BYTE;
	else if (operand.base != GPR_NONE)
		operand.type = OPERAND_REGISTER;
	return operand;
}

static struct operand operand_of(const cs_insn *decoded, unsigned position)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	const cs_x86_op *from = &x86->operands[position];
	struct operand operand = { .base = GPR_NONE, .index = GPR_NONE };

	/* Capstone gives no operands for these two. */
	if (decoded->id == X86_INS_CDQE || decoded->id == X86_INS_CWDE)
		return register_operand(X86_REG_RAX,
					(decoded->id == X86_INS_CDQE ? 8 : 4) >> position);
	if (position >= x86->op_count)
		return operand;
	if (from->type == X86_OP_REG)
		return register_operand(from->reg, from->size);
	operand.size = from->size;
	if (from->type == X86_OP_IMM) {
		operand.type = OPERAND_NUMBER;
		operand.size = sizeof(uint64_t);
		operand.number = from->imm;
	} else if (from->type == X86_OP_MEM && x86->addr_size == sizeof(uint64_t)) {
		const x86_op_mem *memory = &from->mem;
		bool segmented = memory->segment == X86_REG_GS || memory->segment == X86_REG_FS;

		operand.type = segmented ? OPERAND_PER_CPU : OPERAND_MEMORY;
		operand.base = gpr_of(memory->base);
		operand.index = gpr_of(memory->index);
		operand.scale = operand.index == GPR_NONE ? 0 : memory->scale;
		operand.number =
			memory->disp +
			(memory->base == X86_REG_RIP ? decoded->address + decoded->size : 0);
	}
	return operand;
}

/* Capstone misses many writes to the flags, as by VMREAD and XADD, so list what keeps them. */
static bool keeps_flags(x86_insn id)
{
	return operations[id] == OP_NOP || id == X86_INS_LFENCE || id == X86_INS_NOT ||
	       id == X86_INS_BSWAP || id == X86_INS_XCHG || id == X86_INS_CDQ ||
	       id == X86_INS_CQO || id == X86_INS_SHLX || id == X86_INS_SHRX ||
	       id == X86_INS_SARX || id == X86_INS_RORX;
}

/* Capstone 4 has TEST write its operand, and takes many stores for loads. */
static bool writes_first(const cs_insn *decoded, const struct instruction *instruction)
{
	const cs_x86_op *first = decoded->detail->x86.operands;

	if (instruction->operation != OP_OTHER)
		return instruction->operation >= OP_MOVE && instruction->operation <= OP_SHR &&
		       instruction->operation != OP_PUSH && instruction->operation != OP_CMP &&
		       instruction->operation != OP_TEST;
	return decoded->detail->x86.op_count && decoded->id != X86_INS_BT &&
	       (first->type == X86_OP_MEM || first->access != CS_AC_READ ||
		decoded->id == X86_INS_CMPXCHG);
}

static unsigned written_registers(csh decoder, const cs_insn *decoded)
{
	/* Capstone 4 leaves out what a failed exchange loads. */
	unsigned registers = decoded->id == X86_INS_CMPXCHG ? 1U << GPR_RAX : 0;
	uint8_t read_count, written_count = 0;
	cs_regs read, written;

	cs_regs_access(decoder, decoded, read, &read_count, written, &written_count);
	for (unsigned i = 0; i < written_count; i++)
		registers |= 1U << gpr_of(written[i]);
	return registers & ~(1U << GPR_NONE);
}

/* Capstone 4 ends UD1, the trap of a WARN, before its operands. MOVZX has the same form. */
static bool decode_ud1(csh decoder, const uint8_t *bytes, size_t size, cs_insn *decoded)
{
	uint8_t copy[MAX_INSTRUCTION_SIZE];
	const uint8_t *rest = copy;
	uint64_t address = decoded->address;

	size = MIN(size, sizeof(copy));
	memcpy(copy, bytes, size);
	*(uint8_t *)memchr(copy, UD1, size) = MOVZX;
	return cs_disasm_iter(decoder, &rest, &size, &address, decoded);
}

struct instruction decode_instruction(const uint8_t *bytes, size_t size, uint64_t address)
{
	static const struct instruction invalid = { .operation = OP_INVALID, .length = 1 };
	/* Opening builds tables, so one decoder serves all calls. */
	static csh decoder;
	static cs_insn *decoded;
	const uint8_t *rest = bytes;
	size_t left = size;

	if (!decoded) {
		cs_open(CS_ARCH_X86, CS_MODE_64, &decoder);
		cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
		decoded = allocated(cs_malloc(decoder));
	}
	if (!cs_disasm_iter(decoder, &rest, &left, &address, decoded))
		return invalid;

	/* The name of UD1 differs between versions of Capstone. */
	bool is_ud1 =
		decoded->detail->x86.opcode[0] == ESCAPE && decoded->detail->x86.opcode[1] == UD1;

	if (is_ud1 && !decode_ud1(decoder, bytes, size, decoded))
		return invalid;

	struct instruction instruction = {
		.operation = is_ud1 ? OP_END : operations[decoded->id],
		.length = decoded->size,
		.condition = condition_of(&decoded->detail->x86),
		.first = operand_of(decoded, 0),
		.second = operand_of(decoded, 1),
		.written = written_registers(decoder, decoded),
		.writes_flags = !keeps_flags(decoded->id),
	};

	instruction.writes_first = writes_first(decoded, &instruction);
	return instruction;
}
