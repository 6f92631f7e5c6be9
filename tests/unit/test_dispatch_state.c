#include "arch/x86/decoder/state.h"
#include "support.h"

static const struct kernel_code kernel = { .isa = ISA_VMX, .exit_code_offset = 0x10 };
static const struct given_exit given = { &kernel, 0x31 };

#define EXECUTE(machine, ...) execute(machine, (const uint8_t[MAX_INSTRUCTION_SIZE]){ __VA_ARGS__ })

static void execute(struct machine *machine, const uint8_t *bytes)
{
	struct instruction instruction = decode_instruction(bytes, MAX_INSTRUCTION_SIZE, 0);

	assert_true(machine_execute(machine, &given, &instruction));
}

static void assert_decided(const struct machine *machine, enum condition condition, bool holds)
{
	assert_int_equal(machine_decide(machine, condition), holds ? TRISTATE_YES : TRISTATE_NO);
	assert_int_equal(machine_decide(machine, condition + 1),
			 holds ? TRISTATE_NO : TRISTATE_YES);
}

TEST(compares_agree_with_c)
{
	for (int round = 0; round < 2000; round++) {
		uint64_t a = random_magnitude(40) - random_below(3), b = random_magnitude(40) - 1;
		struct machine machine = machine_at_entry();
		int32_t difference;
		bool overflow = __builtin_sub_overflow((int32_t)a, (int32_t)b, &difference);

		machine.registers[GPR_RAX] = (struct value){ a, VALUE_NUMBER, 8 };
		machine.registers[GPR_RCX] = (struct value){ b, VALUE_NUMBER, 8 };
		EXECUTE(&machine, 0x39, 0xc8); /* cmp eax, ecx */
		assert_decided(&machine, IF_EQUAL, (uint32_t)a == (uint32_t)b);
		assert_decided(&machine, IF_BELOW, (uint32_t)a < (uint32_t)b);
		assert_decided(&machine, IF_BELOW_OR_EQUAL, (uint32_t)a <= (uint32_t)b);
		assert_decided(&machine, IF_LESS, (int32_t)a < (int32_t)b);
		assert_decided(&machine, IF_LESS_OR_EQUAL, (int32_t)a <= (int32_t)b);
		assert_decided(&machine, IF_SIGN, difference < 0);
		assert_decided(&machine, IF_OVERFLOW, overflow);
	}
}

TEST(a_narrow_write_tells_nothing_of_the_rest)
{
	struct machine machine = machine_at_entry();

	EXECUTE(&machine, 0x66, 0x8b, 0x47, 0x10); /* mov ax, [rdi + 0x10] */
	EXECUTE(&machine, 0x66, 0x83, 0xf8, 0x31); /* cmp ax, 0x31 */
	assert_decided(&machine, IF_EQUAL, true);
	EXECUTE(&machine, 0x85, 0xc0); /* test eax, eax */
	assert_int_equal(machine_decide(&machine, IF_EQUAL), TRISTATE_UNKNOWN);
	EXECUTE(&machine, 0xb4, 0x01); /* mov ah, 1 */
	assert_int_equal(machine.registers[GPR_RAX].size, 1);
}

TEST(other_instructions_clobber_what_they_write_unseen)
{
	struct machine machine = machine_at_entry();

	EXECUTE(&machine, 0x31, 0xd2); /* xor edx, edx */
	EXECUTE(&machine, 0xf7, 0xe6); /* mul esi */
	assert_int_equal(machine.registers[GPR_RDX].kind, VALUE_UNKNOWN);
	assert_int_equal(machine.registers[GPR_RSI].kind, VALUE_NUMBER);
	assert_int_equal(machine_decide(&machine, IF_EQUAL), TRISTATE_UNKNOWN);
}

RUN(T(compares_agree_with_c), T(a_narrow_write_tells_nothing_of_the_rest),
    T(other_instructions_clobber_what_they_write_unseen))
