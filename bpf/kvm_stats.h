/*
 * Copies KVM's statistics, a VM's ioeventfds and the facts of its memory: at a reading, and when a
 * vCPU ends. No exit runs this. An older verifier checks global functions even if nothing calls
 * them, so each begins with the setting that turns it off.
 */
#pragma once

#include "kvm_sample.h"
#include "vcpu_stats.h"

#define KVM_PIO_BUS 1
#define QUEUE_STRIDE 4
#define WALK_STEPS 32 /* squared, that is the most ioeventfds that are looked at */
#define MAX_MEMCG_DEPTH 12

NEVER_ON_THE_STACK
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head___sample {
	struct list_head___sample *next;
};

struct kvm_vm_stat___sample {
};

struct kvm___sample {
	struct list_head___sample ioeventfds;
	struct kvm_vm_stat___sample stat;
};

struct _ioeventfd___sample {
	struct list_head___sample list;
	__u64 addr;
	int length;
	__u8 bus_idx;
	bool wildcard;
};

struct mm_struct___sample {
	struct {
		int counter;
	} mm_users;
	struct {
		__s64 count;
	} rss_stat[4];
	struct {
		__s64 counter;
	} hugetlb_usage;
	struct task_struct___sample *owner;
};

struct mm_struct___before_6_2 {
	struct {
		struct {
			__s64 counter;
		} count[4];
	} rss_stat;
};

struct kernfs_node___sample {
	const char *name;
};

struct cgroup___sample {
	struct kernfs_node___sample *kn;
};

struct mem_cgroup___sample {
	/* This comes first, so a pointer to it is one to the group. */
	struct {
		struct cgroup___sample *cgroup;
		struct mem_cgroup___sample *parent;
	} css;
	struct {
		unsigned long high, max;
	} memory;
};

struct css_set___sample {
	void *subsys[1];
};

struct task_struct___sample {
	struct css_set___sample *cgroups;
};

#pragma clang attribute pop
END_NEVER_ON_THE_STACK

enum cgroup_subsys_id___sample {
	memory_cgrp_id___sample,
};

const volatile bool samples_kvm = false;

/* A struct kvm_sample. As plain words, the skeleton's users need not know that type. */
__u64 live_sample[sizeof(struct kvm_sample) / sizeof(__u64)] = { 0 };

/* User space sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1);
} last_samples SEC(".maps");

/* KVM may change the list meanwhile. A link that was freed only leads to reads that fail. */
__noinline int take_ioeventfd(struct kvm_sample *sample)
{
	const struct _ioeventfd___sample *entry = NULL;

	if (!samples_kvm || !sample || !bpf_core_field_exists(entry->addr) || !sample->next_link ||
	    sample->next_link == sample->list_head)
		return 0;
	entry = (const void *)(sample->next_link - offset_of(struct _ioeventfd___sample, list));
	sample->next_link = (__u64)BPF_CORE_READ(entry, list.next);

	__u64 count = sample->doorbell_count;
	struct doorbell *last = &sample->doorbells[(count - 1) % MAX_DOORBELLS];
	struct doorbell found = { BPF_CORE_READ(entry, addr),
				  .is_port = BPF_CORE_READ(entry, bus_idx) == KVM_PIO_BUS,
				  .length = BPF_CORE_READ(entry, length),
				  .matches_data = !BPF_CORE_READ(entry, wildcard) };
	__u64 offset = found.first - last->first;

	if (!sample->next_link)
		return 0;
	if (count && found.is_port == last->is_port && offset <= last->last_offset + QUEUE_STRIDE) {
		if (offset > last->last_offset)
			last->last_offset = offset;
	} else if (count < MAX_DOORBELLS) {
		sample->doorbells[count] = found;
		sample->doorbell_count++;
	}
	return 1;
}

/* Two short loops take the verifier far less time than one long one. */
__noinline int take_ioeventfds(struct kvm_sample *sample)
{
	for (int step = 0; step < WALK_STEPS; step++)
		if (!samples_kvm || !take_ioeventfd(sample))
			return 0;
	return 1;
}

static __always_inline void take_doorbells(struct kvm_sample *sample,
					   const struct kvm___sample *kvm)
{
	sample->doorbell_count = 0;
	if (!bpf_core_field_exists(kvm->ioeventfds))
		return;
	sample->list_head = (__u64)&kvm->ioeventfds;
	sample->next_link = (__u64)BPF_CORE_READ(kvm, ioeventfds.next);
	for (int step = 0; step < WALK_STEPS && take_ioeventfds(sample); step++)
		continue;
}

/* The figures of memory.max and memory.high, or of the first version's memory.limit_in_bytes. */
__noinline int take_limit_of_group(struct memory_sample *memory, __u64 address)
{
	const struct mem_cgroup___sample *group = (const void *)address;

	if (!samples_kvm || !memory || !bpf_core_field_exists(group->memory.high))
		return 0;

	__u64 high = BPF_CORE_READ(group, memory.high), max = BPF_CORE_READ(group, memory.max);
	__u64 limit = high < max ? high : max;

	if (limit < memory->limit_pages) {
		memory->limit_pages = limit;
		memory->limit_is_high = high < max;
		bpf_probe_read_kernel_str(memory->limit_group, sizeof(memory->limit_group),
					  BPF_CORE_READ(group, css.cgroup, kn, name));
	}
	return 0;
}

/* The kernel charges a process's pages to the cgroup of the thread that owns its mm. */
static __always_inline void take_limit(struct memory_sample *memory,
				       const struct mm_struct___sample *mm)
{
	const struct mem_cgroup___sample *group = NULL;

	if (!bpf_core_field_exists(mm->owner) || !bpf_core_field_exists(group->memory.high))
		return;

	const struct css_set___sample *set = BPF_CORE_READ(mm, owner, cgroups);
	__u64 id = bpf_core_enum_value(enum cgroup_subsys_id___sample, memory_cgrp_id___sample);

	group = (const void *)read_word((const char *)set +
						offset_of(struct css_set___sample, subsys) +
						id * sizeof(void *),
					false);
	if (!group)
		return;
	memory->limit_pages = NO_MEMORY_LIMIT;
	for (int depth = 0; depth < MAX_MEMCG_DEPTH && group; depth++) {
		take_limit_of_group(memory, (__u64)group);
		group = BPF_CORE_READ(group, css.parent);
	}
	memory->has_limit = !group;
}

#define TAKE_PAGES(memory, mm, array, member)                                                      \
	do {                                                                                       \
		(memory)->pages[FILE_PAGES] = BPF_CORE_READ(mm, array[FILE_PAGES].member);         \
		(memory)->pages[ANON_PAGES] = BPF_CORE_READ(mm, array[ANON_PAGES].member);         \
		(memory)->pages[SWAP_PAGES] = BPF_CORE_READ(mm, array[SWAP_PAGES].member);         \
		(memory)->pages[SHMEM_PAGES] = BPF_CORE_READ(mm, array[SHMEM_PAGES].member);       \
		(memory)->has_pages = true;                                                        \
	} while (0)

static __always_inline void take_memory(struct memory_sample *memory,
					const struct mm_struct___sample *mm)
{
	const struct mm_struct___before_6_2 *old = (const void *)mm;

	__builtin_memset(memory, 0, sizeof(*memory));
	if (bpf_core_field_exists(mm->rss_stat[0].count))
		TAKE_PAGES(memory, mm, rss_stat, count);
	else if (bpf_core_field_exists(old->rss_stat.count))
		TAKE_PAGES(memory, old, rss_stat.count, counter);
	if (bpf_core_field_exists(mm->hugetlb_usage))
		memory->pages[HUGETLB_PAGES] = BPF_CORE_READ(mm, hugetlb_usage.counter);
	take_limit(memory, mm);
	if (bpf_core_field_exists(mm->mm_users))
		memory->is_alive = BPF_CORE_READ(mm, mm_users.counter) > 0;
}

#define COPY_WORDS(words, member)                                                                  \
	bpf_probe_read_kernel(words,                                                               \
			      bpf_core_field_size(member) < sizeof(words)                          \
				      ? bpf_core_field_size(member)                                \
				      : sizeof(words),                                             \
			      &(member))

/* Returns whether the vCPU was there all along. */
__noinline int take_sample(struct kvm_sample *sample, __u32 id, __u32 with_vm)
{
	if (!samples_kvm || !sample)
		return false;

	const struct vcpu_stats *stats = stats_at(id);

	if (!stats)
		return false;

	const struct kvm_vcpu *vcpu = (const void *)stats->head.vcpu;
	const struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);
	const struct kvm___sample *own = (const void *)kvm;

	if ((__u64)kvm != stats->head.kvm)
		return false;
	sample->stats = id;
	sample->stats_born = stats->head.born;
	sample->at = bpf_ktime_get_ns();
	sample->has_vm = with_vm;
	COPY_WORDS(sample->vcpu_words, vcpu->stat);
	if (with_vm) {
		if (bpf_core_field_exists(own->stat))
			COPY_WORDS(sample->vm_words, own->stat);
		take_doorbells(sample, own);
		take_memory(&sample->memory, (const void *)BPF_CORE_READ(kvm, mm));
	}
	memory_barrier();
	return stats->head.vcpu == (__u64)vcpu;
}

/* User space runs this, with the id of a vcpu_stats and whether to sample the VM too. */
SEC("raw_tp")
int kvmlens_kvm_stats(const __u64 *arguments)
{
	return take_sample((struct kvm_sample *)live_sample, arguments[0], arguments[1]);
}

/* KVM may have freed the vCPU by the next reading. Call this just before retire(). */
static __always_inline void send_last_sample(const struct vcpu_stats *stats)
{
	if (!samples_kvm || !may_ring)
		return;

	struct kvm_sample *sample = bpf_ringbuf_reserve(&last_samples, sizeof(*sample), 0);

	if (!sample)
		return;
	if (take_sample(sample, stats->head.keys.id, true))
		bpf_ringbuf_submit(sample, BPF_RB_NO_WAKEUP);
	else
		bpf_ringbuf_discard(sample, BPF_RB_NO_WAKEUP);
}
