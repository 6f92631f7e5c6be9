/* What the BPF programs and user space share. */
#pragma once

#include <linux/types.h>

#include "arch/isa_ids.h"
#include "buckets.h"
#include "counters.h"

#ifdef __bpf__
#define NEVER_ON_THE_STACK                                                                         \
	_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpadded\"")
#define END_NEVER_ON_THE_STACK _Pragma("clang diagnostic pop")
#else
#define NEVER_ON_THE_STACK
#define END_NEVER_ON_THE_STACK
#endif

#define CACHE_LINE 64
#define VCPUS_PER_CHUNK 32
#define ROWS_PER_VCPU 56 /* Windows with VBS runs a nested guest, and can reach about 50 */
#define ROW_HINTS 512
#define CAPTURED_ARGS 4096
#define COMM_SIZE 16

/* Auto-converge stops a vCPU for up to 990 ms, and then takes a lock. A longer stop is a pause. */
#define PAUSE_NS 1500000000ULL
/* An exit that stalls for longer, other than for a CPU, is a hang. */
#define HANG_NS 1000000000ULL

/* Where the time of an exit goes. Those up to LAST_STALL_PART are stall. */
enum part {
	PART_KERNEL,
	PART_VMM,
	PART_BLOCKED,
	PART_RUNQUEUE,
	PART_POLL,
	PART_IDLE,
	PART_STOPPED,
	PARTS,
	LAST_STALL_PART = PART_RUNQUEUE,
	STALL_PARTS,
};

enum vcpu_state {
	STATE_FREE,
	STATE_GONE, /* user space reads the stats once more, then frees them */
	/* In the VMM */
	STATE_VMM,
	STATE_STOPPED,
	STATE_VMM_HALTED,
	STATE_INTERRUPTED, /* by a signal; only its length tells a pause from a throttle */
	/* In KVM_RUN */
	STATE_GUEST,
	STATE_EXITED,  /* on the CPU ever since the exit: the entry has nothing to sort out */
	STATE_RESUMED, /* on the CPU again, and the entry has only the parts to add up */
	STATE_KERNEL,  /* on the CPU again, and anything may have happened */
	STATE_PREEMPTED,
	/* In KVM_RUN, and asleep */
	STATE_BLOCKED,
	STATE_AWAITS_PAGE, /* halted, with an asynchronous page fault outstanding */
	STATE_HALTED,
	FIRST_KVM_STATE = STATE_GUEST,
	FIRST_ASLEEP_STATE = STATE_BLOCKED,
};

static inline __attribute__((always_inline)) enum part part_of_state(__u32 state)
{
	if (state >= STATE_EXITED && state <= STATE_KERNEL)
		return PART_KERNEL;
	if (state == STATE_VMM)
		return PART_VMM;
	if (state == STATE_PREEMPTED)
		return PART_RUNQUEUE;
	if (state == STATE_BLOCKED || state == STATE_AWAITS_PAGE)
		return PART_BLOCKED;
	return state == STATE_STOPPED || state == STATE_INTERRUPTED ? PART_STOPPED : PART_IDLE;
}

/* The least that the real wait can be, where run_delay has also counted the sleep before it. */
static inline __attribute__((always_inline)) __u64 wait_after_wake_up(__u64 waited, __u64 since,
								      __u64 woken_at)
{
	return woken_at > since && waited > woken_at - since ? waited - (woken_at - since) : 0;
}

/* In these states, only sleep belongs to the state's part. All other time is the VMM's work. */
static inline __attribute__((always_inline)) int rests_in_vmm(__u32 state)
{
	return state == STATE_VMM_HALTED || state == STATE_INTERRUPTED;
}

enum loss {
	LOST_VCPU_LIMIT,
	LOST_VM_LIMIT,
	LOST_REASON_LIMIT,
	LOST_UNREPORTED,
	LOST_MISSED_HOOK,
	LOST_RECURSION,
	LOSSES,
};

/* A row's key is the vendor's exit code in the low 32 bits, and these. */
#define KEY_NESTED (1ULL << 32)
#define KEY_NO_EXIT_YET (1ULL << 33)
#define KEY_OTHER (1ULL << 34)

/* Row 0 takes the reasons that found no row of their own. */
#define OTHER_ROW 0
/* Collects the time of a pending exit, until the exit ends. */
#define PENDING_ROW ROWS_PER_VCPU
/* The rows of the cause table are numbered from here. */
#define FIRST_CAUSE_ROW 64
#define NO_ROW 0xffffU

/* An exit's traits are its kind of cause, and these bits. */
#define TRAIT_KIND 0x1f
#define TRAIT_UNFINISHED 0x20 /* more is to be noted of it once KVM has handled it */
#define TRAIT_EVENTFUL 0x40   /* it may have a culprit */

/* One reason on one vCPU. A short exit touches the first cache line and one of the histogram. */
struct exit_row {
	__u64 key;
	__u64 exits;
	__u64 max_ns; /* user space takes it and leaves 0 */
	__u64 ns[PARTS];
	__u32 buckets[BUCKETS];
};

/* Enough of the guest's clock to date an exit that began before the hooks were attached. */
struct exit_date {
	__u64 tsc; /* the host's TSC at the exit, times ratio */
	__u64 ratio;
	__u64 khz; /* 0 without a date */
};

/*
 * An exit whose row depends on its cause. Much of that is known only once KVM has handled it, so
 * the exit is attributed, and counted, when it leaves for the VMM, goes to sleep or ends.
 */
struct pending_exit {
	__u64 key, operand, rip;
	__u64 old_cr4;
	__u64 mmio_address;
	__u32 marks; /* left by other hooks */
	__u16 reason_row;
	__u16 row;   /* NO_ROW until the exit is attributed */
	__u64 count; /* of all exits that were attributed */
	__u64 perf_rip;
};

/* How KVM has set a vCPU up. */
struct vcpu_config {
	__u64 known;
	__u64 apicv_inhibits; /* or -1 */
	__u64 lstar;          /* or VBAR_EL1; the last that was not 0 */
	__u64 cr0_owned;
	__u64 toggles_fb_clear;  /* 0, 1, or -1 if this kernel has no such field */
	__u64 has_own_halt_poll; /* likewise */
	__u64 logs_dirty_pages;  /* likewise */
	__u64 halt_poll_ns;
	__u64 apic_base, poll_control;
	__u64 quota_group;                       /* its cgroup's id */
	__u64 throttled_ns, quota_ns, period_ns; /* of its thread's cgroups; the tightest quota */
	__u64 first_throttled_ns;                /* when the vCPU got its first thread */
};

/* Written by whoever wakes the vCPU's thread, under that thread's pi_lock. */
struct wake_up {
	__u64 at;
	__u64 slept_ns; /* in this stretch, if it rests in the VMM */
	/* The clock minus the thread's CPU time and run_delay, or 0. Only sleep changes it. */
	__u64 awake_base;
};

/* The longest hang since user space last read one. */
struct hung_exit {
	__u64 ns; /* its stall without the wait for a CPU; user space leaves 0 */
	__u64 key;
	__u64 parts[STALL_PARTS];
};

/* The keys of a vcpu_stats, and of its cause table, in their maps. */
struct stats_keys {
	__u32 id, chunk, index;
};

NEVER_ON_THE_STACK

/*
 * One vCPU. Only the thread that runs it writes here, so nothing is atomic. While it writes, since
 * is 0: a reader that sees the same other value before and after has a consistent copy.
 */
struct stats_head {
	__u64 vcpu;
	__u64 since; /* when the state began */
	__u16 state;
	__u16 row;    /* of the open exit */
	__u32 runner; /* changes with its thread; see runner_of() */
	__u64 guest_ns;
	__u64 polls_seen;   /* how often KVM had polled at the last entry */
	__u64 code_address; /* of the exit code, unless a nested guest runs */
	__u64 timed_vcpu;   /* the vCPU again, or 0 if no hook may read the clock for it */
	__u32 tid;
	__u8 adopted;         /* the open exit began unseen, so its length is unknown */
	__u8 wait_is_unknown; /* run_delay has counted sleep; set while the thread sleeps */
	__u8 awaits_reason;   /* the open exit's reason comes late; it is not counted yet */
	__u8 traits;          /* of the open exit, while causes or culprits can be watched */

	/*
	 * An exit that is not plain, or has a cause, touches this cache line too. The open exit's
	 * kernel time joins its row once polling is known, and its other parts at once.
	 */
	__u64 open_ns[STALL_PARTS];
	__u64 run_address; /* of its struct kvm_run */
	__u64 run_delay_seen;
	struct stats_keys keys;

	struct wake_up wake __attribute__((aligned(CACHE_LINE)));
	__u64 open_stop_ns; /* of brief stops, until it shows whether the guest wanted to run */
	__u64 last_stop_ns;
	__u64 unknown_waits, trace_due;
	__u64 polled_ns_seen; /* for how long KVM had polled at the last entry */

	struct pending_exit pending __attribute__((aligned(CACHE_LINE)));

	__u64 cpu_ns __attribute__((aligned(CACHE_LINE)));
	__u64 hook_ns, hook_samples;
	__u64 born, died;
	__u32 rows_used;
	__u32 vcpu_id;
	__u64 kvm;
	__u64 process_start;
	__u32 tgid;
	__u32 muted; /* user space wants none of its exits traced */
	struct exit_date date;
	struct hung_exit hang;
	struct vcpu_config config;
	__u64 counters[COUNTERS];
} __attribute__((aligned(CACHE_LINE)));

struct vcpu_stats {
	struct stats_head head;
	__u8 row_hints[ROW_HINTS];
	__u8 row_traits[CACHE_LINE];
	__u64 walks[ROWS_PER_VCPU]; /* of the guest's page tables, by the row of the reason */
	struct exit_row rows[PENDING_ROW + 1];
} __attribute__((aligned(2 * CACHE_LINE))); /* CPUs fetch lines in pairs */

END_NEVER_ON_THE_STACK

/* A process that has run a vCPU, by its id in the first pid namespace. */
struct process_record {
	__u64 start;         /* tells it from a later process with the same id */
	__u64 exited_cpu_ns; /* of its threads that have ended */
	__u32 visible_pid;   /* in our pid namespace, or 0 */
	__u32 ended;
	__u64 last_kicker; /* the id of the stats of the vCPU that last kicked a device */
	char comm[COMM_SIZE];
};

/* In the ring buffer. Any shorter record only wakes user space to look at the vCPUs. */
struct process_event {
	__u32 tgid;
	__u32 length;   /* of what was captured, 0 if nothing */
	__u64 complete; /* nothing was cut off */
	__u64 start;
	char args[CAPTURED_ARGS];
};

#define NO_STATS 0xffffffffU

/* From the task iterator, for each thread that works for a VM. */
struct thread_sample {
	__u64 cpu_ns;
	__u64 process_start;
	__u32 tgid;
	__u32 stats;
	/* What the hooks cannot know yet of the open exit; holds only if since is unchanged. */
	__u64 since, waited_ns, polled_ns;
	__u64 asleep_since; /* 0 if it is awake */
};

struct loss_counts {
	__u64 count[LOSSES];
};
