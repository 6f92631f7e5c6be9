/* Gives each vCPU a struct vcpu_stats, finds it again, and retires it. */
#pragma once

#include "attribution.h"
#include "processes.h"
#include "timeline.h"
#include "vcpu_config.h"

#define CPU_HINTS 1024

/* The vcpu_stats that each CPU used last. CPUs may share a hint, so each use checks it. */
static struct {
	struct stats_keys keys;
	char padding[CACHE_LINE - sizeof(struct stats_keys)];
} __attribute__((aligned(CACHE_LINE))) cpu_hints[CPU_HINTS];

static __always_inline struct vcpu_stats *stats_at(__u32 id)
{
	struct stats_keys keys = keys_of(id);

	return bpf_map_lookup_elem(&first_stats, &keys.id) ?: in_chunks(&chunks, &keys);
}

static __always_inline const struct stats_keys *hint_of(__u32 cpu)
{
	return &cpu_hints[cpu % CPU_HINTS].keys;
}

/* Apart, or each hook would save and restore a register for the hint's address. */
static __noinline struct vcpu_stats *hinted_in_chunks(void)
{
	return in_chunks(&chunks, hint_of(bpf_get_smp_processor_id()));
}

/* Returns whether the hint leads anywhere. That spares the caller a second test of the pointer. */
static __always_inline bool follow_hint(__u32 cpu, struct vcpu_stats **stats)
{
	return likely(*stats = bpf_map_lookup_elem(&first_stats, &hint_of(cpu)->id)) ||
	       (*stats = hinted_in_chunks());
}

static __always_inline struct vcpu_stats *hinted_stats(__u32 cpu)
{
	struct vcpu_stats *stats;

	follow_hint(cpu, &stats);
	return stats;
}

static __always_inline void leave_hint(const struct vcpu_stats *stats)
{
	cpu_hints[bpf_get_smp_processor_id() % CPU_HINTS].keys = stats->head.keys;
}

static __always_inline bool belongs_to(const struct vcpu_stats *stats, const struct kvm_vcpu *vcpu)
{
	return likely(stats) && likely(stats->head.vcpu == (__u64)vcpu);
}

/* The test for a hook's short way: the hint leads to the vCPU's stats, and the clock may be read.
 */
static __always_inline bool find_timed(__u32 cpu, const struct kvm_vcpu *vcpu,
				       struct vcpu_stats **stats)
{
	return follow_hint(cpu, stats) && likely((*stats)->head.timed_vcpu == (__u64)vcpu);
}

/* Cheaper than the thread's id. KVM gives a vCPU the struct pid of whichever thread runs it. */
static __always_inline __u32 runner_of(const struct kvm_vcpu *vcpu, enum reach reach)
{
	__u64 address = (__u64)vcpu_field(vcpu, pid, reach);

	barrier_var(address); /* or the compiler narrows the load, which libbpf refuses */
	return address;
}

static __always_inline struct vcpu_stats *stats_of_vcpu(const struct kvm_vcpu *vcpu)
{
	const __u32 *id = bpf_map_lookup_elem(&vcpus, &vcpu);
	struct vcpu_stats *stats = id ? stats_at(*id) : NULL;

	return belongs_to(stats, vcpu) ? stats : NULL;
}

static __always_inline struct vcpu_stats *stats_of_thread(const struct vcpu_thread *thread)
{
	struct vcpu_stats *stats = thread ? stats_at(thread->stats) : NULL;

	return stats && stats->head.vcpu && stats->head.born == thread->stats_born ? stats : NULL;
}

/* The stats of the vCPU that this thread has run last, if no other thread has run it since. */
static __noinline struct vcpu_stats *stats_of_tid(__u32 tid)
{
	struct vcpu_stats *stats = stats_of_thread(bpf_map_lookup_elem(&threads, &tid));

	return stats && stats->head.tid == tid ? stats : NULL;
}

/* The stats of the vCPU that this thread is running, for hooks that are given no vCPU. */
static __always_inline struct vcpu_stats *running_stats(__u32 tid)
{
	struct vcpu_stats *stats;

	if (unlikely(!follow_hint(bpf_get_smp_processor_id(), &stats) || stats->head.tid != tid ||
		     stats->head.state < FIRST_KVM_STATE))
		return stats_of_tid(tid);
	return stats;
}

/* Adds a thread's new CPU time to the vCPU that it last ran, and returns that vCPU's stats. */
static __noinline struct vcpu_stats *charge_thread(__u32 tid, __u64 cpu_ns)
{
	struct vcpu_thread *thread = bpf_map_lookup_elem(&threads, &tid);
	struct vcpu_stats *stats = stats_of_thread(thread);

	if (thread && stats && cpu_ns > thread->charged_ns) {
		__u64 unpaid = cpu_ns - thread->charged_ns;

		thread->charged_ns = cpu_ns;
		__sync_fetch_and_add(&stats->head.cpu_ns, unpaid); /* the task iterator adds too */
	}
	return stats;
}

/* The thread that last ran the vCPU, or NULL if it has ended. It need not be the current one. */
static __always_inline const struct task_struct *last_thread_of(const struct vcpu_stats *stats)
{
	__u32 tid = stats->head.tid;
	const struct vcpu_thread *thread = bpf_map_lookup_elem(&threads, &tid);

	return thread ? (const void *)thread->task : NULL;
}

static __always_inline void charge_last_thread(const struct vcpu_stats *stats)
{
	const struct task_struct *task = last_thread_of(stats);

	if (task)
		charge_thread(stats->head.tid, BPF_CORE_READ(task, se.sum_exec_runtime));
}

static __noinline int bind_thread(struct vcpu_stats *stats, const struct task_struct *task)
{
	__u32 tid = BPF_CORE_READ(task, pid);
	struct vcpu_thread thread = { .stats_born = stats->head.born,
				      .charged_ns = BPF_CORE_READ(task, se.sum_exec_runtime),
				      .task = (__u64)task,
				      .stats = stats->head.keys.id };

	bool ran_another = charge_thread(tid, thread.charged_ns) != stats;

	if (ran_another)
		remember_thread(tid, &thread);
	if (stats->head.tid != tid)
		charge_last_thread(stats);
	else if (!ran_another)
		return 0;

	__u64 now = bpf_ktime_get_ns();

	/* The first reading may come only after a long throttle has ended. */
	if (defers_exits && !stats->head.tid) {
		note_quota(&stats->head.config, task);
		stats->head.config.first_throttled_ns = stats->head.config.throttled_ns;
	}
	stats->head.tid = tid;
	stats->head.run_delay_seen = BPF_CORE_READ(task, sched_info.run_delay);
	stats->head.wake.awake_base = now - thread.charged_ns - stats->head.run_delay_seen;
	/* No thread has worked for this vCPU meanwhile. */
	if (rests_in_vmm(stats->head.state))
		stats->head.wake.slept_ns = now - stats->head.since;
	return 0;
}

/* Counts an exit with a late reason under the reason that KVM's handler has found. */
static __noinline int count_late_reason(struct vcpu_stats *stats)
{
	struct stats_head *head = &stats->head;
	__u64 key = read_code((const char *)head->code_address, false),
	      index = find_row(stats, key);

	head->awaits_reason = false;
	if (head->row != PENDING_ROW) {
		head->row = index;
		row_at(stats, index)->exits++;
		return 0;
	}
	head->pending.reason_row = index;
	head->pending.key = key | flags_of_kind(cause_kind_of(key) ? CAUSE_UNKNOWN : CAUSE_NONE);
	return 0;
}

/* Call this once KVM has handled the open exit. */
static __always_inline void learn_reason(struct vcpu_stats *stats)
{
	if (unlikely(stats->head.awaits_reason))
		count_late_reason(stats);
}

/* The vCPU or its thread is gone. Its last exit keeps its time, but never ends. */
static __noinline int retire(struct vcpu_stats *stats)
{
	struct stats_head *head = &stats->head;
	const struct kvm_vcpu *vcpu = (const void *)head->vcpu;
	const struct task_struct *task = bpf_get_current_task_btf();

	/* The thread and the vCPU can end at once; only one hook gets past this. */
	if (bpf_map_delete_elem(&vcpus, &vcpu))
		return 0;

	__u64 now = bpf_ktime_get_ns(), elapsed = begin_change(head, now);

	charge_last_thread(stats);
	learn_reason(stats);
	if (timed) {
		bool own_thread = head->tid == (__u32)task->pid;

		/* No guest is left to want the time that its VMM takes to end it. */
		if (head->state == STATE_INTERRUPTED)
			head->state = STATE_STOPPED;
		if (!own_thread)
			head->wake.slept_ns = elapsed;
		excuse_stops(stats);
		charge_any(stats, now, elapsed,
			   own_thread ? BPF_CORE_READ(task, sched_info.run_delay)
				      : head->run_delay_seen);
		settle(stats, polled_ns(vcpu, BY_ADDRESS), false);
	}
	if (defers_exits && head->row == PENDING_ROW)
		abandon_pending(stats);
	head->vcpu = head->timed_vcpu = 0;
	head->died = now;
	end_change(head, now, STATE_GONE);
	wake_user_space();
	return 0;
}

/* Starts to watch a vCPU that is in this state. Returns why that failed, or else LOSSES. */
static __noinline enum loss adopt(const struct kvm_vcpu *vcpu, const struct task_struct *owner,
				  enum vcpu_state state)
{
	__u64 start = BPF_CORE_READ(owner, group_leader, start_time);
	__u32 tgid = BPF_CORE_READ(owner, tgid), id;

	if (!watching)
		return LOSSES;

	struct vcpu_stats *stats = bpf_map_pop_elem(&free_stats, &id) ? NULL : stats_at(id);

	if (!stats)
		return LOST_VCPU_LIMIT;
	/* The stats come first: through them, user space finds the record and removes it. */
	if (!admit_process(owner, tgid, start)) {
		bpf_map_push_elem(&free_stats, &id, 0);
		return LOST_VM_LIMIT;
	}

	struct stats_head *head = &stats->head;
	bool has_exited = BPF_CORE_READ(vcpu, stat.exits);

	head->keys = keys_of(id);
	head->tgid = tgid;
	head->process_start = start;
	head->kvm = (__u64)BPF_CORE_READ(vcpu, kvm);
	head->run_address = (__u64)BPF_CORE_READ(vcpu, run);
	head->vcpu_id = BPF_CORE_READ(vcpu, vcpu_id);
	head->code_address = (__u64)code_address(vcpu, false, false);
	head->polled_ns_seen = polled_ns(vcpu, BY_ADDRESS);
	head->traits = TRAIT_EVENTFUL;
	head->pending.rip = NO_RIP;
	note_pit_thread((const void *)head->kvm, tgid);
	stats->rows[OTHER_ROW].key = KEY_OTHER;
	head->rows_used = OTHER_ROW + 1;
	if (state != STATE_GUEST) {
		head->adopted = true;
		head->row = head->rows_used++;
		stats->rows[OTHER_ROW + 1].key =
			has_exited ? last_exit_key(vcpu, state) : KEY_NO_EXIT_YET;
		if (has_exited && (state == STATE_VMM || state == STATE_BLOCKED))
			date_last_exit(&head->date, vcpu);
	}
	head->vcpu = (__u64)vcpu;
	head->timed_vcpu = skips_clock ? 0 : (__u64)vcpu;
	head->since = head->born = bpf_ktime_get_ns();
	memory_barrier();
	head->state = state;
	/* The search for running vCPUs races with their own hooks. */
	if (bpf_map_update_elem(&vcpus, &vcpu, &id, BPF_NOEXIST)) {
		head->vcpu = head->timed_vcpu = 0;
		head->died = head->born;
		head->state = STATE_GONE;
	}
	wake_user_space();
	return LOSSES;
}

/* If no hook saw a vCPU's end, a new one can turn up at the address of an old one. */
static __always_inline bool is_same_vcpu(const struct stats_head *head, const struct kvm_vcpu *vcpu,
					 const struct task_struct *task)
{
	return head->tgid == (__u32)task->tgid &&
	       head->vcpu_id == (__u32)BPF_CORE_READ(vcpu, vcpu_id) &&
	       head->kvm == (__u64)BPF_CORE_READ(vcpu, kvm);
}

/* The slow way to the stats of the vCPU that this thread runs. */
static __noinline struct vcpu_stats *claim_stats(const struct kvm_vcpu *vcpu,
						 enum vcpu_state state_if_new, bool is_exit)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct vcpu_stats *stats = stats_of_vcpu(vcpu);

	if (stats && !is_same_vcpu(&stats->head, vcpu, task)) {
		retire(stats);
		stats = NULL;
	}
	if (!stats) {
		enum loss refusal = adopt(vcpu, task, state_if_new);

		if (is_exit)
			count_loss(refusal);
		stats = stats_of_vcpu(vcpu);
		if (!stats)
			return NULL;
	}

	__u32 tid = task->pid;
	const struct vcpu_thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (stats->head.tid != tid || !thread || thread->stats != stats->head.keys.id)
		bind_thread(stats, task);
	/* It may be a new vCPU after all, if no hook saw the old one end. */
	stats->head.code_address = (__u64)code_address(vcpu, false, false);
	stats->head.run_address = (__u64)BPF_CORE_READ(vcpu, run);
	stats->head.runner = (__u64)BPF_CORE_READ(vcpu, pid);
	leave_hint(stats);
	return stats;
}
