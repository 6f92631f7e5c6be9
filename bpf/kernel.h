/*
 * The few kernel types that the programs read. CO-RE finds each field by name at load time.
 * Read pointers with BPF_CORE_READ: for a plain load of one, the verifier searches all of the
 * kernel's types several times.
 */
#pragma once

#include "records.h"

NEVER_ON_THE_STACK

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* libbpf has these from 1.6. */
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define TASK_RUNNING 0
#define TASK_STOPPED_OR_TRACED 0xc
#define TASK_WAKING 0x200
#define TASK_FROZEN 0x8000
#define JOBCTL_TRAP_FREEZE (1 << 23)
#define VM_SHARED 0x8
#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000
#define ANON_INODE_FS_MAGIC 0x09041934
#define EINTR 4
#define IN_GUEST_MODE 1
#define KVM_MP_STATE_RUNNABLE 0
#define KVM_MP_STATE_HALTED 3
#define KVM_EXIT_IO 2
#define KVM_EXIT_DEBUG 4
#define KVM_EXIT_HLT 5
#define KVM_EXIT_MMIO 6
#define KVM_EXIT_SHUTDOWN 8
#define KVM_EXIT_FAIL_ENTRY 9
#define KVM_EXIT_INTR 10
#define KVM_EXIT_INTERNAL_ERROR 17
#define KVM_EXIT_SYSTEM_EVENT 24
#define KVM_EXIT_AP_RESET_HOLD 32
#define KVM_TRACE_MMIO_WRITE 2
#define KVM_MEM_LOG_DIRTY_PAGES 1

struct file;
struct kvm_vcpu;
struct seq_file;
struct task_group;
struct task_struct;

/* These layouts are fixed. */

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__task_file {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	__u32 fd;
	struct file *file;
};

struct kvm_run {
	__u8 request_interrupt_window, immediate_exit, padding[6];
	__u32 exit_reason;
};

/* What read_word() casts to. */
struct range {
	__u64 start;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

/* Tasks */

struct list_head {
	struct list_head *next;
};

struct rq {
	__u64 clock;
	int cpu;
	struct list_head cfs_tasks;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	__u64 throttled_clock;
	int throttle_count;
};

struct sched_entity {
	unsigned char sched_delayed;
	__u64 sum_exec_runtime;
	struct list_head group_node;
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct task_group {
	struct {
		struct cgroup *cgroup;
	} css;
	struct task_group *parent;
	struct {
		__s64 period;
		__u64 quota, throttled_time;
	} cfs_bandwidth;
};

struct sched_info {
	unsigned long long run_delay;
	unsigned long long last_queued;
};

struct vm_area_struct {
	unsigned long vm_flags;
};

struct vm_fault {
	struct vm_area_struct *vma;
	struct {
		__u64 pte;
	} orig_pte;
};

struct wait_queue_head {
	struct list_head head;
};

struct wait_queue_entry {
	struct list_head entry;
};

struct eventfd_ctx {
	struct wait_queue_head wqh;
};

struct _ioeventfd {
	struct eventfd_ctx *eventfd;
	struct kvm_io_device {
	} dev;
};

struct mm_struct {
	unsigned long arg_start, arg_end;
};

struct signal_struct {
	struct {
		int counter;
	} live;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct hlist_head tasks[1];
	struct upid numbers[1];
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	unsigned int on_cpu; /* libbpf narrows a load only if it is unsigned */
	int wake_cpu;
	unsigned long jobctl, min_flt;
	struct sched_entity se;
	struct task_group *sched_task_group;
	struct hlist_head preempt_notifiers;
	struct sched_info sched_info;
	struct mm_struct *mm;
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[1];
	__u64 start_time;
	char comm[16];
	struct signal_struct *signal;
};

/* Files */

struct super_block {
	unsigned long s_magic;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
	struct super_block *d_sb;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	void *private_data;
};

/* KVM */

struct kvm_vcpu_stat_generic {
	__u64 halt_attempted_poll, halt_poll_success_ns, halt_poll_fail_ns, blocking;
};

#pragma clang attribute pop
#include "arch_types.h"
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct rb_node {
	struct rb_node *rb_left;
};

struct kvm_memory_slot {
	struct rb_node gfn_node[2];
	__u32 flags;
};

struct kvm_memslots {
	struct {
		struct rb_node *rb_node;
	} gfn_tree;
	struct {
		__s64 counter;
	} last_used_slot;
	int node_idx;
};

struct kvm {
	struct mm_struct *mm;
	struct kvm_memslots *memslots[1];
	struct kvm_arch arch;
	unsigned int max_halt_poll_ns;
	bool override_halt_poll_ns;
};

struct preempt_notifier {
	struct hlist_node link;
};

struct kvm_vcpu {
	struct kvm *kvm;
	struct preempt_notifier preempt_notifier;
	int cpu, vcpu_id, mode, mmio_needed;
	struct kvm_run *run;
	struct pid *pid;
	unsigned int halt_poll_ns;
	struct {
		__u32 queued;
	} async_pf;
	bool wants_to_run, scheduled_out;
	struct kvm_vcpu_arch arch;
	struct kvm_vcpu_stat stat;
	struct kvm_memory_slot *last_used_slot;
};

#pragma clang attribute pop

END_NEVER_ON_THE_STACK
