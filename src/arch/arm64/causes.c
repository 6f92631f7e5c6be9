/* The names of arm64's causes. */
#include <stdio.h>

#include "arch/arm64/isa.h"

#define SMCCC_64 (1U << 30)
#define ADDRESS_BITS ((1ULL << GIC_FRAME_SHIFT) - 1)

/* A breakpoint's or watchpoint's number is in CRm, above what tells its four registers apart. */
static const char *debug_register(uint64_t operand)
{
	static const char *const names[] = { "DBGBVR", "DBGBCR", "DBGWVR", "DBGWCR" };

	return (operand & ~SYSREG(0, 0, 0, 15, 3)) == SYSREG(2, 0, 0, 0, 4) ? names[operand & 3]
									    : NULL;
}

/* Changes the number to the one that the table has. */
static const struct name_row *table_of(enum cause_kind kind, uint64_t *number)
{
	uint64_t frame = *number >> GIC_FRAME_SHIFT;

	if (kind == CAUSE_SMCCC_CALL) {
		*number &= ~(uint64_t)SMCCC_64;
		return smccc_names;
	}
	if (kind != CAUSE_MMIO)
		return kind == CAUSE_SYSREG ? sysreg_names : NULL;
	if (!frame || frame >= GIC_FRAMES)
		return virt_names;
	*number %= frame == GICV2_DISTRIBUTOR ? GICV2_FRAME_SIZE : GIC_FRAME_SIZE;
	return gic_names[frame];
}

enum arm64_tag arm64_tag_of(enum cause_kind kind, uint64_t operand)
{
	uint64_t number = operand;
	const struct name_row *table = table_of(kind, &number), *row = name_row_of(table, number);

	if (kind == CAUSE_SYSREG && debug_register(operand))
		return TAG_DEBUG;
	if (row && row->tag)
		return row->tag;
	return kind == CAUSE_MMIO && operand > ADDRESS_BITS ? TAG_GIC : TAG_NONE;
}

void arm64_name_cause(struct cause_text *text, enum cause_kind kind, uint64_t operand)
{
	static const char *const waits[] = { "wfi", "wfe", "wfit", "wfet" };
	uint64_t number = operand, frame = operand >> GIC_FRAME_SHIFT;
	const struct name_row *table = table_of(kind, &number);
	unsigned crm = operand >> 3 & 15;

	if (kind == CAUSE_WAIT) {
		snprintf(text->cause, sizeof(text->cause), "%s", waits[operand & 3]);
	} else if (kind == CAUSE_SYSREG) {
		/* As an assembler spells a register that it has no name for. */
		snprintf(text->cause, sizeof(text->cause), "S%lu_%lu_C%lu_C%u_%lu",
			 operand >> 14 & 3, operand >> 11 & 7, operand >> 7 & 15, crm, operand & 7);
		if (debug_register(operand))
			snprintf(text->name, sizeof(text->name), "%s%u_EL1",
				 debug_register(operand), crm);
	} else if (kind == CAUSE_MMIO && frame) {
		snprintf(text->cause, sizeof(text->cause), "0x%llx", operand & ADDRESS_BITS);
		snprintf(text->name, sizeof(text->name), "GIC%c%s",
			 frame == GIC_REDISTRIBUTOR || frame == GIC_SGI_FRAME ? 'R' : 'D',
			 name_row_of(table, number) ? "_" : "");
	}
	name_append(table, number, text->name, sizeof(text->name));
}
