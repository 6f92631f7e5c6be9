/* When time is put down to a culprit: as an exit ends, as its thread gets a CPU, and at a reading.
 */
#pragma once

#include "faults.h"
#include "halts.h"
#include "waits.h"

#define MAX_QUEUED_TASKS 64

/* Runs at an entry, before the exit's time is settled. The vCPU was in KVM for the last stretch. */
__noinline int explain_exit(struct vcpu_stats *stats, __u64 now, __u64 elapsed, __u64 polled_total,
			    bool awaited_page)
{
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table || stats->head.state == STATE_GUEST)
		return 0;

	const struct stats_head *head = &stats->head;
	__u64 kernel_ns = head->open_ns[PART_KERNEL] + elapsed, key = open_key(stats);
	__u64 polled = smaller(polled_total - head->polled_ns_seen, kernel_ns);
	struct culprit culprit = { .part = PART_VMM,
				   .kind = table->was_frozen ? CULPRIT_FROZEN
							     : CULPRIT_INTERRUPTED };

	if (head->open_stop_ns)
		blame(table, &culprit, head->open_stop_ns);
	table->was_frozen = false;
	if (polled && awaited_page) {
		culprit = (struct culprit){ .part = PART_BLOCKED, .kind = table->async_kind };
		add_to_culprit(table, &culprit, polled, 0, 0);
		kernel_ns -= polled;
		polled = 0;
	}
	if (polled || table->halted_ns)
		explain_halt(table, head, polled, now);
	if (!is_fault(key))
		return 0;
	culprit = (struct culprit){ key, .part = PART_KERNEL, kind_of_fault(table, head, key) };
	if (culprit.kind != CULPRIT_HANDLING)
		blame(table, &culprit, kernel_ns - polled);
	return 0;
}

/* Tells of the thread's sleep so far. It is off its CPU, so its stack still shows where it slept.
 */
static __always_inline void explain_sleep(struct vcpu_stats *stats, struct culprit_table *table,
					  const struct task_struct *task, __u64 now, bool has_ended)
{
	const struct stats_head *head = &stats->head;
	__u64 start = larger(table->left_cpu_at, explains_since);
	__u64 end = waits_since(table, head) ?: now;
	struct culprit culprit = { .part = part_of_state(head->state) };

	/* A shorter stop is time in the VMM, which explain_exit() tells of. */
	if (culprit.part == PART_STOPPED &&
	    (!table->was_frozen || end - table->left_cpu_at < PAUSE_NS))
		return;

	__u64 from = claim_time(&table->sleep_told_until, start, end);

	if (end <= from)
		return;
	if (culprit.part == PART_IDLE)
		table->halted_ns += end - from;
	if (culprit.part != PART_BLOCKED && culprit.part != PART_VMM &&
	    culprit.part != PART_STOPPED)
		return;
	if (head->state == STATE_AWAITS_PAGE)
		culprit.kind = table->async_kind;
	else if (head->state == STATE_BLOCKED)
		culprit.kind = kind_of_marks(note_of(&table->fault_marks, head));
	else if (table->was_frozen)
		culprit.kind = CULPRIT_FROZEN;
	if (!culprit.kind && head->state != STATE_AWAITS_PAGE) {
		culprit.kind = CULPRIT_SLEEP;
		/* The first frame outside the scheduler, as in /proc/PID/wchan. */
		bpf_get_task_stack((struct task_struct *)task, &culprit.id, sizeof(culprit.id), 0);
	}
	add_to_culprit(table, &culprit, end - from, has_ended, has_ended ? end - start : 0);
}

static __always_inline void note_off_cpu(struct culprit_table *table,
					 const struct task_struct *task, bool is_asleep, __u64 now)
{
	if (!sees_all_switches)
		return;
	table->fell_asleep = is_asleep;
	if (is_asleep)
		table->was_frozen = task->__state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN) ||
				    task->jobctl & JOBCTL_TRAP_FREEZE;
	table->was_ever_seen = true;
	table->left_cpu_at = now;
}

/* At a reading, so that a long wait or sleep shows while it lasts. */
static __always_inline void explain_so_far(struct vcpu_stats *stats, const struct task_struct *task)
{
	struct culprit_table *table = culprit_table_of(stats);

	if (!table || task->on_cpu)
		return;

	__u64 now = bpf_ktime_get_ns();

	if (!table->was_ever_seen)
		note_off_cpu(table, task, task->__state != TASK_RUNNING, now);
	/* Only the vCPU's own thread may add to the time of a halt. */
	if (table->left_cpu_at && table->fell_asleep &&
	    part_of_state(stats->head.state) != PART_IDLE)
		explain_sleep(stats, table, task, now, false);
	explain_wait(stats, address_of(task), task->wake_cpu, now, false);
}

static __always_inline int explain_if_vcpu(__u64 task_address, __u32 cpu, __u64 now)
{
	__u32 tid = BPF_CORE_READ((const struct task_struct *)task_address, pid);

	return may_run_vcpu(tid) ? explain_wait(stats_of_tid(tid), task_address, cpu, now, false)
				 : 0;
}

/* Before the log loses a run, tells those who wait on this CPU of it. The queue's lock is held. */
__noinline int explain_queued_tasks(__u32 cpu, __u64 now)
{
	const struct task_struct *own = bpf_get_current_task_btf();

	if (!bpf_core_field_exists(own->se.cfs_rq))
		return 0;

	const char *head =
		(const char *)BPF_CORE_READ(own, se.cfs_rq, rq) + offset_of(struct rq, cfs_tasks);
	const char *link = (const char *)read_word(head, false);

	for (int i = 0; i < MAX_QUEUED_TASKS && link && link != head; i++) {
		explain_if_vcpu((__u64)link - offset_of(struct task_struct, se.group_node), cpu,
				now);
		link = (const char *)read_word(link, false);
	}
	return 0;
}

static __always_inline int on_arriving(const struct task_struct *task, __u32 cpu, __u64 now)
{
	struct vcpu_stats *stats = stats_of_tid(task->pid);
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table || !table->left_cpu_at)
		return 0;
	/* A wake-up that races with falling asleep can be stamped first. */
	if (!waits_since(table, &stats->head))
		table->fell_asleep = false;
	if (table->fell_asleep)
		explain_sleep(stats, table, task, now, true);
	explain_wait(stats, address_of(task), cpu, now, true);
	table->left_cpu_at = 0;
	return 0;
}

/* The rest of a context switch that concerns a vCPU, or after which the log is half new. */
static __noinline int explain_switch(const struct task_struct *const *arguments,
				     struct run_log *log, __u64 now)
{
	const struct task_struct *previous = arguments[1], *next = arguments[2];
	bool is_preempted = (__u8)(__u64)arguments[0];
	__u32 cpu = bpf_get_smp_processor_id();
	struct culprit_table *table =
		may_run_vcpu(previous->pid) ? culprit_table_of(stats_of_tid(previous->pid)) : NULL;

	if (has_quotas())
		log->clock_lead = now - previous->se.cfs_rq->rq->clock;
	if (table)
		note_off_cpu(table, previous, !is_preempted && previous->__state != TASK_RUNNING,
			     now);
	if (may_run_vcpu(next->pid))
		on_arriving(next, cpu, now);
	return log->count % (RUN_LOG_LENGTH / 2) ? 0 : explain_queued_tasks(cpu, now);
}

/* Runs at each context switch of the host, so it only writes down what is at hand. */
SEC("tp_btf/sched_switch")
int kvmlens_switch(const struct task_struct *const *arguments)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct run_log *log = bpf_map_lookup_elem(&run_logs, &cpu);

	if (!log)
		return 0;

	__u64 now = bpf_ktime_get_ns(), count = log->count;
	const struct task_struct *next = arguments[2], *leader = next->group_leader;
	struct run *run = run_at(log, count);

	run->since = now;
	run->task = (__u64)next;
	run->tgid = next->tgid;
	run->flags = next->flags;
	run->process_start = leader->start_time;
	run->process_name[0] = ((const __u64 *)leader->comm)[0];
	run->process_name[1] = ((const __u64 *)leader->comm)[1];
	run->unthrottled_group = 0;
	memory_barrier();
	log->count = ++count;
	if (unlikely(may_run_vcpu(arguments[1]->pid) || may_run_vcpu(next->pid) ||
		     count % (RUN_LOG_LENGTH / 2) == 0))
		return explain_switch(arguments, log, now);
	return 0;
}

/* A waiting thread is about to go to another CPU's queue. One that is being woken has not waited.
 */
SEC("tp_btf/sched_migrate_task")
int kvmlens_move(const struct task_struct *const *arguments)
{
	const struct task_struct *task = arguments[0];

	if (task && unlikely(may_run_vcpu(task->pid)) && task->__state == TASK_RUNNING)
		explain_if_vcpu(address_of(task), task->wake_cpu, bpf_ktime_get_ns());
	return 0;
}

/* Logs the same run again, with the span for which a cgroup's threads could not use this CPU. */
SEC("fentry/unthrottle_cfs_rq")
int kvmlens_unthrottle(const struct cfs_rq *const *arguments)
{
	const struct cfs_rq *queue = arguments[0];
	__u32 cpu = BPF_CORE_READ(queue, rq, cpu);
	struct run_log *log = bpf_map_lookup_elem(&run_logs, &cpu);
	__u64 throttled_clock = BPF_CORE_READ(queue, throttled_clock);

	if (!log || !throttled_clock)
		return 0;

	__u64 now = bpf_ktime_get_ns();
	struct run *run = run_at(log, log->count);

	*run = *run_at(log, log->count - 1);
	if (run->since < explains_since)
		return 0;
	run->since = now;
	run->unthrottled_group = (__u64)BPF_CORE_READ(queue, tg);
	run->throttled_since = throttled_clock + log->clock_lead;
	memory_barrier();
	log->count++;
	return 0;
}
