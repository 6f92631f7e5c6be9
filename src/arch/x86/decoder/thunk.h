/* Recognizes thunks by their code, because a thunk that is made at run time has no symbol. */
#pragma once

#include "arch/x86/decoder/instruction.h"
#include "arch/x86/decoder/kernel_text.h"

struct thunk {
	enum branch_kind kind; /* BRANCH_UNKNOWN if the code is not a thunk */
	enum gpr target;
};

struct thunk thunk_at(const struct kernel_code *kernel, uint64_t address);
