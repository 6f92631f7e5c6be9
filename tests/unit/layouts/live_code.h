/* Which instructions the verifier would reach, as it knows the settings and other constants. */
#pragma once

#include "fake_kernel.h"

struct live_code {
	bool *reached;      /* for each instruction; the caller frees it */
	unsigned arguments; /* a bit for each word of the context that is loaded */
};

struct live_code find_live_code(const struct loaded_program *program, int settings_fd);

/* Of a load or store, in bytes. */
unsigned access_width(const struct bpf_insn *insn);
