/* Finding a reason's row in a vCPU's slot. */
#pragma once

#include "kernel.h"
#include "records.h"

/*
 * SVM's codes from 0x400 share hints with its first few, which are rare when those occur: reading
 * CR0 or CR3 exits only without nested paging. The shift brings KEY_NESTED to bit 8.
 */
static __always_inline __u64 row_hint(__u64 key)
{
	__u64 hint = (key & 0xff) | key >> 24;

	barrier_var(hint); /* or the compiler drops the mask that the verifier needs */
	return hint % ROW_HINTS;
}

static __always_inline __u64 bounded_row(__u64 index)
{
	barrier_var(index); /* or the verifier loses the bound */
	return likely(index <= HELD_ROW) ? index : OTHER_ROW;
}

static __always_inline struct exit_row *row_at(struct slot *slot, __u64 index)
{
	return &slot->rows[bounded_row(index)];
}

/* Global, or the verifier would walk the rest of each caller once for every row. */
__noinline __u64 find_row(struct slot *slot, __u64 key)
{
	if (!slot)
		return OTHER_ROW;

	__u64 used = slot->head.rows_used, index;

	for (index = OTHER_ROW + 1; index < ROWS_PER_SLOT; index++) {
		if (index >= used) {
			slot->rows[index].key = key;
			barrier();
			slot->head.rows_used = used + 1;
		} else if (slot->rows[index].key != key) {
			continue;
		}
		slot->row_hints[row_hint(key)] = index;
		return index;
	}
	return OTHER_ROW;
}
