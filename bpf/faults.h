/* Why a page faulted. The hooks lie on the slow paths of the host's own fault handler. */
#pragma once

#include "culprit_rows.h"

#define mark_of(kind) (1ULL << CULPRIT_##kind)

/* One fault can pass several slow paths. The first of this list is the cause. */
static __always_inline enum culprit_kind kind_of_marks(__u64 marks)
{
	/* clang-format off */
	return marks & mark_of(USERFAULT) ? CULPRIT_USERFAULT :
	       marks & mark_of(SWAP)      ? CULPRIT_SWAP :
	       marks & mark_of(RECLAIM)   ? CULPRIT_RECLAIM :
	       marks & mark_of(FILE)      ? CULPRIT_FILE :
	       marks & mark_of(NUMA)      ? CULPRIT_NUMA :
	       marks & mark_of(COW)       ? CULPRIT_COW :
	       marks & mark_of(NOT_PRESENT) ? CULPRIT_NOT_PRESENT : CULPRIT_OTHER;
	/* clang-format on */
}

/* Global, so that the hooks below stay small. */
__noinline int mark_fault(__u32 tid, __u64 mark)
{
	const struct vcpu_stats *stats = running_stats(tid);
	struct culprit_table *table = culprit_table_of(stats);

	if (!stats || !table || stats->head.state < FIRST_KVM_STATE)
		return 0;
	mark |= note_of(&table->fault_marks, &stats->head);
	leave_note(&table->fault_marks, &stats->head, mark);
	if (mark & (mark_of(USERFAULT) | mark_of(SWAP) | mark_of(FILE)))
		table->async_kind = kind_of_marks(mark);
	return 0;
}

#define FAULT_HOOK(section, name, kind)                                                            \
	SEC(section) int kvmlens_##name(void)                                                      \
	{                                                                                          \
		__u32 tid = bpf_get_current_pid_tgid();                                            \
                                                                                                   \
		return unlikely(may_run_vcpu(tid)) ? mark_fault(tid, mark_of(kind)) : 0;           \
	}

/* clang-format off */
FAULT_HOOK("fentry/swap_cache_get_folio", swap, SWAP)
FAULT_HOOK("fentry/lookup_swap_cache", swap_before_folios, SWAP)
FAULT_HOOK("fentry/filemap_fault", file_fault, FILE)
FAULT_HOOK("fentry/handle_userfault", userfault, USERFAULT)
FAULT_HOOK("fentry/task_numa_fault", numa_fault, NUMA)
FAULT_HOOK("tp_btf/mm_vmscan_direct_reclaim_begin", reclaim, RECLAIM)
FAULT_HOOK("tp_btf/mm_vmscan_memcg_reclaim_begin", memcg_reclaim, RECLAIM)
FAULT_HOOK("tp_btf/mm_compaction_begin", compaction, RECLAIM)
/* clang-format on */

/* No copy is made for a shared file's page, and none worth the name for a page that was only read.
 */
SEC("fentry/do_wp_page")
int kvmlens_cow(const struct vm_fault *const *arguments)
{
	const struct vm_fault *fault = arguments[0];
	__u32 tid = bpf_get_current_pid_tgid();

	if (!unlikely(may_run_vcpu(tid)))
		return 0;
	if (!bpf_core_field_exists(fault->orig_pte.pte))
		return mark_fault(tid, mark_of(COW));
	if (BPF_CORE_READ(fault, vma, vm_flags) & VM_SHARED)
		return mark_fault(tid, mark_of(FILE));
	return mark_fault(tid, maps_zero_page(BPF_CORE_READ(fault, orig_pte.pte))
				       ? mark_of(NOT_PRESENT)
				       : mark_of(COW));
}

static __always_inline bool last_slot_logs_dirty_pages(const struct kvm_vcpu *vcpu)
{
	const struct kvm_memory_slot *slot =
		can_see_dirty_logging(vcpu) ? last_slot_of(vcpu) : NULL;

	return slot && BPF_CORE_READ(slot, flags) & KVM_MEM_LOG_DIRTY_PAGES;
}

static __always_inline bool has_grown(__u64 *seen, __u64 total)
{
	bool grew = total != *seen;

	*seen = total;
	return grew;
}

/* At the end of an exit that may be a fault on RAM. CULPRIT_HANDLING means that it was not. */
static __always_inline enum culprit_kind kind_of_fault(struct culprit_table *table,
						       const struct stats_head *head, __u64 key)
{
	const struct kvm_vcpu *vcpu = (const void *)head->vcpu;
	struct fault_counts counts = fault_counts_of(vcpu);
	enum culprit_kind marked = kind_of_marks(note_of(&table->fault_marks, head));
	bool is_taken = has_grown(&table->faults_taken, counts.taken);
	bool is_fixed = has_grown(&table->faults_fixed, counts.fixed);
	bool is_emulated = has_grown(&table->faults_emulated, counts.emulated);
	bool was_missing = has_grown(&table->host_faults, bpf_get_current_task_btf()->min_flt);
	enum culprit_kind retried = table->retried_kind;

	table->retried_kind = !is_fixed && marked != table->async_kind ? marked : 0;
	if (empties_dirty_log(key))
		return CULPRIT_DIRTY_LOG;
	if (marked)
		return marked;
	if (retried && is_taken && !was_missing)
		return retried;
	/* Under shadow paging, most faults are the guest's own or only fill the shadow tables. */
	if (!is_taken || is_emulated || (is_shadow_fault(key) && !was_missing))
		return CULPRIT_HANDLING;
	if (!is_fixed)
		return CULPRIT_RETRY;
	if (!was_missing && last_slot_logs_dirty_pages(vcpu))
		return CULPRIT_DIRTY_LOG;
	return sees_all_faults && (was_missing || can_see_dirty_logging(vcpu)) ? CULPRIT_NOT_PRESENT
									       : CULPRIT_OTHER;
}
