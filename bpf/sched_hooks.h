/* What the scheduler does to a vCPU's thread while it sleeps. These hooks run for every task. */
#pragma once

#include "halts.h"

static __noinline int note_wake_up(const struct task_struct *task)
{
	struct vcpu_stats *stats = stats_of_tid(task->pid);

	if (!stats || !stats->head.timed_vcpu)
		return 0;

	struct stats_head *head = &stats->head;
	__u64 now = bpf_ktime_get_ns();

	/* A thread that is still on its CPU has not slept, and its CPU time is out of date. */
	if (!task->on_cpu) {
		if (rests_in_vmm(head->state))
			head->wake.slept_ns += now - smaller(fell_asleep(head, task), now);
		head->wake.awake_base = head->wait_is_unknown ? 0 : now - time_awake(task);
	}
	head->wake.at = now;
	if (with_culprits && head->state == STATE_HALTED)
		note_waker(stats);
	return 0;
}

SEC("tp_btf/sched_waking")
int kvmlens_waking(const struct task_struct *const *arguments)
{
	const struct task_struct *task = arguments[0];

	return task && unlikely(may_run_vcpu(task->pid)) ? note_wake_up(task) : 0;
}

/*
 * From 6.12 a sleeping task can linger on its run queue. If it is moved to another meanwhile, the
 * scheduler counts the rest of its sleep as a wait for a CPU.
 */
SEC("tp_btf/sched_migrate_task")
int kvmlens_migrate(const struct task_struct *const *arguments)
{
	const struct task_struct *task = arguments[0];
	struct vcpu_stats *stats = task && task->se.sched_delayed ? stats_of_tid(task->pid) : NULL;

	if (stats)
		stats->head.wait_is_unknown = true;
	return 0;
}
