/* What the table and the screen say about dispatch. */
#pragma once

#include "arch/x86/dispatch/figures.h"
#include "arch/x86/dispatch/thunk_study.h"

struct sentence {
	char text[320];
};

#define SOURCE_LEGEND                                                                              \
	"Figures are counted, or d: decoded from the kernel's code, i: inferred, or p: partial."

struct sentence say_branch(const struct dispatch_facts *facts);
struct sentence say_sites(const struct snapshot *snapshot);
struct sentence say_thunk_verdict(const struct snapshot *snapshot, const struct thunk_study *thunks,
				  uint64_t busy_ns);
struct sentence say_walker(const struct dispatch_facts *facts);
struct sentence say_ladder_verdict(const struct ladder_study *study);
