/* What the kernel patches into its text, and what some version of Capstone gets wrong. */
#include "arch/x86/decoder/instruction.h"
#include "support.h"

#define ADDRESS 0xffffffffc0001000
#define DECODE(...) decode((const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* The bytes must be one whole instruction, whatever follows them. */
static struct instruction decode(const uint8_t *bytes, size_t size)
{
	uint8_t text[2 * MAX_INSTRUCTION_SIZE] = { 0 };
	struct instruction decoded =
		decode_instruction(memcpy(text, bytes, size), sizeof(text), ADDRESS);

	assert_int_equal(decoded.length, size);
	return decoded;
}

TEST(what_the_kernel_patches_in)
{
	assert_int_equal(DECODE(0xf3, 0x0f, 0x1e, 0xfa).operation, OP_NOP); /* endbr64 */
	assert_int_equal(DECODE(0x66, 0x0f, 0x1f, 0x00).operation, OP_NOP); /* a sealed one */
	assert_int_equal(DECODE(0x0f, 0x1f, 0x40, 0xd6).operation, OP_NOP);
	assert_int_equal(DECODE(0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0).operation,
			 OP_NOP);
	assert_int_equal(DECODE(0x2e, 0x2e, 0x2e, 0x31, 0xc0).first.size, 4); /* xor eax, eax */
	assert_int_equal(DECODE(0x66, 0x66, 0x48, 0x31, 0xc0).first.size, 8);
	assert_int_equal(DECODE(0x2e, 0xe8, 0xf0, 0xff, 0xff, 0xff).first.number, ADDRESS + 6 - 16);
	assert_int_equal(DECODE(0x3e, 0x41, 0xff, 0xd3).first.base, 11); /* notrack call r11 */
	assert_int_equal(DECODE(0x67, 0x48, 0x0f, 0xb9, 0x3a).operation, OP_END); /* ud1 */
	assert_int_equal(DECODE(0x0f, 0xb9, 0xcc).operation, OP_END);
	assert_int_equal(DECODE(0xd6).operation, OP_INVALID);
	assert_int_equal(DECODE(0xea).operation, OP_INVALID);
}

TEST(every_condition_is_read_from_each_form)
{
	for (unsigned condition = 0; condition < IF_OTHER; condition++) {
		struct instruction forms[] = { DECODE(0x70 + condition, 0),
					       DECODE(0x0f, 0x80 + condition, 0, 0, 0, 0),
					       DECODE(0x48, 0x0f, 0x40 + condition, 0xc1),
					       DECODE(0x0f, 0x90 + condition, 0xc0) };
		enum operation operations[] = { OP_JUMP_IF, OP_JUMP_IF, OP_MOVE_IF, OP_SET_IF };

		for (size_t i = 0; i < COUNT_OF(forms); i++) {
			assert_int_equal(forms[i].operation, operations[i]);
			assert_int_equal(forms[i].condition, condition);
		}
	}
	assert_int_equal(DECODE(0xe3, 0).condition, IF_OTHER); /* jrcxz */
	assert_int_equal(DECODE(0x66, 0x0f, 0x38, 0x80, 0x04, 0x24).operation,
			 OP_OTHER); /* invept */
}

TEST(no_write_is_missed)
{
	struct instruction exchange = DECODE(0xf0, 0x48, 0x0f, 0xb1, 0x0a); /* cmpxchg [rdx], rcx */
	struct instruction vmread = DECODE(0x0f, 0x78, 0xc3), cdqe = DECODE(0x48, 0x98);

	assert_true(exchange.writes_first && exchange.writes_flags);
	assert_int_equal(exchange.written, 1 << GPR_RAX);
	assert_true(vmread.writes_flags);
	assert_int_equal(vmread.written, 1 << GPR_RBX);
	assert_true(DECODE(0x66, 0x0f, 0x7f, 0x04, 0x24).writes_first); /* movdqa [rsp], xmm0 */
	assert_true(cdqe.first.base == GPR_RAX && cdqe.first.size == 8 && cdqe.second.size == 4);
}

TEST(a_look_at_the_exit_code_leaves_it_alone)
{
	assert_false(DECODE(0xa9, 0, 0, 0, 0x08).writes_first);    /* test eax, 1 << 27 */
	assert_false(DECODE(0x0f, 0xba, 0xe0, 0x1b).writes_first); /* bt eax, 27 */
	assert_int_equal(DECODE(0x0f, 0xba, 0xe0, 0x1b).written, 0);
	assert_false(DECODE(0xf7, 0xd1).writes_flags); /* not ecx */
}

RUN(T(what_the_kernel_patches_in), T(every_condition_is_read_from_each_form), T(no_write_is_missed),
    T(a_look_at_the_exit_code_leaves_it_alone))
