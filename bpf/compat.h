/* Reads the state of KVM and of the scheduler, whichever way this kernel allows. */
#pragma once

#include "kernel.h"
#include "settings.h"

extern void *bpf_rdonly_cast(const void *address, __u32 btf_id) __ksym __weak;

#define offset_of(type, field) bpf_core_field_offset(((type *)0)->field)

/*
 * One instruction, where clang takes two unless it builds for Linux 6.6 and later. The assembler
 * does not know it, so this spells it out: the size, the pointer's register, offset and value.
 */
#define store_constant(pointer, member, value)                                                     \
	asm volatile(".byte %[code]\n"                                                             \
		     ".irp n,0,1,2,3,4,5,6,7,8,9\n"                                                \
		     ".ifc %[base],r\\n\n.byte \\n\n.endif\n"                                      \
		     ".endr\n"                                                                     \
		     ".short %[offset]\n.long %[number]"                                           \
		     :                                                                             \
		     : [code] "i"(BPF_ST | BPF_MEM | SIZE_CODE(sizeof((pointer)->member))),        \
		       [base] "r"(pointer), [number] "i"(value),                                   \
		       [offset] "i"(__builtin_offsetof(typeof(*(pointer)), member))                \
		     : "memory")
#define SIZE_CODE(size) ((size) == 8 ? BPF_DW : (size) == 4 ? BPF_W : (size) == 2 ? BPF_H : BPF_B)

/*
 * The kernel ignores the result of a program on a tracepoint, so its short way returns what is at
 * hand. The long way returns this, or the compiler would keep a 0 ready on both.
 */
static __always_inline long ignored(long result)
{
	barrier_var(result);
	return result;
}

#define as_words(address)                                                                          \
	((struct range *)bpf_rdonly_cast(address, bpf_core_type_id_kernel(struct range)))

/*
 * Reads a word that no typed pointer leads to. From 6.2, a cast to any type of the kernel proper
 * (module types are refused) allows a plain load, which is some 70 instructions cheaper.
 */
static __always_inline __u64 read_word(const void *address, bool can_cast)
{
	__u64 word;

	if (can_cast)
		return as_words(address)->start;
	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

/* Where an exit code has 64 bits, its low half is enough. */
static __always_inline __u64 read_code(const char *address, bool can_cast)
{
	if (can_cast)
		return *(volatile __u32 *)&as_words(address)->start;
	return (__u32)read_word(address, false);
}

static __always_inline struct kvm_vcpu *vcpu_of_notifier(void *notifier)
{
	return (struct kvm_vcpu *)((char *)notifier - offset_of(struct kvm_vcpu, preempt_notifier));
}

/* How a hook can read its vCPU: the later ways are cheaper. */
enum reach {
	BY_ADDRESS,
	TYPED,
	TYPED_AND_CAST,
};

#define vcpu_field(vcpu, field, reach) ((reach) ? (vcpu)->field : BPF_CORE_READ(vcpu, field))

static __always_inline __u64 polled_ns(const struct kvm_vcpu *vcpu, enum reach reach)
{
	return vcpu_field(vcpu, stat.generic.halt_poll_success_ns, reach) +
	       vcpu_field(vcpu, stat.generic.halt_poll_fail_ns, reach);
}

static __always_inline bool halts_in_vmm(__u32 exit_reason)
{
	return exit_reason == KVM_EXIT_HLT || exit_reason == KVM_EXIT_AP_RESET_HOLD;
}

/* The guest has crashed or hit a breakpoint, so the VMM pauses the VM without another KVM_RUN. */
static __always_inline bool stops_guest(__u32 exit_reason)
{
	const __u32 reasons = 1 << KVM_EXIT_DEBUG | 1 << KVM_EXIT_SHUTDOWN |
			      1 << KVM_EXIT_FAIL_ENTRY | 1 << KVM_EXIT_INTERNAL_ERROR |
			      1 << KVM_EXIT_SYSTEM_EVENT;

	return exit_reason < 32 && reasons >> exit_reason & 1;
}

static __always_inline enum vcpu_state state_in_vmm(__u32 exit_reason)
{
	if (exit_reason == KVM_EXIT_INTR)
		return STATE_INTERRUPTED;
	if (stops_guest(exit_reason))
		return STATE_STOPPED;
	return halts_in_vmm(exit_reason) ? STATE_VMM_HALTED : STATE_VMM;
}

struct fault_counts {
	__u64 taken, fixed, emulated;
};

/* A fault leaves its memslot behind as the last one used. Before 5.17 that was an index. */
static __always_inline bool can_see_dirty_logging(const struct kvm_vcpu *vcpu)
{
	return bpf_core_field_exists(vcpu->last_used_slot);
}

/* A global function takes no typed pointer, and a read through a helper drops the type. */
static __always_inline __u64 address_of(const void *pointer)
{
	return read_word(&pointer, false);
}

/* The time on a run queue, with the wait that has not ended yet. */
static __always_inline __u64 run_delay_so_far(const struct task_struct *task)
{
	__u64 delay = task->sched_info.run_delay, queued = task->sched_info.last_queued;

	if (bpf_core_field_exists(task->se.cfs_rq) && queued && task->__state == TASK_RUNNING) {
		const struct task_struct *own = bpf_get_current_task_btf();
		/* The clock of an idle CPU stands still, as under a quota. This CPU's does not. */
		__u64 clock = BPF_CORE_READ(own, se.cfs_rq, rq, clock);

		if (clock > queued)
			delay += clock - queued;
	}
	return delay;
}
