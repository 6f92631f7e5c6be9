/* How a vCPU is set up: noted at each reading, and when the vCPU ends. */
#pragma once

#include "arch_state.h"

#define MAX_CGROUP_DEPTH 8
#define MAX_TREE_DEPTH 12
#define NO_QUOTA (-1ULL)

/* The figures of cpu.max and cpu.stat, in either version of cgroups. Global, to verify it once. */
__noinline int note_quota_of_group(struct vcpu_config *config, __u64 group_address)
{
	const struct task_group *group = (const void *)group_address;
	__u64 throttled_ns = 0, quota_ns = 0, period_ns = 0;

	/* Without CONFIG_CFS_BANDWIDTH the struct is there, but empty. */
	if (!config || !bpf_core_field_exists(group->cfs_bandwidth.quota))
		return 0;
	for (int depth = 0; depth < MAX_CGROUP_DEPTH && group; depth++) {
		__u64 quota = BPF_CORE_READ(group, cfs_bandwidth.quota);
		__u64 period = BPF_CORE_READ(group, cfs_bandwidth.period);

		throttled_ns += BPF_CORE_READ(group, cfs_bandwidth.throttled_time);
		if (quota != NO_QUOTA &&
		    (!period_ns || (quota >> 10) * period_ns < (quota_ns >> 10) * period)) {
			quota_ns = quota;
			period_ns = period;
			config->quota_group = BPF_CORE_READ(group, css.cgroup, kn, id);
		}
		group = BPF_CORE_READ(group, parent);
	}
	config->throttled_ns = throttled_ns;
	config->quota_ns = quota_ns;
	config->period_ns = period_ns;
	return 0;
}

static __always_inline void note_quota(struct vcpu_config *config, const struct task_struct *thread)
{
	if (bpf_core_field_exists(thread->sched_task_group))
		note_quota_of_group(config, (__u64)BPF_CORE_READ(thread, sched_task_group));
}

/* Looks at the lowest memslot, since QEMU logs a display's memory all the time. -1 if unknown. */
static __always_inline __u64 logs_dirty_ram(const struct kvm *kvm)
{
	const struct kvm_memslots *slots = NULL;

	if (!bpf_core_field_exists(slots->gfn_tree))
		return -1;
	slots = BPF_CORE_READ(kvm, memslots[0]);

	const struct rb_node *node = BPF_CORE_READ(slots, gfn_tree.rb_node), *left;

	for (int depth = 0; depth < MAX_TREE_DEPTH && (left = BPF_CORE_READ(node, rb_left));
	     depth++)
		node = left;

	const struct kvm_memory_slot *slot =
		(const void *)((const char *)node - offset_of(struct kvm_memory_slot, gfn_node) -
			       (__u64)BPF_CORE_READ(slots, node_idx) *
				       bpf_core_type_size(struct rb_node));

	return node ? BPF_CORE_READ(slot, flags) & KVM_MEM_LOG_DIRTY_PAGES : -1;
}

/* Without the hook on a vCPU's end, the vCPU may have been freed. The thread may be NULL. */
static __noinline int note_config(struct vcpu_stats *stats, const struct task_struct *thread)
{
	const struct kvm_vcpu *vcpu = (const void *)stats->head.vcpu;
	const struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);
	struct vcpu_config *config = &stats->head.config;

	if ((__u64)kvm != stats->head.kvm)
		return 0;
	note_arch_config(config, vcpu, kvm);
	config->halt_poll_ns = BPF_CORE_READ(kvm, max_halt_poll_ns);
	config->has_own_halt_poll = bpf_core_field_exists(kvm->override_halt_poll_ns)
					    ? BPF_CORE_READ(kvm, override_halt_poll_ns)
					    : -1ULL;
	config->logs_dirty_pages = with_culprits ? logs_dirty_ram(kvm) : -1ULL;
	if (defers_exits && thread)
		note_quota(config, thread);
	memory_barrier();
	config->known = true;
	return 0;
}
