#include "arch/x86/decoder/state.h"

#define WORD 8
#define CALLER_SAVED 0x0fc7 /* rax, rcx, rdx, rsi, rdi and r8 to r11 */

enum {
	CARRY = 1,
	ZERO = 2,
	SIGN = 4,
	OVERFLOW = 8,
	ALL_FLAGS = 15,
};

static const struct value unknown;

static uint64_t low_bytes(uint64_t bits, unsigned size)
{
	return size >= WORD ? bits : bits & ((1ULL << 8 * size) - 1);
}

static bool sign_of(uint64_t bits, unsigned size)
{
	return size && (bits >> (8 * size - 1) & 1);
}

static struct value number(uint64_t bits, unsigned size, bool from_code)
{
	return (struct value){ low_bytes(bits, size), from_code ? VALUE_CODE : VALUE_NUMBER, size };
}

static bool is_number(struct value value, unsigned size)
{
	return (value.kind == VALUE_NUMBER || value.kind == VALUE_CODE) && value.size >= size;
}

static struct value narrowed(struct value value, unsigned size)
{
	if (value.size <= size)
		return value;
	return is_number(value, 0) ? number(value.bits, size, value.kind == VALUE_CODE) : unknown;
}

static bool same(struct value a, struct value b)
{
	return a.bits == b.bits && a.kind == b.kind && a.size == b.size;
}

static struct value meet(struct value a, struct value b)
{
	bool from_code = a.kind == VALUE_CODE || b.kind == VALUE_CODE;
	unsigned size = a.size < b.size ? a.size : b.size;

	if (same(a, b))
		return a;
	if (is_number(a, 1) && is_number(b, 1) && !low_bytes(a.bits ^ b.bits, size))
		return number(a.bits, size, from_code);
	return from_code ? number(0, 0, true) : unknown;
}

static bool lower(struct value *value, struct value other)
{
	if (same(*value, other))
		return false;

	struct value before = *value;

	*value = meet(before, other);
	return !same(*value, before);
}

static struct value spilled_at(const struct machine *machine, uint64_t offset)
{
	for (int i = 0; i < SPILLS; i++)
		if (machine->spills[i].value.kind && machine->spills[i].offset == offset)
			return machine->spills[i].value;
	return unknown;
}

bool machine_meet(struct machine *machine, const struct machine *other)
{
	struct flags *flags = &machine->flags;
	uint8_t known = flags->known & other->flags.known & ~(flags->set ^ other->flags.set);
	bool changed = known != flags->known || (other->flags.from_code && !flags->from_code);

	flags->known = known;
	flags->from_code |= other->flags.from_code;
	for (int i = 0; i < GPRS; i++)
		changed |= lower(&machine->registers[i], other->registers[i]);
	for (struct spill *spill = machine->spills; spill < machine->spills + SPILLS; spill++)
		if (spill->value.kind)
			changed |= lower(&spill->value, spilled_at(other, spill->offset));
	return changed;
}

struct machine machine_at_entry(void)
{
	return (struct machine){ .registers = {
					 [GPR_RDI] = { 0, VALUE_VCPU, WORD },
					 [GPR_RSI] = number(0, WORD, false),
					 [GPR_RSP] = { 0, VALUE_STACK, WORD },
				 } };
}

/* FineIBT calls a little before the handler, which still counts as a call to the handler. */
static struct value moved(struct value pointer, uint64_t distance)
{
	if (pointer.kind == VALUE_UNKNOWN || is_number(pointer, 0))
		return unknown;
	if (pointer.kind != VALUE_HANDLER)
		pointer.bits += distance;
	return pointer;
}

static struct value part_of_address(const struct machine *machine, enum gpr gpr)
{
	return gpr == GPR_NONE ? number(0, WORD, false) : machine->registers[gpr];
}

static struct value address_of(const struct machine *machine, const struct operand *operand)
{
	struct value base = part_of_address(machine, operand->base);
	struct value index = part_of_address(machine, operand->index);
	uint64_t distance = index.bits * operand->scale + operand->number;

	if (operand->type != OPERAND_MEMORY || !is_number(index, 1))
		return unknown;
	if (!is_number(base, 1))
		return index.size == WORD ? moved(base, distance) : unknown;
	return number(base.bits + distance, base.size < index.size ? base.size : index.size,
		      base.kind == VALUE_CODE || index.kind == VALUE_CODE);
}

static struct value load(const struct machine *machine, const struct given_exit *given,
			 const struct operand *operand)
{
	const struct kernel_code *kernel = given->kernel;
	struct value address = address_of(machine, operand);
	struct value index = part_of_address(machine, operand->index);
	bool svm = kernel->isa == ISA_SVM;
	uint64_t field_size = svm ? 8 : 4, into_field = address.bits - kernel->exit_code_offset;

	if (address.kind == VALUE_STACK)
		return narrowed(spilled_at(machine, address.bits), operand->size);
	/* The flags above the code, such as that of a failed entry, are taken as clear. */
	if (address.kind == (svm ? VALUE_VMCB : VALUE_VCPU) && into_field < field_size) {
		unsigned left = field_size - into_field;

		return narrowed(number(given->code >> 8 * into_field, left, !into_field),
				operand->size);
	}
	if (operand->size != WORD)
		return unknown;
	if (svm && address.kind == VALUE_VCPU && address.bits == kernel->vmcb_offset)
		return (struct value){ 0, VALUE_VMCB, WORD };
	if (is_number(address, WORD) && operand->scale == WORD &&
	    same(index, number(given->code, WORD, true)))
		return (struct value){ address.bits - given->code * WORD, VALUE_HANDLER, WORD };
	return unknown;
}

struct value machine_read(const struct machine *machine, const struct given_exit *given,
			  const struct operand *operand)
{
	switch (operand->type) {
	case OPERAND_REGISTER:
		return narrowed(machine->registers[operand->base], operand->size);
	case OPERAND_HIGH_BYTE:
		if (!is_number(machine->registers[operand->base], 2))
			return unknown;
		return number(machine->registers[operand->base].bits >> 8, 1, false);
	case OPERAND_NUMBER:
		return number(operand->number, WORD, false);
	case OPERAND_MEMORY:
		return load(machine, given, operand);
	default:
		return unknown;
	}
}

/* Only the stack is tracked, and on it only what leads to a handler. */
static bool store(struct machine *machine, const struct operand *operand, struct value value)
{
	struct value address = address_of(machine, operand);
	struct spill *vacant = NULL;

	if (address.kind != VALUE_STACK)
		return operand->base != GPR_RSP || value.kind != VALUE_CODE;
	for (struct spill *spill = machine->spills; spill < machine->spills + SPILLS; spill++) {
		if (spill->offset - address.bits < operand->size ||
		    address.bits - spill->offset < spill->value.size)
			spill->value = unknown;
		if (!spill->value.kind)
			vacant = spill;
	}
	if (value.kind == VALUE_UNKNOWN || value.kind == VALUE_NUMBER)
		return true;
	if (vacant)
		*vacant = (struct spill){ address.bits, value };
	return vacant || value.kind != VALUE_CODE;
}

/* Writing four bytes clears the rest of a register, and writing fewer keeps it. */
static struct value overwritten(struct value old, struct value value, unsigned size)
{
	bool from_code = value.kind == VALUE_CODE;

	if (size == WORD || !is_number(value, size))
		return value;
	if (size == 4)
		return number(value.bits, WORD, from_code);
	if (!is_number(old, size))
		return value;
	return number(old.bits - low_bytes(old.bits, size) + value.bits, old.size, from_code);
}

static bool assign(struct machine *machine, const struct operand *operand, struct value value)
{
	struct value *registers = machine->registers;

	value = narrowed(value, operand->size);
	if (operand->type == OPERAND_MEMORY)
		return store(machine, operand, value);
	if (operand->type == OPERAND_REGISTER)
		registers[operand->base] =
			overwritten(registers[operand->base], value, operand->size);
	else if (operand->type == OPERAND_HIGH_BYTE)
		registers[operand->base] = narrowed(registers[operand->base], 1);
	return true;
}

static struct value extended(struct value value, unsigned size, bool is_signed)
{
	if (size >= WORD || !is_number(value, size))
		return value;
	if (is_signed && sign_of(value.bits, size))
		value.bits |= ~low_bytes(UINT64_MAX, size);
	value.size = WORD;
	return value;
}

/* Returns the result, and sets the flags. */
static uint64_t calculate(enum operation operation, uint64_t a, uint64_t b, unsigned size,
			  struct flags *flags)
{
	bool borrow = operation == OP_SBB && (flags->set & CARRY), carry = false, overflow = false;
	unsigned shift = b & (size == WORD ? 63 : 31);
	uint64_t result;

	flags->known = ALL_FLAGS;
	switch (operation) {
	case OP_ADD:
	case OP_INC:
		result = low_bytes(a + b, size);
		carry = result < a;
		overflow = sign_of(~(a ^ b) & (a ^ result), size);
		break;
	case OP_AND:
	case OP_TEST:
		result = a & b;
		break;
	case OP_OR:
		result = a | b;
		break;
	case OP_XOR:
		result = a ^ b;
		break;
	case OP_SHL:
	case OP_SHR:
		result = low_bytes(operation == OP_SHL ? a << shift : a >> shift, size);
		flags->known = shift ? ZERO | SIGN : 0;
		break;
	default:
		result = low_bytes(a - b - borrow, size);
		carry = a < b || (borrow && a == b);
		overflow = sign_of((a ^ b) & (a ^ result), size);
	}
	if (operation == OP_INC || operation == OP_DEC)
		flags->known &= ~CARRY;
	flags->set = (carry ? CARRY : 0) | (result ? 0 : ZERO) |
		     (sign_of(result, size) ? SIGN : 0) | (overflow ? OVERFLOW : 0);
	return result;
}

/* As in "xor eax, eax", and the "sbb rax, rax" of array_index_nospec(). */
static bool cancels_out(const struct instruction *instruction)
{
	enum operation operation = instruction->operation;

	return (operation == OP_XOR || operation == OP_SUB || operation == OP_SBB) &&
	       instruction->first.type == OPERAND_REGISTER &&
	       instruction->second.type == OPERAND_REGISTER &&
	       instruction->first.base == instruction->second.base;
}

static bool arithmetic(struct machine *machine, const struct given_exit *given,
		       const struct instruction *instruction)
{
	enum operation operation = instruction->operation;
	unsigned size = instruction->first.size;
	struct value a = machine_read(machine, given, &instruction->first), result = unknown;
	struct value b = operation == OP_INC || operation == OP_DEC
				 ? number(1, size, false)
				 : machine_read(machine, given, &instruction->second);

	if (cancels_out(instruction))
		a = b = number(0, size, false);
	if (is_number(a, size) && is_number(b, size) &&
	    (operation != OP_SBB || (machine->flags.known & CARRY))) {
		bool from_code = a.kind == VALUE_CODE || b.kind == VALUE_CODE;
		uint64_t bits = calculate(operation, a.bits, low_bytes(b.bits, size), size,
					  &machine->flags);

		machine->flags.from_code = from_code;
		result = number(bits, size, from_code);
	} else if (operation == OP_CMP && a.kind == VALUE_CODE && is_number(b, size)) {
		/* This may be a rung, and following both ways would put its code in the table. */
		return false;
	} else {
		machine->flags = (struct flags){ 0 };
		if ((operation == OP_ADD || operation == OP_SUB) && is_number(b, WORD))
			result = moved(a, operation == OP_ADD ? b.bits : -b.bits);
	}
	return !instruction->writes_first || assign(machine, &instruction->first, result);
}

static void forget(struct machine *machine, unsigned registers)
{
	for (; registers; registers &= registers - 1)
		machine->registers[__builtin_ctz(registers)] = unknown;
}

static void move_stack(struct machine *machine, int64_t distance)
{
	machine->registers[GPR_RSP] = moved(machine->registers[GPR_RSP], distance);
}

static bool conditional(struct machine *machine, const struct given_exit *given,
			const struct instruction *instruction)
{
	enum tristate holds = machine_decide(machine, instruction->condition);
	const struct operand *first = &instruction->first;

	if (instruction->operation == OP_SET_IF)
		return assign(machine, first,
			      holds ? number(holds == TRISTATE_YES, 1, false) : unknown);

	struct value kept = machine_read(machine, given, first);
	struct value taken = machine_read(machine, given, &instruction->second);

	return assign(machine, first,
		      !holds                  ? meet(kept, taken)
		      : holds == TRISTATE_YES ? taken
					      : kept);
}

bool machine_execute(struct machine *machine, const struct given_exit *given,
		     const struct instruction *instruction)
{
	static const struct operand top = {
		.type = OPERAND_MEMORY, .base = GPR_RSP, .index = GPR_NONE, .size = WORD
	};
	const struct operand *first = &instruction->first, *second = &instruction->second;
	struct value value;

	switch (instruction->operation) {
	case OP_MOVE:
	case OP_MOVE_SIGNED:
		return assign(machine, first,
			      extended(machine_read(machine, given, second), second->size,
				       instruction->operation == OP_MOVE_SIGNED));
	case OP_MOVE_IF:
	case OP_SET_IF:
		return conditional(machine, given, instruction);
	case OP_LEA:
		return assign(machine, first, address_of(machine, second));
	case OP_PUSH:
		value = machine_read(machine, given, first);
		move_stack(machine, -WORD);
		return store(machine, &top, value);
	case OP_POP:
		value = load(machine, given, &top);
		store(machine, &top, unknown);
		move_stack(machine, WORD);
		return assign(machine, first, value);
	case OP_ADD ... OP_SHR:
		return arithmetic(machine, given, instruction);
	default:
		if (instruction->writes_first)
			assign(machine, first, unknown);
		if (instruction->writes_flags)
			machine->flags = (struct flags){ 0 };
		forget(machine, instruction->written);
		return true;
	}
}

void machine_enter_call(struct machine *machine)
{
	move_stack(machine, -WORD);
}

void machine_skip_call(struct machine *machine)
{
	forget(machine, CALLER_SAVED);
	machine->flags = (struct flags){ 0 };
}

enum tristate machine_decide(const struct machine *machine, unsigned condition)
{
	unsigned set = machine->flags.set, needed;
	bool less = !(set & SIGN) != !(set & OVERFLOW);

	switch (condition & ~1U) {
	case IF_OVERFLOW:
		needed = OVERFLOW;
		break;
	case IF_BELOW:
		needed = CARRY;
		break;
	case IF_EQUAL:
		needed = ZERO;
		break;
	case IF_BELOW_OR_EQUAL:
		needed = CARRY | ZERO;
		break;
	case IF_SIGN:
		needed = SIGN;
		break;
	case IF_LESS:
		needed = SIGN | OVERFLOW;
		set = less ? SIGN : 0;
		break;
	case IF_LESS_OR_EQUAL:
		needed = SIGN | OVERFLOW | ZERO;
		set = (less ? SIGN : 0) | (set & ZERO);
		break;
	default:
		return TRISTATE_UNKNOWN;
	}
	if (needed & ~machine->flags.known)
		return TRISTATE_UNKNOWN;

	bool holds = set & needed, negated = condition & 1;

	return holds != negated ? TRISTATE_YES : TRISTATE_NO;
}

bool machine_holds_handler(const struct machine *machine)
{
	for (int i = 0; i < GPRS; i++)
		if (machine->registers[i].kind == VALUE_HANDLER)
			return true;
	return false;
}
