/* Kprobes on the way to an exit's handler. Unlike fentry, they do not pin the vendor module. */
#pragma once

#include "marks.h"

static __always_inline struct probe_counts *counts_of(struct slot *slot, struct annex *annex)
{
	__u32 row = slot->head.row;

	return probe_counts_at(annex, row == HELD_ROW ? slot->head.held.reason_row : row);
}

#define COUNTING_PROBE(section, name)                                                              \
	static __always_inline void on_##name(struct slot *slot, struct annex *annex);             \
	SEC(section) int kvmlens_##name(const struct pt_regs *registers)                           \
	{                                                                                          \
		struct slot *slot = probing ? running_slot(bpf_get_current_pid_tgid()) : NULL;     \
		struct annex *annex = slot ? annex_of(slot) : NULL;                                \
                                                                                                   \
		if (slot && annex)                                                                 \
			on_##name(slot, annex);                                                    \
		return 0;                                                                          \
	}                                                                                          \
	static __always_inline void on_##name(struct slot *slot, struct annex *annex)

/* The vendor's handle_exit(), whose second argument says that the fast path has done the work. */
SEC("kprobe")
int kvmlens_slow_path(const struct pt_regs *registers)
{
	return (__u32)registers->si ? 0 : leave_mark(MARK_SLOW_PATH);
}

SEC("kprobe")
int kvmlens_table_branch(const struct pt_regs *registers)
{
	return leave_mark(MARK_TABLE);
}

COUNTING_PROBE("kprobe", walk)
{
	counts_of(slot, annex)->walks++;
}

COUNTING_PROBE("kprobe", cr_call)
{
	annex->cr_since = bpf_ktime_get_ns();
}

COUNTING_PROBE("kretprobe", cr_return)
{
	struct probe_counts *counts = counts_of(slot, annex);

	if (!annex->cr_since)
		return;
	counts->cr_ns += bpf_ktime_get_ns() - annex->cr_since;
	counts->cr_calls++;
	annex->cr_since = 0;
}

char peeked[PEEK_BYTES] = { 0 };

/* Attached to nothing. User space runs it to read the kernel's code as it is now. */
SEC("raw_tp")
int kvmlens_peek(const __u64 *arguments)
{
	__u64 size = arguments[1];

	return size > PEEK_BYTES || bpf_probe_read_kernel(peeked, size, (const void *)arguments[0]);
}
