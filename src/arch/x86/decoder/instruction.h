/* One x86-64 instruction, reduced to what is needed to follow a kernel's branches. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION_SIZE 15

/* In the order of their encoding. */
enum gpr {
	GPR_RAX,
	GPR_RCX,
	GPR_RDX,
	GPR_RBX,
	GPR_RSP,
	GPR_RBP,
	GPR_RSI,
	GPR_RDI,
	GPRS = 16,
	GPR_NONE = GPRS,
};

enum operation {
	OP_OTHER,
	OP_INVALID,
	OP_NOP,
	OP_LFENCE,
	OP_MOVE, /* extends with zeroes */
	OP_MOVE_SIGNED,
	OP_MOVE_IF,
	OP_SET_IF,
	OP_LEA,
	OP_PUSH,
	OP_POP,
	OP_ADD,
	OP_SUB,
	OP_SBB,
	OP_CMP,
	OP_INC,
	OP_DEC,
	OP_AND,
	OP_TEST,
	OP_OR,
	OP_XOR,
	OP_SHL,
	OP_SHR,
	OP_CALL,
	OP_JUMP,
	OP_JUMP_IF,
	OP_END, /* a return, or the trap of a BUG or WARN */
	OP_BREAKPOINT,
};

/* As encoded: adding one gives the opposite. */
enum condition {
	IF_OVERFLOW = 0,
	IF_BELOW = 2,
	IF_EQUAL = 4,
	IF_BELOW_OR_EQUAL = 6,
	IF_SIGN = 8,
	IF_LESS = 12,
	IF_LESS_OR_EQUAL = 14,
	IF_OTHER = 16,
};

enum operand_type {
	OPERAND_OTHER,
	OPERAND_REGISTER,
	OPERAND_HIGH_BYTE,
	OPERAND_NUMBER,
	OPERAND_MEMORY,
	OPERAND_PER_CPU,
};

struct operand {
	enum operand_type type;
	enum gpr base, index; /* base is also that of a plain register */
	unsigned size, scale;
	uint64_t number; /* or displacement; made absolute if it was relative to RIP */
};

struct instruction {
	enum operation operation;
	unsigned length, condition;
	struct operand first, second; /* in Intel's order */
	unsigned written;             /* a bit for each register */
	bool writes_flags, writes_first;
};

/* Bytes that are not an instruction give OP_INVALID, with a length of 1. */
struct instruction decode_instruction(const uint8_t *bytes, size_t size, uint64_t address);
