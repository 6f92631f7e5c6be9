#pragma once

#include "arch/arm64/exit_codes.h"
#include "arch/names.h"
#include "model/causes.h"

extern const struct isa arm64_isa;

/* The tags of the names: the registers and devices that have advice of their own. */
enum arm64_tag {
	TAG_NONE,
	TAG_SGI,
	TAG_SET_WAY,
	TAG_ID,
	TAG_CACHE_TYPE,
	TAG_PMU,
	TAG_DEBUG,
	TAG_TIMER,
	TAG_GIC,
	TAG_MMU,
	TAG_UART,
	TAG_BOOT,
};

extern const struct name_row sysreg_names[], smccc_names[], virt_names[];
extern const struct name_row *const gic_names[GIC_FRAMES];

enum arm64_tag arm64_tag_of(enum cause_kind kind, uint64_t operand);
void arm64_name_cause(struct cause_text *text, enum cause_kind kind, uint64_t operand);
