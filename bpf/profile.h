/* The host's kernel stacks of vCPU threads that are out of the guest: on a CPU, and asleep. */
#pragma once

#include "places.h"

#define PF_VCPU 0x1

const volatile bool with_stacks = false;
__u64 sample_ns = 0;
bool samples_by_clock = false;

/* A key is too large for the stack. Each program has its own, as one can interrupt another. */
enum scratch {
	FOR_SAMPLE,
	FOR_SWITCH,
	FOR_READING,
	SCRATCHES,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SCRATCHES);
	__type(key, __u32);
	__type(value, struct stack_key);
} stack_keys SEC(".maps");

/* By the id of the stats: since when a sleep is still to be counted, or 0. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} sleeps SEC(".maps");

SEC("perf_event")
int kvmlens_tick(void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = may_run_vcpu(task->pid) ? stats_of_tid(task->pid) : NULL;
	struct stack_key *key = bpf_map_lookup_elem(&stack_keys, &(__u32){ FOR_SAMPLE });

	if (!stats || !key)
		return 0;
	/* A tick in the guest makes an exit, and is taken when KVM lets interrupts in again. */
	if (stats->head.state == STATE_GUEST || (samples_by_clock && task->flags & PF_VCPU))
		return count_rest(REST_IN_GUEST);
	key->owner = owner_of_count(stats, CODE_ON_CPU);
	if (bpf_get_stack(context, key->frames, sizeof(key->frames), 0) < 0)
		return count_rest(REST_DROPPED);
	return add_code_count(&stacks, key, sample_ns);
}

static __always_inline __u64 *sleep_of(const struct vcpu_stats *stats)
{
	return stats ? bpf_map_lookup_elem(&sleeps, &(__u32){ stats->head.keys.id }) : NULL;
}

/* The thread is off its CPU, so its stack still shows where it slept. */
static __always_inline void count_sleep(struct vcpu_stats *stats, const struct task_struct *task,
					__u64 since, __u64 now, __u32 scratch)
{
	struct stack_key *key = bpf_map_lookup_elem(&stack_keys, &scratch);
	enum part part = part_of_state(stats->head.state);
	__u64 until = stats->head.wake.at > since ? smaller(stats->head.wake.at, now) : now;

	if (!key || !since || until <= since || (part != PART_BLOCKED && part != PART_VMM))
		return;
	key->owner = owner_of_count(stats, CODE_ASLEEP);
	if (bpf_get_task_stack((struct task_struct *)task, key->frames, sizeof(key->frames), 0) <=
	    0)
		count_rest(REST_DROPPED);
	else
		add_code_count(&stacks, key, until - since);
}

SEC("tp_btf/sched_switch")
int kvmlens_sleep(const struct task_struct *const *arguments)
{
	const struct task_struct *previous = arguments[1], *next = arguments[2];
	bool is_preempted = (__u8)(__u64)arguments[0];
	__u64 *since = may_run_vcpu(previous->pid) ? sleep_of(stats_of_tid(previous->pid)) : NULL;

	if (since)
		*since = is_preempted || previous->__state == TASK_RUNNING ? 0 : bpf_ktime_get_ns();

	struct vcpu_stats *stats = may_run_vcpu(next->pid) ? stats_of_tid(next->pid) : NULL;

	since = sleep_of(stats);
	if (stats && since)
		count_sleep(stats, next, __sync_lock_test_and_set(since, 0), bpf_ktime_get_ns(),
			    FOR_SWITCH);
	return 0;
}

/* At a reading, so that a sleep shows that began before the profile, or outlasts it. */
static __always_inline void count_sleep_so_far(struct vcpu_stats *stats,
					       const struct task_struct *task)
{
	__u64 *since = task->on_cpu || task->__state == TASK_RUNNING ? NULL : sleep_of(stats);
	__u64 now = bpf_ktime_get_ns();

	if (since)
		count_sleep(stats, task, __sync_lock_test_and_set(since, now), now, FOR_READING);
}
