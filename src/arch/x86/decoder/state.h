/* What is known of the registers at one instruction of the dispatch, given the exit code. */
#pragma once

#include "arch/x86/decoder/instruction.h"
#include "arch/x86/decoder/kernel_text.h"

#define SPILLS 6

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_NUMBER,
	VALUE_CODE, /* a number made from the exit code; its size is 0 if only some paths agree */
	VALUE_VCPU, /* in these three pointers, the bits are an offset */
	VALUE_VMCB,
	VALUE_STACK,
	VALUE_HANDLER, /* the code's entry in a table; the bits are the table's address */
};

struct value {
	uint64_t bits;
	enum value_kind kind;
	unsigned size; /* how many of the low bytes are known */
};

struct flags {
	uint8_t known, set;
	bool from_code;
};

struct machine {
	struct value registers[GPRS];
	struct spill {
		uint64_t offset;
		struct value value;
	} spills[SPILLS];
	struct flags flags;
};

struct given_exit {
	const struct kernel_code *kernel;
	uint64_t code;
};

/* The state on entry to the vendor's exit handler, if no fast path has handled the exit. */
struct machine machine_at_entry(void);

/* Keeps only what is true in both states. Returns true if that changed the first state. */
bool machine_meet(struct machine *machine, const struct machine *other);

/* Applies anything but a branch. Returns false if this use of the exit code cannot be followed. */
bool machine_execute(struct machine *machine, const struct given_exit *given,
		     const struct instruction *instruction);

/* The two sides of a call: into the callee, and back from one that keeps to the C convention. */
void machine_enter_call(struct machine *machine);
void machine_skip_call(struct machine *machine);

struct value machine_read(const struct machine *machine, const struct given_exit *given,
			  const struct operand *operand);
enum tristate machine_decide(const struct machine *machine, unsigned condition);
bool machine_holds_handler(const struct machine *machine);
