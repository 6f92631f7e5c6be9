#include "record/body.h"

#include "record/unknown_keys.h"

_Static_assert(PARTS == FIRST_PARTS,
	       "older readers skip a new part, so store its time in one of the first parts too");

/* A field keeps its number and meaning for ever. A new one goes last, and is never required. */
/* clang-format off */
MESSAGE(host_message, host_facts, NULL,
	[1] = NAME(host_facts, name),
	[2] = PHRASE(host_facts, kernel),
	[3] = PHRASE(host_facts, cpu_model),
	[4] = REQUIRED_UP_TO(host_facts, isa, INT32_MAX),
	[5] = REQUIRED_UP_TO(host_facts, cpus, INT32_MAX),
	[6] = REQUIRED_FLAG(host_facts, in_pid_namespace),
	[7] = PHRASES(host_facts, inhibit_names),
	[8] = PHRASES(host_facts, stat_names.of_vm),
	[9] = PHRASES(host_facts, stat_names.of_vcpu),
);

MESSAGE(setup_message, host_setup, NULL,
	[1] = FIGURE(host_setup, halt_poll_ns),
	[2] = TRISTATE(host_setup, ignore_msrs),
	[3] = TRISTATE(host_setup, report_ignored_msrs),
	[4] = TRISTATE(host_setup, nx_huge_pages),
	[5] = TRISTATE(host_setup, tdp),
	[6] = TRISTATE(host_setup, apicv),
	[7] = TRISTATE(host_setup, preemption_timer),
	[8] = TRISTATE(host_setup, nrips),
	[9] = TRISTATE(host_setup, shadow_vmcs),
	[10] = TRISTATE(host_setup, numa_balancing),
	[11] = TRISTATE(host_setup, ksm),
	[12] = TRISTATE(host_setup, split_lock_mitigate),
	[13] = REQUIRED_FLAG(host_setup, has_tdp),
	[14] = REQUIRED_FLAG(host_setup, has_apicv),
	[15] = REQUIRED_FLAG(host_setup, has_x2avic),
	[16] = REQUIRED_FLAG(host_setup, has_preemption_timer),
	[17] = REQUIRED_FLAG(host_setup, has_nrips),
	[18] = REQUIRED_FLAG(host_setup, has_shadow_vmcs),
	[19] = REQUIRED_FLAG(host_setup, has_itlb_multihit),
	[20] = OPTIONAL(host_setup, cpu_mhz, 0),
);

MESSAGE(route_message, route, compare_one_word,
	[1] = REQUIRED_UP_TO(route, code, UINT32_MAX),
	[2] = REQUIRED_UP_TO(route, rung, UINT16_MAX),
	[3] = PHRASE(route, handler),
);

MESSAGE(dispatch_message, dispatch_facts, NULL,
	[1] = LIST(dispatch_facts, routes.by_code, route_message),
	[2] = CHOICE(dispatch_facts, routes.branch, BRANCH_JUMP_THUNK),
	[3] = PHRASE(dispatch_facts, routes.branch_function),
	[4] = REQUIRED(dispatch_facts, routes.branch_offset),
	[5] = TRISTATE(dispatch_facts, routes.walker_is_fenced),
	[6] = PHRASE(dispatch_facts, mitigation),
	[7] = REQUIRED_FLAG(dispatch_facts, has_fast_path),
	[8] = REQUIRED(dispatch_facts, probes),
	[9] = REQUIRED_UP_TO(dispatch_facts, costs.table_ps, MAX_BRANCH_PS),
	[10] = REQUIRED_UP_TO(dispatch_facts, costs.compare_ps, MAX_BRANCH_PS),
	[11] = PHRASE(dispatch_facts, thunks.problem),
	[12] = OPTIONAL(dispatch_facts, thunks.sites, 0),
	[13] = OPTIONAL(dispatch_facts, thunks.probed, 0),
	[14] = OPTIONAL(dispatch_facts, thunks.refused, 0),
	[15] = PHRASES(dispatch_facts, thunks.refused_sites),
	[16] = OPTIONAL(dispatch_facts, timing_ns, 0),
);

MESSAGE(inventory_item_message, inventory_item, inventory_order,
	[1] = PHRASE(inventory_item, name),
	[2] = PHRASE(inventory_item, value),
);

MESSAGE(context_message, context, NULL,
	[1] = NESTED(context, host, host_message, .required = 1),
	[2] = NESTED(context, setup, setup_message, .required = 1),
	[3] = PHRASE(context, dispatch_problem),
	[4] = NESTED(context, dispatch, dispatch_message, .required = 1),
	[5] = LIST(context, inventory.items, inventory_item_message),
	[6] = REQUIRED_FLAG(context, has_chosen_vms),
);

MESSAGE(tally_message, tally, NULL,
	[1] = REQUIRED(tally, exits),
	[2] = REQUIRED(tally, timed),
	[3] = FIGURES(tally, ns, .required = FIRST_PARTS),
	[4] = REQUIRED(tally, max_ns),
	[5] = HISTOGRAM(tally, histogram),
);

MESSAGE(probed_message, probe_counts, NULL,
	[1] = FIGURES(probe_counts, exits, .required = FIRST_WAYS),
	[2] = REQUIRED(probe_counts, handler_calls),
	[3] = REQUIRED(probe_counts, handler_ns),
	[4] = REQUIRED(probe_counts, walks),
	[5] = OPTIONAL(probe_counts, thunk_hits, 0),
	[6] = OPTIONAL(probe_counts, missed_calls, 0),
);

MESSAGE(reason_message, reason_row, compare_one_word,
	[1] = REQUIRED(reason_row, key),
	[2] = NESTED(reason_row, tally, tally_message, .required = 1),
	[3] = NESTED(reason_row, probed, probed_message, .only_with = WITH_PROBES | WITH_WALKS,
		     .required = 1),
);

MESSAGE(cause_message, cause_tally, compare_cause_keys,
	[1] = REQUIRED(cause_tally, cause.key),
	[2] = REQUIRED(cause_tally, cause.operand),
	[3] = OPTIONAL(cause_tally, cause.rip, NO_RIP),
	[4] = NESTED(cause_tally, tally, tally_message, .required = 1),
);

/* In any order, since fold_unknown_keys() builds the table anew. */
MESSAGE(culprit_message, culprit_row, NULL,
	[1] = REQUIRED(culprit_row, key.part),
	[2] = REQUIRED(culprit_row, key.kind),
	[3] = OPTIONAL(culprit_row, key.reason, 0),
	[4] = FIELD(FIELD_NUMBER, culprit_row, key.pid, .most = UINT32_MAX),
	[5] = NAME(culprit_row, key.name),
	[6] = NAME(culprit_row, unit),
	[7] = NESTED(culprit_row, tally, tally_message, .required = 1),
);

/* In any order, as for culprits. */
MESSAGE(code_message, code_row, NULL,
	[1] = REQUIRED(code_row, key.kind),
	[2] = OPTIONAL(code_row, key.number, 0),
	[3] = REQUIRED(code_row, key.reason),
	[4] = PHRASE(code_row, key.place),
	[5] = PHRASE(code_row, key.target),
	[6] = REQUIRED(code_row, count),
	[7] = OPTIONAL(code_row, ns, 0),
);

MESSAGE(kvm_stat_message, kvm_stat, compare_one_word,
	[1] = REQUIRED(kvm_stat, index),
	[2] = OPTIONAL(kvm_stat, value, 0),
	[3] = OPTIONAL(kvm_stat, rise, 0),
	[4] = OPTIONAL(kvm_stat, fall, 0),
);

MESSAGE(kvm_stats_message, kvm_stats, NULL,
	[1] = CHOICE(kvm_stats, was_read, true),
	[2] = CHOICE(kvm_stats, missed_end, true),
	[3] = LIST(kvm_stats, rows, kvm_stat_message),
);

MESSAGE(unfinished_message, unfinished, NULL,
	[1] = REQUIRED(unfinished, age_ns),
	[2] = REQUIRED(unfinished, key),
	[3] = REQUIRED_UP_TO(unfinished, part, FIRST_PARTS - 1),
	[4] = REQUIRED_FLAG(unfinished, began_unseen),
);

MESSAGE(hang_message, hang, NULL,
	[1] = REQUIRED(hang, key),
	[2] = FIGURES(hang, ns, .required = STALL_PARTS),
	[3] = REQUIRED_FLAG(hang, is_open),
	[4] = REQUIRED_FLAG(hang, began_unseen),
);

MESSAGE(vcpu_message, vcpu, compare_one_word,
	[1] = REQUIRED_UP_TO(vcpu, id, UINT32_MAX),
	[2] = REQUIRED(vcpu, guest_ns),
	[3] = FIGURE(vcpu, cpu_ns),
	[4] = REQUIRED(vcpu, throttled_ns),
	[5] = OPTIONAL(vcpu, quota_group, 0),
	[6] = NESTED(vcpu, unfinished, unfinished_message),
	[7] = LIST(vcpu, rows, reason_message),
	[8] = LIST(vcpu, causes.rows, cause_message, .only_with = WITH_CAUSES),
	[9] = NESTED(vcpu, hang, hang_message),
	[10] = FIGURES(vcpu, counters),
	[11] = LIST(vcpu, culprits.rows, culprit_message, .only_with = WITH_CULPRITS),
	[12] = NESTED(vcpu, kvm_stats, kvm_stats_message, .only_with = WITH_KVM_STATS),
	[13] = LIST(vcpu, code, code_message, .only_with = WITH_THUNKS | WITH_HANDLERS),
);

MESSAGE(drives_message, vm_drives, NULL,
	[1] = PHRASE(vm_drives, ide_disks),
	[2] = PHRASE(vm_drives, ide_cdroms),
	[3] = PHRASE(vm_drives, limited),
	[4] = CHOICE(vm_drives, are_known, true),
	[5] = OPTIONAL(vm_drives, free_virtio, 0),
	[6] = OPTIONAL(vm_drives, free_scsi, 0),
);

MESSAGE(identity_message, vm_identity, NULL,
	[1] = NAME(vm_identity, name),
	[2] = NAME(vm_identity, display_name),
	[3] = NAME(vm_identity, tenant),
	[4] = PHRASE(vm_identity, uuid),
	[5] = PHRASE(vm_identity, id),
	[6] = PHRASE(vm_identity, vmm),
	[7] = PHRASE(vm_identity, platform),
	[8] = PHRASE(vm_identity, platform_id),
	[9] = OPTIONAL(vm_identity, config, 0),
	[10] = REQUIRED(vm_identity, pid),
	[11] = REQUIRED(vm_identity, ordinal),
	[12] = NESTED(vm_identity, drives, drives_message),
);

MESSAGE(config_message, kvm_config, NULL,
	[1] = REQUIRED_FLAG(kvm_config, inhibits_known),
	[2] = REQUIRED(kvm_config, apicv_inhibits),
	[3] = REQUIRED_FLAG(kvm_config, uses_x2apic),
	[4] = REQUIRED_FLAG(kvm_config, polls_by_itself),
	[5] = TRISTATE(kvm_config, owns_cr0_wp),
	[6] = TRISTATE(kvm_config, toggles_fb_clear),
	[7] = TRISTATE(kvm_config, has_own_halt_poll),
	[8] = REQUIRED(kvm_config, halt_poll_ns),
	[9] = REQUIRED(kvm_config, quota_share),
	/* LSTAR gives away where the guest's kernel lies, and only serves to name RIPs. */
	[10] = OPTIONAL(kvm_config, lstar, 0, .only_with = WITH_RIPS),
	[11] = TRISTATE(kvm_config, logs_dirty_pages),
);

MESSAGE(memory_message, vm_memory, NULL,
	[1] = FIGURE(vm_memory, resident_bytes),
	[2] = FIGURE(vm_memory, swap_bytes),
	[3] = FIGURE(vm_memory, huge_share),
	[4] = FIGURE(vm_memory, limit_bytes),
	[5] = CHOICE(vm_memory, limit_is_high, true),
	[6] = NAME(vm_memory, limit_group),
	[7] = OPTIONAL(vm_memory, growth_bytes, 0),
	[8] = OPTIONAL(vm_memory, mapped_growth_bytes, 0),
);

MESSAGE(vm_message, vm, compare_one_word,
	[1] = REQUIRED_UP_TO(vm, serial, UINT32_MAX),
	[2] = NESTED(vm, identity, identity_message, .required = 1),
	[3] = REQUIRED_FLAG(vm, ended),
	[4] = REQUIRED(vm, seen_until_ns),
	[5] = FIGURE(vm, other_cpu_ns),
	[6] = REQUIRED(vm, start_up_cpu_ns),
	[7] = NESTED(vm, config, config_message, .required = 1),
	[8] = LIST(vm, vcpus, vcpu_message),
	[9] = NESTED(vm, memory, memory_message, .only_with = WITH_CULPRITS | WITH_KVM_STATS),
	[10] = NESTED(vm, kvm_stats, kvm_stats_message, .only_with = WITH_KVM_STATS),
);

MESSAGE(interval_message, snapshot, NULL,
	[1] = REQUIRED_FLAG(snapshot, timed),
	[2] = REQUIRED(snapshot, features),
	[3] = FIGURE(snapshot, host_idle_ns),
	[4] = FIGURES(snapshot, lost, .required = FIRST_LOSSES, .sums_rest = true),
	[5] = REQUIRED(snapshot, unknown_waits),
	[6] = REQUIRED(snapshot, probe_misses),
	[7] = REQUIRED(snapshot, hook_ns),
	[8] = REQUIRED(snapshot, hook_samples),
	[9] = LIST(snapshot, vms, vm_message),
	[10] = OPTIONAL(snapshot, gaps, 0),
	[11] = CHOICE(snapshot, has_hangs, true),
	[12] = FIGURES(snapshot, taken_cpus),
	[13] = FIGURES(snapshot, code_rests, .only_with = WITH_THUNKS | WITH_HANDLERS),
);
/* clang-format on */

void code_context(struct codec *codec, struct context *context)
{
	if (codec->is_reading)
		message_read(codec, &context_message, context, &(unsigned){ 0 });
	else
		message_write(codec, &context_message, context, 0);
}

void code_interval(struct codec *codec, struct snapshot *snapshot)
{
	if (!codec->is_reading) {
		message_write(codec, &interval_message, snapshot, snapshot->features);
		return;
	}
	message_read(codec, &interval_message, snapshot, &snapshot->features);
	vec_each(vm, snapshot->vms) {
		codec_require(codec, vm->serial);
		fold_unknown_keys(vm);
	}
}
