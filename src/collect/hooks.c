#include "collect/hooks.h"

#include "model/snapshot.h"

static const char *never_lingers(const struct kernel_types *types, const struct arch_layout *arch)
{
	(void)arch;
	return kernel_member_offset(types, "sched_entity", "sched_delayed") < 0
		       ? "not needed with this scheduler"
		       : NULL;
}

/* Whether a vCPU tells why KVM loads or puts it. A kprobe is given no typed vCPU to ask. */
static bool tells_why_loaded(const struct kernel_types *types, const struct arch_layout *arch)
{
	return !arch->hooks_by_kprobe &&
	       kernel_member_offset(types, "kvm_vcpu", "scheduled_out") >= 0 &&
	       kernel_member_offset(types, "kvm_vcpu", "wants_to_run") >= 0 &&
	       kernel_function(types, "bpf_rdonly_cast").id;
}

static const char *if_newer_hooks(const struct kernel_types *types, const struct arch_layout *arch)
{
	return tells_why_loaded(types, arch) ? "not needed from Linux 6.11" : NULL;
}

static const char *if_older_hooks(const struct kernel_types *types, const struct arch_layout *arch)
{
	return tells_why_loaded(types, arch) ? NULL
					     : "not used before Linux 6.11, or without fentry";
}

static const char *if_no_exit_mm(const struct kernel_types *types, const struct arch_layout *arch)
{
	bool has_function = kernel_function(types, "membarrier_update_current_mm").id;

	return if_older_hooks(types, arch) ?: has_function ? NULL : "not in this kernel";
}

static const char *if_no_folios(const struct kernel_types *types, const struct arch_layout *arch)
{
	(void)arch;
	return kernel_function(types, "lookup_swap_cache").id ? "not used before Linux 6.1" : NULL;
}

/* clang-format off */
#define FAULT_HOOK(kind, program, target, purpose, ...) \
	{ "hook " target, PROGRAM(program), kind, OPTIONAL, target, purpose, WITH_FAULT_KINDS, __VA_ARGS__ }

const struct hook hooks[] = {
	{ "hook kvm_exit", PROGRAM(exit), TRACEPOINT, FOR_COUNTS, "kvm_exit", .purpose = "counts exits" },
	{ "hook sched_process_exit", PROGRAM(thread_end), TRACEPOINT, FOR_COUNTS, "sched_process_exit",
	  .purpose = "sees VMs stop" },
	{ "hook kvm_entry", PROGRAM(entry), TRACEPOINT, FOR_ENDS, "kvm_entry", .purpose = "times exits" },
	{ "hook kvm_arch_vcpu_put", PROGRAM(put), FUNCTION, FOR_TIMES, "kvm_arch_vcpu_put",
	  "sees a vCPU leave its CPU, or leave for its VMM", .is_spare = if_older_hooks },
	{ "hook kvm_arch_vcpu_load", PROGRAM(load), FUNCTION, FOR_TIMES, "kvm_arch_vcpu_load",
	  "sees a vCPU come back", .is_spare = if_older_hooks },
	{ "hook kvm_userspace_exit", PROGRAM(to_vmm), TRACEPOINT, FOR_TIMES, "kvm_userspace_exit",
	  "sees a vCPU leave for its VMM", .is_spare = if_newer_hooks },
	{ "hook kvm_arch_vcpu_ioctl_run", PROGRAM(from_vmm), FUNCTION, FOR_TIMES, "kvm_arch_vcpu_ioctl_run",
	  "sees a vCPU come back from its VMM", .is_spare = if_newer_hooks },
	{ "hook kvm_sched_out", PROGRAM(sched_out), FUNCTION, FOR_TIMES, "kvm_sched_out",
	  "sees a vCPU leave its CPU", .is_spare = if_newer_hooks },
	{ "hook kvm_sched_in", PROGRAM(sched_in), FUNCTION, FOR_TIMES, "kvm_sched_in",
	  "sees a vCPU get a CPU again", .is_spare = if_newer_hooks },
	{ "hook sched_waking", PROGRAM(waking), TRACEPOINT, FOR_TIMES, "sched_waking",
	  .purpose = "sees when a vCPU's wait for a CPU begins" },
	{ "hook kvm_arch_vcpu_destroy", PROGRAM(vcpu_end), FUNCTION, FOR_TIMES, "kvm_arch_vcpu_destroy",
	  .purpose = "stops a dead vCPU's clock" },
	{ "hook exit_mm", PROGRAM(mm_drop), FUNCTION, FOR_TIMES, "membarrier_update_current_mm",
	  "sees threads end on a preemptible kernel", .is_spare = if_no_exit_mm },
	{ "hook sched_migrate_task", PROGRAM(migrate), TRACEPOINT, FOR_TIMES, "sched_migrate_task",
	  "sees when the scheduler will take a sleep for a wait", .is_spare = never_lingers },
	{ "discovery", PROGRAM(discover), ITERATOR, OPTIONAL, "bpf_iter_task_file",
	  .purpose = "finds vCPUs that were idle, paused or stuck before kvmlens started" },
	{ "host CPU", PROGRAM(sample), ITERATOR, OPTIONAL, "bpf_iter_task",
	  .purpose = "reads the CPU time of each VM's threads" },
	{ "hook kvm_mmio", PROGRAM(mmio), TRACEPOINT, OPTIONAL, "kvm_mmio",
	  "tells MMIO from faults on RAM", .feature = WITH_CAUSES },
	ARCH_HOOKS,
	{ "hook sched_switch", PROGRAM(switch), TRACEPOINT, OPTIONAL, "sched_switch",
	  "sees who takes a vCPU's CPU, and where a vCPU sleeps", WITH_CULPRITS },
	{ "hook for moved waits", PROGRAM(move), TRACEPOINT, OPTIONAL, "sched_migrate_task",
	  "follows a waiting vCPU to another CPU", WITH_CULPRITS },
	{ "hook for sleeps", PROGRAM(sleep), TRACEPOINT, OPTIONAL, "sched_switch",
	  "takes the stack of a vCPU that has slept", WITH_STACKS },
	{ "hook unthrottle_cfs_rq", PROGRAM(unthrottle), FUNCTION, OPTIONAL, "unthrottle_cfs_rq",
	  "tells a quota from a busy CPU", WITH_CULPRITS, "sched_cfs_period_timer" },
	{ "hook ioeventfd_write", PROGRAM(kick), FUNCTION, OPTIONAL, "ioeventfd_write",
	  "sees a guest kick a device", WITH_HALT_ENDS },
	FAULT_HOOK(FUNCTION, swap, "swap_cache_get_folio", "sees a page come from swap", .is_spare = if_no_folios),
	FAULT_HOOK(FUNCTION, swap_before_folios, "lookup_swap_cache", "sees a page come from swap", "lookup_swap_cache"),
	FAULT_HOOK(FUNCTION, file_fault, "filemap_fault", "sees a page come from a file"),
	FAULT_HOOK(FUNCTION, userfault, "handle_userfault", "sees a page come through userfaultfd", "userfaultfd_ioctl"),
	FAULT_HOOK(FUNCTION, numa_fault, "task_numa_fault", "sees a fault of NUMA balancing", "task_numa_work"),
	FAULT_HOOK(FUNCTION, cow, "do_wp_page", "sees a page copied for a write"),
	FAULT_HOOK(TRACEPOINT, reclaim, "mm_vmscan_direct_reclaim_begin", "sees the host reclaim memory"),
	FAULT_HOOK(TRACEPOINT, memcg_reclaim, "mm_vmscan_memcg_reclaim_begin", "sees a cgroup reclaim memory", "try_to_free_mem_cgroup_pages"),
	FAULT_HOOK(TRACEPOINT, compaction, "mm_compaction_begin", "sees the host compact memory", "kcompactd"),
};

/* The first row whose needs all hold replaces the hook's own program. */
static const struct variant {
	size_t plain, program;
	unsigned needs;
} variants[] = {
	{ PROGRAM(exit), PROGRAM(exit_causes_no_cast), WITH_PENDING_EXITS | WITHOUT_CAST },
	{ PROGRAM(exit), PROGRAM(exit_causes), WITH_PENDING_EXITS },
	{ PROGRAM(exit), PROGRAM(exit_count_no_cast), WITHOUT_TIMES | WITHOUT_CAST },
	{ PROGRAM(exit), PROGRAM(exit_count), WITHOUT_TIMES },
	{ PROGRAM(exit), PROGRAM(exit_no_cast), WITHOUT_CAST },
	{ PROGRAM(entry), PROGRAM(entry_causes_no_cast), WITH_PENDING_EXITS | WITHOUT_CAST },
	{ PROGRAM(entry), PROGRAM(entry_causes), WITH_PENDING_EXITS },
	{ PROGRAM(entry), PROGRAM(entry_no_cast), WITHOUT_CAST },
	/* trace has no cause tables: it attributes an exit only at its end, when most is known. */
	{ PROGRAM(put), PROGRAM(put_causes), WITH_CAUSE_TABLES },
	{ PROGRAM(to_vmm), PROGRAM(to_vmm_causes), WITH_CAUSE_TABLES },
	{ PROGRAM(sched_out), PROGRAM(sched_out_causes), WITH_CAUSE_TABLES },
};
/* clang-format on */

struct bpf_program *hook_program(const struct hook *hook, const struct kvmlens_bpf *bpf,
				 unsigned needs)
{
	size_t program = hook->program;

	for (size_t i = 0; i < COUNT_OF(variants) && program == hook->program; i++)
		if (variants[i].plain == program && !(variants[i].needs & ~needs))
			program = variants[i].program;
	return *(struct bpf_program *const *)((const char *)bpf + program);
}

static const char *const fixes[] = {
	[TRACEPOINT] = "Boot a kernel built with CONFIG_BPF_EVENTS.",
	[FUNCTION] = "Set the sysctl kernel.ftrace_enabled to 1, or boot a kernel with fentry.",
	[ITERATOR] = "Boot a kernel from 5.14 on.",
	[PERF_EVENT] = "Mount tracefs on /sys/kernel/tracing.",
};

bool hook_is_for_times(const struct hook *hook)
{
	return hook->need == FOR_ENDS || hook->need == FOR_TIMES;
}

void note_hook_failure(struct checkup *checkup, const struct hook *hook, const char *problem,
		       const char *fix)
{
	checkup_note(checkup, hook->name, hook->need == FOR_COUNTS ? CHECK_FAIL : CHECK_WARN,
		     fix ?: fixes[hook->kind], "%s %s: %s%s", hook->target, problem,
		     hook_is_for_times(hook) ? "times are unknown" : "nothing ",
		     hook_is_for_times(hook) ? "" : hook->purpose);
}
