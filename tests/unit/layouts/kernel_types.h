/*
 * The types of kernels that no lab of `make test` boots, to be compiled into BTF: once for each
 * LAYOUT_ below, and each of PART_vmlinux, PART_kvm, PART_kvm_intel and PART_kvm_amd. Names,
 * nesting and widths are the real kernels'. The gaps are made up, and differ between layouts.
 */
#if defined(LAYOUT_5_13)
#define LINUX 513
#elif defined(LAYOUT_5_14) || defined(LAYOUT_5_14_backports)
#define LINUX 514
#elif defined(LAYOUT_6_12)
#define LINUX 612
#elif defined(LAYOUT_6_16) || defined(LAYOUT_6_16_lean)
#define LINUX 616
#elif defined(LAYOUT_7_3)
#define LINUX 703
#endif

#if LINUX >= 602 || defined(LAYOUT_5_14_backports)
#define HAS_NEW_BPF
#endif
/* Hyper-V, Xen, the PIT and fair group scheduling */
#ifndef LAYOUT_6_16_lean
#define HAS_OPTIONS
#endif

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef _Bool bool;

#define JOINED(first, second) first##second
#define GAP_AT(line) u64 JOINED(gap_, line)[1 + LINUX % 11]
#define GAP GAP_AT(__LINE__)

/* clang describes only the types that something uses. */
#define FUNCTION(name)                                                                             \
	void name(void)                                                                            \
	{                                                                                          \
	}
#define TRACEPOINT(name, ...)                                                                      \
	typedef void (*btf_trace_##name)(void *, __VA_ARGS__);                                     \
	btf_trace_##name uses_##name

/* The kernel proper */

struct range {
	u64 start, end;
};

struct hlist_node {
	struct hlist_node *next, **pprev;
};

struct hlist_head {
	struct hlist_node *first;
};

struct list_head {
	struct list_head *next, *prev;
};

struct rb_node {
	unsigned long parent;
	struct rb_node *rb_right, *rb_left;
};

struct rq {
	GAP;
	u64 clock;
	int cpu;
	struct list_head cfs_tasks;
};

struct cfs_rq {
	GAP;
#ifdef HAS_OPTIONS
	struct rq *rq;
	struct task_group *tg;
	u64 throttled_clock;
	int throttle_count;
#endif
};

struct sched_entity {
	GAP;
#if LINUX >= 612
	u8 on_rq, sched_delayed;
#endif
	struct list_head group_node;
	u64 sum_exec_runtime;
#ifdef HAS_OPTIONS
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
#endif
};

struct cfs_bandwidth {
#ifdef HAS_OPTIONS
	GAP;
	long long period;
	u64 quota, throttled_time;
#endif
};

struct kernfs_node {
	GAP;
	const char *name;
	u64 id;
};

struct cgroup {
	GAP;
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
};

struct task_group {
	struct cgroup_subsys_state css;
	GAP;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct sched_info {
	GAP;
	u64 run_delay, last_arrival, last_queued;
};

struct mm_struct {
	struct {
		GAP;
		unsigned long arg_start, arg_end;
	};
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	GAP;
	atomic_t live;
};

struct ns_common {
	GAP;
	u32 inum;
};

struct pid_namespace {
	GAP;
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	u32 count, level;
	GAP;
	struct hlist_head tasks[4];
	struct upid numbers[LINUX < 612];
};

struct task_struct {
	GAP;
	u32 __state, flags;
#if LINUX >= 703
	u8 on_cpu, on_rq;
#else
	int on_cpu, on_rq;
#endif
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
	struct hlist_node pid_links[4];
	u64 start_time;
	char comm[16];
	struct signal_struct *signal;
};

struct kthread_worker {
	GAP;
	struct task_struct *task;
};

/* 5_14_backports is a real-time kernel. */
struct bpf_ringbuf {
	GAP;
#ifdef LAYOUT_5_14_backports
	struct {
		struct {
			void *owner;
		} lock;
	} spinlock;
#else
	struct {
		u32 raw_lock;
	} spinlock;
#endif
};

struct super_block {
	GAP;
	unsigned long s_magic;
};

struct qstr {
	u64 hash_len;
	const u8 *name;
};

struct path {
	void *mnt;
	struct dentry *dentry;
};

struct dentry {
	GAP;
#if LINUX >= 703
	union {
		struct qstr __d_name;
		const struct qstr d_name;
	};
#else
	struct qstr d_name;
#endif
	struct super_block *d_sb;
};

struct file {
	GAP;
	void *private_data;
#if LINUX >= 703
	union {
		const struct path f_path;
		struct path __f_path;
	};
#else
	struct path f_path;
#endif
};

struct preempt_notifier {
	struct hlist_node link;
	void *ops;
};

/* KVM */

struct kvm_hv {
	GAP;
	u64 hv_guest_os_id;
};

struct kvm_xen_hvm_config {
	u32 flags, msr;
};

struct kvm_xen {
	GAP;
#if LINUX >= 616
	struct kvm_xen_hvm_config hvm_config;
#endif
};

struct kvm_pit {
	GAP;
	struct kthread_worker *worker;
};

struct kvm_arch {
	u64 page_hash[4096]; /* puts what follows beyond the reach of a direct load */
	unsigned long apicv_inhibit_reasons;
#if LINUX < 616
	struct kvm_xen_hvm_config xen_hvm_config;
#endif
#ifdef HAS_OPTIONS
	struct kvm_pit *vpit;
	struct kvm_hv hyperv;
	struct kvm_xen xen;
#endif
};

struct kvm_memory_slot {
	GAP;
#if LINUX >= 517
	struct rb_node gfn_node[2];
#endif
	u32 flags;
};

struct kvm_memslots {
	GAP;
#if LINUX >= 517
	struct {
		struct rb_node *rb_node;
	} gfn_tree;
	int node_idx;
#endif
};

struct kvm_lapic {
	GAP;
	struct kvm_vcpu *vcpu;
	void *regs;
};

struct kvm {
	GAP;
	struct mm_struct *mm;
	struct kvm_memslots *memslots[2];
	struct kvm_arch arch;
#if LINUX >= 601
	bool override_halt_poll_ns;
#endif
	u32 max_halt_poll_ns;
};

struct kvm_queued_exception {
	bool pending, injected, has_error_code;
#if LINUX >= 601
	u8 vector;
#else
	u8 nr;
#endif
};

enum kvm_reg {
	VCPU_REGS_RAX,
#if LINUX >= 703
	VCPU_REG_EXIT_INFO_1 = 23,
	VCPU_REG_EXIT_INFO_2,
#else
	VCPU_EXREG_EXIT_INFO_1 = 23,
	VCPU_EXREG_EXIT_INFO_2,
#endif
};

struct kvm_vcpu_arch {
#if LINUX >= 703
	unsigned long regs[16], rip, regs_avail[1];
#else
	unsigned long regs[17];
	u32 regs_avail, regs_dirty;
#endif
	unsigned long cr0, cr0_guest_owned_bits, cr2, cr3, cr4, cr4_guest_owned_bits;
	u64 efer, apic_base;
	int mp_state;
	GAP;
	struct kvm_queued_exception exception;
	int (*complete_userspace_io)(void *);
	u64 l1_tsc_offset, last_guest_tsc;
	u32 virtual_tsc_khz;
	u64 l1_tsc_scaling_ratio;
#ifdef HAS_OPTIONS
	bool hyperv_enabled;
#endif
	struct {
		bool halted, pageready_pending;
	} apf;
	u64 msr_kvm_poll_control;
	bool guest_state_protected;
};

struct kvm_vcpu_stat_generic {
	GAP;
	u64 halt_attempted_poll, halt_poll_success_ns, halt_poll_fail_ns;
};

struct kvm_vcpu_stat {
	struct kvm_vcpu_stat_generic generic;
#if LINUX >= 519
	u64 pf_taken, pf_emulate, pf_spurious, pf_mmio_spte_created;
#endif
	u64 pf_fixed, exits;
	GAP;
	u64 nested_run;
#if LINUX >= 514
	u64 guest_mode;
#endif
};

struct kvm_vcpu {
	struct kvm *kvm;
	struct preempt_notifier preempt_notifier;
	int cpu, vcpu_id, vcpu_idx, srcu_idx, mode;
	GAP;
	struct kvm_run *run;
	struct pid *pid;
	u32 halt_poll_ns;
	struct {
		u32 queued;
	} async_pf;
#if LINUX >= 611
	bool wants_to_run, preempted, ready, scheduled_out;
#endif
	struct kvm_vcpu_arch arch;
	struct kvm_vcpu_stat stat;
#if LINUX >= 517
	struct kvm_memory_slot *last_used_slot;
#endif
};

/* Intel */

union vmx_exit_reason {
	struct {
		u32 basic : 16, flags : 16;
	};
	u32 full;
};

struct vmx_uret_msr {
	bool load_into_hardware;
	u64 data, mask;
};

struct vcpu_vt {
	GAP;
	union vmx_exit_reason exit_reason;
	unsigned long exit_qualification;
	u32 exit_intr_info;
};

struct vcpu_vmx {
	struct kvm_vcpu vcpu;
#if LINUX >= 616
	struct vcpu_vt vt;
#else
	u8 fail;
	unsigned long exit_qualification;
	u32 exit_intr_info;
#endif
	struct vmx_uret_msr guest_uret_msrs[7];
	GAP;
#if LINUX < 616
	union vmx_exit_reason exit_reason;
#endif
#if LINUX >= 601
	bool disable_fb_clear;
#endif
};

/* AMD. The hardware fixes the VMCB's offsets. */

struct vmcb_control_area {
	u8 before[0x70];
#if LINUX >= 703
	u64 exit_code;
#else
	u32 exit_code, exit_code_hi;
#endif
	u64 exit_info_1, exit_info_2;
	u8 after[0x378];
};

struct vmcb_save_area {
	u8 before[0x178];
	u64 rip;
	u8 between[0x88];
	u64 lstar;
};

struct vmcb {
	struct vmcb_control_area control;
#if LINUX >= 612
	union {
		struct vmcb_save_area save;
	};
#else
	struct vmcb_save_area save;
#endif
};

struct kvm_vmcb_info {
	struct vmcb *ptr;
	unsigned long pa;
};

struct vcpu_svm {
	struct kvm_vcpu vcpu;
	struct vmcb *vmcb;
	struct kvm_vmcb_info vmcb01;
};

#if defined(PART_vmlinux)
struct {
	struct task_struct task;
	struct rq rq;
	struct cfs_rq cfs_rq;
	struct task_group task_group;
	struct cgroup cgroup;
	struct kthread_worker kthread_worker;
	struct bpf_ringbuf ringbuf;
	struct kernfs_node kernfs_node;
	struct mm_struct mm;
	struct signal_struct signal;
	struct range range;
	struct pid_namespace pid_namespace;
	struct super_block super_block;
	struct dentry dentry;
	struct file file;
	struct hlist_node hlist_node;
	struct preempt_notifier preempt_notifier;
	struct pid pid;
} * uses_types;

TRACEPOINT(sched_process_exit, struct task_struct *);
TRACEPOINT(sched_waking, struct task_struct *);
TRACEPOINT(sched_migrate_task, struct task_struct *, int);
TRACEPOINT(sched_switch, bool, struct task_struct *, struct task_struct *);
TRACEPOINT(mm_vmscan_direct_reclaim_begin, int);
FUNCTION(filemap_fault)
FUNCTION(do_wp_page)
#if LINUX >= 601
FUNCTION(swap_cache_get_folio)
#else
FUNCTION(lookup_swap_cache)
#endif
#ifdef HAS_OPTIONS
TRACEPOINT(mm_vmscan_memcg_reclaim_begin, int);
TRACEPOINT(mm_compaction_begin, int);
FUNCTION(unthrottle_cfs_rq)
FUNCTION(handle_userfault)
FUNCTION(task_numa_fault)
#endif
FUNCTION(bpf_iter_task)
FUNCTION(bpf_iter_task_file)
#ifdef HAS_NEW_BPF
FUNCTION(bpf_kallsyms_lookup_name)
void *bpf_rdonly_cast(const void *address, unsigned btf_id)
{
	return 0;
}
#endif

#elif defined(PART_kvm)
struct {
	struct kvm kvm;
	struct kvm_vcpu vcpu;
	struct kvm_pit pit;
	struct kvm_lapic apic;
	struct kvm_memslots slots;
	struct kvm_memory_slot slot;
	enum kvm_reg reg;
} * uses_types;

#if LINUX < 601
TRACEPOINT(kvm_exit, u32, struct kvm_vcpu *, u32);
#else
TRACEPOINT(kvm_exit, struct kvm_vcpu *, u32);
#endif
TRACEPOINT(kvm_entry, struct kvm_vcpu *);
TRACEPOINT(kvm_userspace_exit, u32, int);
TRACEPOINT(kvm_mmio, int, int, u64, void *);
TRACEPOINT(kvm_fast_mmio, u64);
FUNCTION(kvm_arch_vcpu_ioctl_run)
FUNCTION(kvm_arch_vcpu_destroy)
FUNCTION(kvm_arch_vcpu_load)
FUNCTION(kvm_arch_vcpu_put)
FUNCTION(__apic_accept_irq)
FUNCTION(ioeventfd_write)
FUNCTION(kvm_sched_in)
FUNCTION(kvm_sched_out)
FUNCTION(kvm_get_msr_common)
FUNCTION(kvm_set_msr_common)
#ifndef LAYOUT_7_3
FUNCTION(handle_fastpath_set_msr_irqoff)
#endif

#elif defined(PART_kvm_intel)
struct vcpu_vmx *uses_types;

FUNCTION(vmx_handle_exit)

#elif defined(PART_kvm_amd)
struct {
	struct vcpu_svm svm;
	struct vmcb vmcb;
} * uses_types;

#if LINUX >= 518
FUNCTION(svm_handle_exit)
#else
FUNCTION(handle_exit)
#endif
#endif
