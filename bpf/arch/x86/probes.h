/* Kprobes on the way to an exit's handler. Unlike fentry, they do not pin the vendor module. */
#pragma once

#include "marks.h"
#include "places.h"

bool times_handlers = false, times_exit_handler = false; /* else only the CR handler is timed */
__u8 function_states[WATCHED_FUNCTIONS] = { 0 };

/* The counts of the reason that this thread handles. NULL if there is none, or probing is off. */
static __always_inline struct probe_counts *own_counts(void)
{
	struct vcpu_stats *stats = probing ? running_stats(bpf_get_current_pid_tgid()) : NULL;
	struct cause_table *cause_table = stats ? cause_table_of(stats) : NULL;

	return stats && cause_table ? probe_counts_at(cause_table, open_reason_row(&stats->head))
				    : NULL;
}

/* The vendor's handle_exit(), whose second argument says that the fast path has done the work. */
SEC("kprobe")
int kvmlens_slow_path(const struct pt_regs *registers)
{
	return (__u32)registers->si ? 0 : leave_mark(MARK_SLOW_PATH);
}

SEC("kprobe")
int kvmlens_table_branch(void)
{
	return leave_mark(MARK_TABLE);
}

/* A tracepoint and no kprobe, since the flight recorder keeps it on. */
SEC("raw_tp/kvm_mmu_pagetable_walk")
int kvmlens_walk(void)
{
	struct vcpu_stats *stats = running_stats(bpf_get_current_task_btf()->pid);

	if (stats)
		stats->walks[at_most(open_reason_row(&stats->head), ROWS_PER_VCPU - 1)]++;
	return 0;
}

/* A handler's own time leaves out the waits for a CPU. */
static __always_inline __u64 waited_so_far(void)
{
	return timed ? own_run_delay() : 0;
}

/* The two programs of a timing read the clock as near to the function as they can. */
SEC("kprobe")
int kvmlens_handler_call(const struct pt_regs *registers)
{
	struct probe_counts *counts = own_counts();
	bool took_fast_path = times_exit_handler && (__u32)registers->si;
	__u64 waited = waited_so_far();

	if (counts)
		counts->handler_since = took_fast_path ? 0 : bpf_ktime_get_ns() - waited;
	return 0;
}

SEC("kretprobe")
int kvmlens_handler_return(void)
{
	__u64 now = bpf_ktime_get_ns();
	struct probe_counts *counts = own_counts();
	struct vcpu_stats *stats = running_stats(bpf_get_current_pid_tgid());

	if (!counts || !stats || !counts->handler_since)
		return 0;

	/* The scheduler's clock is not ours, so a wait can seem longer than the call. */
	__s64 ns = now - counts->handler_since - waited_so_far();

	counts->handler_since = 0;
	counts->handler_calls++;
	if (ns <= 0)
		return 0;
	counts->handler_ns += ns;
	return counts_places && times_handlers
		       ? count_place(stats, CODE_HANDLER, bucket_of(ns), 0, ns)
		       : 0;
}

/* The same two around an empty function of kvmlens's own thread tell what a timing costs. */
__u64 empty_since = 0, empty_ns = 0;

SEC("kprobe")
int kvmlens_empty_call(void)
{
	empty_since = bpf_ktime_get_ns();
	return 0;
}

SEC("kretprobe")
int kvmlens_empty_return(void)
{
	empty_ns = bpf_ktime_get_ns() - empty_since;
	return 0;
}

/* By the register's number in an instruction. No thunk takes the stack pointer. */
static __always_inline __u64 register_of(const volatile struct pt_regs *registers, __u32 number)
{
	const __u64 values[] = {
		registers->ax,  registers->cx,  registers->dx,  registers->bx,  0,
		registers->bp,  registers->si,  registers->di,  registers->r8,  registers->r9,
		registers->r10, registers->r11, registers->r12, registers->r13, registers->r14,
		registers->r15
	};

	return values[at_most(number, 15)];
}

SEC("kprobe")
int kvmlens_thunk(struct pt_regs *registers)
{
	struct vcpu_stats *stats = running_stats(bpf_get_current_pid_tgid());
	struct probe_counts *counts = own_counts();
	__u64 cookie = bpf_get_attach_cookie(registers);

	if (!stats || !counts)
		return count_rest(REST_NO_VCPU);
	counts->thunk_hits++;
	return count_place(stats, CODE_THUNK, cookie >> SITE_SHIFT,
			   register_of(registers, cookie % (1 << SITE_SHIFT)), 0);
}

/* A function with sites is called. Until they have their probes, their hits are missed. */
SEC("kprobe.multi")
int kvmlens_function(struct pt_regs *registers)
{
	__u64 index = at_most(bpf_get_attach_cookie(registers), WATCHED_FUNCTIONS - 1);

	if (function_states[index] == FUNCTION_PROBED)
		return 0;
	if (function_states[index] == FUNCTION_UNSEEN)
		function_states[index] = FUNCTION_SEEN;

	struct vcpu_stats *stats = running_stats(bpf_get_current_pid_tgid());
	struct probe_counts *counts = own_counts();

	if (!stats || !counts)
		return 0;
	counts->missed_calls++;
	return count_place(stats, CODE_MISSED, index, 0, 0);
}
