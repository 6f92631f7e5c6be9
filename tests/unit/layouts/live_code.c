#include "live_code.h"

#include <unistd.h>

#include "../support.h"

#define STACK_WORDS 64

struct value {
	enum {
		ANYTHING,
		NUMBER,
		CONTEXT,
		SETTINGS,
		STACK
	} kind;
	int64_t bits; /* of a pointer, its offset */
};

/* What holds on every way to an instruction. */
struct known {
	struct value registers[MAX_BPF_REG], stack[STACK_WORDS];
};

struct flow {
	const struct loaded_program *program;
	int settings_fd;
	struct known *before;
	VEC(uint32_t) pending;
	struct live_code live;
};

static const struct value unknown;

static bool keep_common(struct value *values, const struct value *others, size_t count)
{
	bool changed = false;

	for (size_t i = 0; i < count; i++) {
		if (values[i].kind &&
		    (values[i].kind != others[i].kind || values[i].bits != others[i].bits)) {
			values[i] = unknown;
			changed = true;
		}
	}
	return changed;
}

static void reach(struct flow *flow, uint32_t at, const struct known *known)
{
	assert_true(at < flow->program->length);

	struct known *before = &flow->before[at];
	bool changed = !flow->live.reached[at];

	if (changed)
		*before = *known;
	flow->live.reached[at] = true;
	changed |= keep_common(before->registers, known->registers, MAX_BPF_REG);
	changed |= keep_common(before->stack, known->stack, STACK_WORDS);
	if (changed)
		*vec_push(flow->pending) = at;
}

static struct value operand_of(const struct bpf_insn *insn, const struct known *known)
{
	return BPF_SRC(insn->code) == BPF_X ? known->registers[insn->src_reg]
					    : (struct value){ NUMBER, insn->imm };
}

static struct value calculate(const struct bpf_insn *insn, struct value a, struct value b)
{
	unsigned operation = BPF_OP(insn->code);
	bool are_numbers = a.kind == NUMBER && b.kind == NUMBER;

	if (operation == BPF_MOV)
		a = b;
	else if (operation == BPF_ADD && b.kind == NUMBER)
		a.bits = (int64_t)((uint64_t)a.bits + b.bits);
	else if (operation == BPF_AND && are_numbers)
		a.bits &= b.bits;
	else if (operation == BPF_OR && are_numbers)
		a.bits |= b.bits;
	else if (operation == BPF_XOR && are_numbers)
		a.bits ^= b.bits;
	else
		return unknown;
	if (BPF_CLASS(insn->code) == BPF_ALU64)
		return a;
	return a.kind == NUMBER ? (struct value){ NUMBER, (uint32_t)a.bits } : unknown;
}

unsigned access_width(const struct bpf_insn *insn)
{
	static const unsigned widths[] = { [BPF_B] = 1, [BPF_H] = 2, [BPF_W] = 4, [BPF_DW] = 8 };

	return widths[BPF_SIZE(insn->code)];
}

static struct value *stack_word(struct known *known, int64_t offset)
{
	assert_in_range(-offset, 1, 8 * STACK_WORDS);
	return &known->stack[(offset + 8L * STACK_WORDS) / 8];
}

static struct value load(struct flow *flow, const struct bpf_insn *insn, struct known *known)
{
	struct value base = known->registers[insn->src_reg], value = { NUMBER, 0 };
	int64_t offset = base.bits + insn->off;

	if (base.kind == CONTEXT)
		flow->live.arguments |= 1U << offset / 8;
	if (base.kind == STACK && offset % 8 == 0) {
		value = *stack_word(known, offset);
		if (access_width(insn) == 8)
			return value;
		return value.kind == NUMBER && (uint64_t)value.bits <= UINT8_MAX ? value : unknown;
	}
	if (base.kind != SETTINGS)
		return unknown;
	assert_true(pread(flow->settings_fd, &value.bits, access_width(insn), offset) > 0);
	return value;
}

static void store(const struct bpf_insn *insn, struct known *known)
{
	struct value base = known->registers[insn->dst_reg];
	int64_t offset = base.bits + insn->off;
	bool is_spill = BPF_CLASS(insn->code) == BPF_STX && BPF_MODE(insn->code) == BPF_MEM &&
			access_width(insn) >= 4 && offset % 8 == 0;

	if (base.kind == STACK)
		*stack_word(known, offset) = is_spill ? known->registers[insn->src_reg] : unknown;
}

static void call(struct flow *flow, uint32_t at, struct known *known)
{
	const struct bpf_insn *insn = &flow->program->code[at];
	struct known callee = { .registers[BPF_REG_10] = { STACK, 0 } };

	for (int i = BPF_REG_0; i <= BPF_REG_5; i++) {
		struct value argument = known->registers[i];

		/* The callee may write there, and we do not know how much. */
		for (int64_t offset = argument.bits; argument.kind == STACK && offset < 0; offset++)
			*stack_word(known, offset) = unknown;
		callee.registers[i] = argument.kind == STACK ? unknown : argument;
		known->registers[i] = unknown;
	}
	if (insn->src_reg == BPF_PSEUDO_CALL)
		reach(flow, at + 1 + insn->imm, &callee);
}

/* Settings are only ever compared for equality. */
static void jump(struct flow *flow, uint32_t at, const struct known *known)
{
	const struct bpf_insn *insn = &flow->program->code[at];
	struct value a = known->registers[insn->dst_reg], b = operand_of(insn, known);
	unsigned operation = BPF_OP(insn->code);
	bool is_decided = (operation == BPF_JEQ || operation == BPF_JNE) && a.kind == NUMBER &&
			  b.kind == NUMBER;
	bool are_equal = BPF_CLASS(insn->code) == BPF_JMP ? a.bits == b.bits
							  : (uint32_t)a.bits == (uint32_t)b.bits;
	bool is_taken = are_equal == (operation == BPF_JEQ);

	if (!is_decided || is_taken)
		reach(flow, at + 1 + insn->off, known);
	if (operation != BPF_JA && (!is_decided || !is_taken))
		reach(flow, at + 1, known);
}

static void step(struct flow *flow, uint32_t at)
{
	const struct bpf_insn *insn = &flow->program->code[at];
	struct known known = flow->before[at];
	struct value *result = &known.registers[insn->dst_reg];

	switch (BPF_CLASS(insn->code)) {
	case BPF_ALU:
	case BPF_ALU64:
		*result = calculate(insn, *result, operand_of(insn, &known));
		break;
	case BPF_LD:
		*result = unknown;
		if (insn->src_reg == BPF_PSEUDO_MAP_VALUE && insn->imm == flow->settings_fd)
			*result = (struct value){ SETTINGS, insn[1].imm };
		at++;
		break;
	case BPF_LDX:
		*result = load(flow, insn, &known);
		break;
	case BPF_ST:
	case BPF_STX:
		store(insn, &known);
		break;
	default:
		if (BPF_OP(insn->code) == BPF_CALL) {
			call(flow, at, &known);
			break;
		}
		if (BPF_OP(insn->code) != BPF_EXIT)
			jump(flow, at, &known);
		return;
	}
	reach(flow, at + 1, &known);
}

struct live_code find_live_code(const struct loaded_program *program, int settings_fd)
{
	static const struct known entry = {
		.registers = { [BPF_REG_1] = { CONTEXT, 0 }, [BPF_REG_10] = { STACK, 0 } }
	};
	struct flow flow = { program, settings_fd,
			     allocated(malloc(program->length * sizeof(struct known))),
			     .live.reached = allocated(calloc(program->length, sizeof(bool))) };

	reach(&flow, 0, &entry);
	while (flow.pending.count)
		step(&flow, flow.pending.items[--flow.pending.count]);
	vec_free(flow.pending);
	free(flow.before);
	return flow.live;
}
