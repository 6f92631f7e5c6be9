/* Finds the vCPUs that are older than kvmlens, samples threads, and sees both of them end. */
#pragma once

#include "explain.h"
#include "kvm_stats.h"
#include "profile.h"

static __always_inline bool is_vcpu_file(const struct file *file)
{
	const __u64 prefix = 0x757063762d6d766b; /* "kvm-vcpu" */
	const struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	struct {
		__u64 first;
		char next, unread[7];
	} name;

	return BPF_CORE_READ(dentry, d_sb, s_magic) == ANON_INODE_FS_MAGIC &&
	       !bpf_probe_read_kernel(&name, sizeof(name.first) + 1,
				      BPF_CORE_READ(dentry, d_name.name)) &&
	       name.first == prefix && name.next == ':';
}

/* NULL if no live thread has run the vCPU. */
static __always_inline const struct task_struct *thread_of(const struct kvm_vcpu *vcpu)
{
	const char *link = (const char *)BPF_CORE_READ(vcpu, pid, tasks[0].first);

	return link ? (const void *)(link - offset_of(struct task_struct, pid_links)) : NULL;
}

/* Global, or the verifier would walk adopt() once for each state. */
__noinline enum vcpu_state observe_state(__u64 vcpu_address, __u64 thread_address)
{
	const struct kvm_vcpu *vcpu = (const void *)vcpu_address;
	const struct task_struct *thread = (const void *)thread_address;

	if (!thread)
		return STATE_STOPPED;
	if (vcpu_of_notifier(BPF_CORE_READ(thread, preempt_notifiers.first)) == vcpu) {
		if (BPF_CORE_READ(vcpu, mode) == IN_GUEST_MODE)
			return STATE_GUEST;
		if (BPF_CORE_READ_BITFIELD_PROBED(thread, on_cpu))
			return STATE_KERNEL;
		return off_cpu_state(vcpu, BPF_CORE_READ(thread, __state), BY_ADDRESS);
	}
	/* An interrupted KVM_RUN can leave the old exit reason behind, but no pending access. */
	if (has_access_in_vmm(vcpu))
		return STATE_VMM;

	const struct kvm_run *run = BPF_CORE_READ(vcpu, run);

	return halts_in_vmm(read_word(&run->exit_reason, false)) ? STATE_VMM_HALTED : STATE_STOPPED;
}

__u32 vcpus_found = 0;

/* Runs at the start. An idle, paused or stuck vCPU might never reach a hook. */
SEC("iter/task_file")
int kvmlens_discover(const struct bpf_iter__task_file *context)
{
	const struct task_struct *owner = context->task;
	const struct file *file = context->file;

	if (!owner || !file || owner->flags & PF_EXITING || !is_vcpu_file(file))
		return 0;

	const struct kvm_vcpu *vcpu = BPF_CORE_READ(file, private_data);

	/* A child of the VMM may have inherited the file. */
	if (BPF_CORE_READ(vcpu, kvm, mm) != BPF_CORE_READ(owner, mm) || stats_of_vcpu(vcpu))
		return 0;

	const struct task_struct *thread = thread_of(vcpu);

	vcpus_found++;
	/* A vCPU that cannot be adopted loses one exit: the open one. */
	count_loss(adopt(vcpu, owner, observe_state((__u64)vcpu, (__u64)thread)));

	struct vcpu_stats *stats = stats_of_vcpu(vcpu);

	if (stats && thread && !stats->head.tid)
		bind_thread(stats, thread);
	return 0;
}

/* Runs at each reading. */
SEC("iter/task")
int kvmlens_sample(const struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	struct thread_sample sample = { .stats = NO_STATS };

	if (!task || task->flags & PF_EXITING)
		return 0;

	const struct process_record *process = owner_of(task, &sample.tgid);

	if (!process)
		return 0;
	sample.process_start = process->start;
	sample.cpu_ns = task->se.sum_exec_runtime;

	struct vcpu_stats *stats = charge_thread(task->pid, sample.cpu_ns);

	if (stats)
		note_config(stats, task);
	if (timed && stats && stats->head.tid == (__u32)task->pid) {
		const struct kvm_vcpu *vcpu = (const void *)stats->head.vcpu;

		if (with_culprits)
			explain_so_far(stats, task);
		if (with_stacks)
			count_sleep_so_far(stats, task);
		sample.stats = stats->head.keys.id;
		sample.since = stats->head.since;
		memory_barrier();
		sample.waited_ns = run_delay_so_far(task) - stats->head.run_delay_seen;
		if (task->__state != TASK_RUNNING && !task->on_cpu)
			sample.asleep_since = fell_asleep(&stats->head, task);
		sample.polled_ns = polled_ns(vcpu, BY_ADDRESS) - stats->head.polled_ns_seen;
		/* KVM adds up its polling only when the halt ends. */
		if (stats->head.state >= FIRST_KVM_STATE && is_halted(vcpu, open_key(stats)))
			sample.polled_ns += BPF_CORE_READ(vcpu, halt_poll_ns);
	}
	bpf_seq_write(context->meta->seq, &sample, sizeof(sample));
	return 0;
}

static __always_inline int end_thread(const struct task_struct *task)
{
	__u32 tgid, tid = task->pid;
	struct process_record *process = owner_of(task, &tgid);

	if (task->flags & PF_KTHREAD)
		bpf_map_delete_elem(&pit_threads, &tid);
	if (!process) {
		/* The process's record may have gone while this thread was freeing its memory. */
		forget_thread(tid);
		return 0;
	}
	__sync_fetch_and_add(&process->exited_cpu_ns, task->se.sum_exec_runtime);

	struct vcpu_stats *stats = charge_thread(tid, task->se.sum_exec_runtime);

	if (stats && stats->head.tid == tid) {
		note_config(stats, task);
		send_last_sample(stats);
		retire(stats);
	}
	forget_thread(tid);
	if (tgid == (__u32)task->tgid && !BPF_CORE_READ(task, signal, live.counter)) {
		process->ended = true;
		wake_user_space();
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int kvmlens_thread_end(const struct task_struct *const *arguments)
{
	const struct task_struct *task = arguments[0];
	__u32 tid = task->pid;

	if (!ends_in_exit_mm || task->flags & PF_KTHREAD)
		return end_thread(task);
	/* A vCPU's thread that is past exit_mm() was missed there: ftrace has just been stopped. */
	return bpf_map_lookup_elem(&threads, &tid) && !BPF_CORE_READ(task, mm) ? end_thread(task)
									       : 0;
}

/*
 * The newest kernels can preempt a tracepoint's hook, and then skip it for the other threads of a
 * VM that ends. exit_mm() calls this function with interrupts off.
 */
SEC("fentry/membarrier_update_current_mm")
int kvmlens_mm_drop(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	return ends_in_exit_mm && (task->flags & (PF_EXITING | PF_KTHREAD)) == PF_EXITING
		       ? end_thread(task)
		       : 0;
}

SEC("fentry/kvm_arch_vcpu_destroy")
int kvmlens_vcpu_end(const struct kvm_vcpu *const *arguments)
{
	struct vcpu_stats *stats = stats_of_vcpu(arguments[0]);

	if (stats) {
		note_config(stats, last_thread_of(stats));
		send_last_sample(stats);
		retire(stats);
	}
	return 0;
}
