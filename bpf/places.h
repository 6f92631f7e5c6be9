/* Counts by place in the kernel's code. Each key is one vCPU's, so only its thread adds to it. */
#pragma once

#include "code_counts.h"
#include "vcpu_stats.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct place_key);
	__type(value, struct code_count);
} places SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct stack_key);
	__type(value, struct code_count);
} stacks SEC(".maps");

const volatile bool counts_places = false;
__u32 code_epoch = 0;
__u32 code_room = 0; /* the new keys until a reading is wanted */
__u64 code_rests[CODE_RESTS] = { 0 };

static __always_inline int count_rest(enum code_rest rest)
{
	__sync_fetch_and_add(&code_rests[rest], 1);
	return 0;
}

static __always_inline struct code_owner owner_of_count(struct vcpu_stats *stats,
							enum code_kind kind)
{
	return (struct code_owner){ stats->head.born, open_key(stats), stats->head.keys.id, kind,
				    code_epoch };
}

static __always_inline int add_code_count(void *map, const void *key, __u64 ns)
{
	struct code_count *sum = bpf_map_lookup_elem(map, key);

	if (sum) {
		sum->count++;
		sum->ns += ns;
		return 0;
	}
	if (bpf_map_update_elem(map, key, &(struct code_count){ 1, ns }, BPF_NOEXIST))
		return count_rest(REST_DROPPED);
	/* No ring buffer may be used in an NMI, so user space looks at this by itself. */
	if (!code_room || !--code_room)
		wants_reading = true;
	return 0;
}

static __always_inline int count_place(struct vcpu_stats *stats, enum code_kind kind, __u64 place,
				       __u64 target, __u64 ns)
{
	struct place_key key = { owner_of_count(stats, kind), place, target };

	return add_code_count(&places, &key, ns);
}
