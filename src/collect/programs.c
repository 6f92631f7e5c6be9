#include "collect/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "collect/features.h"
#include "host/facts.h"
#include "host/files.h"
#include "model/parse.h"

enum hook_kind {
	TRACEPOINT,
	FUNCTION,
	ITERATOR
};
enum hook_need {
	FOR_COUNTS,
	FOR_TIMES,
	OPTIONAL
};

static const struct hook {
	const char *name, *program;
	enum hook_kind kind;
	enum hook_need need;
	const char *target, *purpose;
} hooks[] = {
	{ "hook kvm_exit", "kvmlens_exit", TRACEPOINT, FOR_COUNTS, "kvm_exit", "counts exits" },
	{ "hook sched_process_exit", "kvmlens_thread_end", TRACEPOINT, FOR_COUNTS,
	  "sched_process_exit", "sees VMs stop" },
	{ "hook kvm_entry", "kvmlens_entry", TRACEPOINT, FOR_TIMES, "kvm_entry", "times exits" },
	{ "hook kvm_userspace_exit", "kvmlens_to_vmm", TRACEPOINT, FOR_TIMES, "kvm_userspace_exit",
	  "sees a vCPU leave for its VMM" },
	{ "hook kvm_arch_vcpu_ioctl_run", "kvmlens_from_vmm", FUNCTION, FOR_TIMES,
	  "kvm_arch_vcpu_ioctl_run", "sees it come back" },
	{ "hook kvm_sched_out", "kvmlens_sched_out", FUNCTION, FOR_TIMES, "kvm_sched_out",
	  "sees a vCPU leave its CPU" },
	{ "hook kvm_sched_in", "kvmlens_sched_in", FUNCTION, FOR_TIMES, "kvm_sched_in",
	  "sees it get one again" },
	{ "hook kvm_arch_vcpu_destroy", "kvmlens_vcpu_end", FUNCTION, FOR_TIMES,
	  "kvm_arch_vcpu_destroy", "stops a dead vCPU's clock" },
	{ "hook sched_migrate_task", "kvmlens_migrate", TRACEPOINT, FOR_TIMES, "sched_migrate_task",
	  "sees when the scheduler will take a sleep for a wait" },
	{ "discovery", "kvmlens_discover", ITERATOR, OPTIONAL, "bpf_iter_task_file",
	  "finds vCPUs that were idle, paused or stuck before we started" },
	{ "host CPU", "kvmlens_sample", ITERATOR, OPTIONAL, "bpf_iter_task",
	  "reads the CPU time of each VM's threads" },
};

static const char *const fixes[] = {
	[TRACEPOINT] = "Boot a kernel built with CONFIG_BPF_EVENTS.",
	[FUNCTION] = "Set the sysctl kernel.ftrace_enabled to 1, or boot a kernel with fentry.",
	[ITERATOR] = "Boot a kernel from 5.14 on.",
};

/* What to load, decided before libbpf is asked. */
struct recipe {
	enum isa isa;
	bool timed, can_cast, exit_passes_reason_first;
	bool present[COUNT_OF(hooks)];
};

static void note_failure(struct checkup *checkup, const struct hook *hook, const char *problem)
{
	checkup_note(checkup, hook->name, hook->need == FOR_COUNTS ? CHECK_FAIL : CHECK_WARN,
		     fixes[hook->kind], "%s %s: %s%s", hook->target, problem,
		     hook->need == FOR_TIMES ? "times are unknown" : "nothing ",
		     hook->need == FOR_TIMES ? "" : hook->purpose);
}

/* Why a hook cannot work here, or NULL. */
static const char *obstacle_to(const struct hook *hook, const struct kernel_types *types)
{
	if (hook->kind == TRACEPOINT ? kernel_tracepoint_arity(types, hook->target) < 0
				     : !kernel_has_function(types, hook->target))
		return "is not in this kernel";
	/* The hook would attach all the same, and never run. */
	if (hook->kind == FUNCTION && !host_has_ftrace())
		return "cannot be hooked while ftrace is off";
	return NULL;
}

static bool write_recipe(struct recipe *recipe, struct checkup *checkup)
{
	struct kernel_types types;
	bool usable = kernel_types_load(&types, recipe->isa, checkup), wants_times = recipe->timed;

	for (size_t i = 0; i < COUNT_OF(hooks); i++) {
		const struct hook *hook = &hooks[i];

		checkup_note(checkup, hook->name, CHECK_SKIP, NULL, "not tried; %s", hook->purpose);
		if (!usable || (hook->need == FOR_TIMES && !wants_times))
			continue;

		if (!strcmp(hook->program, "kvmlens_migrate") &&
		    !kernel_has_member(&types, "sched_entity", "sched_delayed")) {
			checkup_note(checkup, hook->name, CHECK_OK, NULL,
				     "not needed with this scheduler");
			continue;
		}

		const char *obstacle = obstacle_to(hook, &types);

		recipe->present[i] = !obstacle;
		if (!obstacle)
			continue;
		note_failure(checkup, hook, obstacle);
		recipe->timed &= hook->need != FOR_TIMES;
	}
	if (usable) {
		recipe->exit_passes_reason_first = kernel_tracepoint_arity(&types, "kvm_exit") == 3;
		recipe->can_cast = !recipe->exit_passes_reason_first &&
				   kernel_has_function(&types, "bpf_rdonly_cast");
		checkup_note(checkup, "in-line reads", CHECK_OK, NULL, "%s",
			     recipe->can_cast ? "the exit code is read in line"
					      : "not before Linux 6.2; a helper reads the exit "
						"code, at a little more cost");
	}
	kernel_types_free(&types);
	return !checkup_failed(checkup);
}

/* NULL if the recipe leaves it out. */
static struct bpf_program *program_of(struct kvmlens_bpf *bpf, const struct recipe *recipe,
				      size_t index)
{
	struct bpf_program *program =
		bpf_object__find_program_by_name(bpf->obj, hooks[index].program);

	if (!recipe->present[index] || (hooks[index].need == FOR_TIMES && !recipe->timed))
		return NULL;
	if (program != bpf->progs.kvmlens_exit)
		return program;
	if (recipe->timed)
		return recipe->can_cast ? program : bpf->progs.kvmlens_exit_no_cast;
	return recipe->can_cast ? bpf->progs.kvmlens_count : bpf->progs.kvmlens_count_no_cast;
}

static int load(struct programs *programs, const struct collector_options *options,
		const struct recipe *recipe)
{
	struct kvmlens_bpf *bpf = programs->bpf = kvmlens_bpf__open();
	struct bpf_program *program;
	uint32_t slots = slots_for(options->max_vcpus);

	if (!bpf)
		return -errno;
	bpf->rodata->isa = recipe->isa;
	bpf->rodata->timed = programs->timed = recipe->timed;
	bpf->rodata->exit_passes_reason_first = recipe->exit_passes_reason_first;
	bpf->rodata->pid_namespace = own_namespace("pid");
	bpf_map__set_max_entries(bpf->maps.chunks, slots / SLOTS_PER_CHUNK);
	bpf_map__set_max_entries(bpf->maps.free_slots, slots);
	bpf_map__set_max_entries(bpf->maps.vcpus, slots);
	bpf_map__set_max_entries(bpf->maps.threads, 2 * slots);
	bpf_map__set_max_entries(bpf->maps.processes, options->max_vms);
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, false);
	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		if ((program = program_of(bpf, recipe, i)))
			bpf_program__set_autoload(program, true);
	return kvmlens_bpf__load(bpf);
}

/* Returns whether every hook that the recipe depends on is attached. */
static bool attach(struct programs *programs, const struct recipe *recipe, struct checkup *checkup)
{
	bool complete = true;

	for (size_t i = 0; i < COUNT_OF(hooks); i++) {
		struct bpf_program *program = program_of(programs->bpf, recipe, i);
		struct bpf_link *link = program ? bpf_program__attach(program) : NULL;
		char problem[128];

		if (link) {
			checkup_note(checkup, hooks[i].name, CHECK_OK, NULL, "%s",
				     hooks[i].purpose);
			*vec_push(programs->links) = link;
		} else if (program) {
			snprintf(problem, sizeof(problem), "refused the hook (%s)",
				 strerror(errno));
			note_failure(checkup, &hooks[i], problem);
			complete &= hooks[i].need == OPTIONAL;
		}
		if (program == programs->bpf->progs.kvmlens_discover)
			programs->discover = link;
		if (program == programs->bpf->progs.kvmlens_sample)
			programs->sample = link;
	}
	return complete;
}

static void note_load_failure(struct checkup *checkup, int error, bool timed)
{
	const char *fix = "Run again with -v, and report the output as a bug.";

	if (error == EPERM)
		fix = "Allow the bpf system call: a seccomp filter or security module denies it.";
	if (error == ENOMEM)
		fix = "Free some memory, or lower --max-vcpus.";
	checkup_note(checkup, "programs", timed ? CHECK_WARN : CHECK_FAIL, fix,
		     "the kernel refused the %s (%s)%s", timed ? "timing programs" : "programs",
		     strerror(error), timed ? ": times are unknown" : "");
}

static int print_message(enum libbpf_print_level level, const char *format, va_list arguments)
{
	static uint64_t first;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)level;
	first = first ?: now;
	fprintf(stderr, "[%7.3f] ", (double)(now - first) / NS_PER_S);
	return vfprintf(stderr, format, arguments);
}

bool programs_start(struct programs *programs, const struct collector_options *options,
		    enum isa isa, struct checkup *checkup)
{
	struct recipe recipe = { .isa = isa, .timed = !options->counts_only };

	libbpf_set_print(options->verbose ? print_message : NULL);
	if (!write_recipe(&recipe, checkup))
		return false;
	checkup_note(checkup, "programs", CHECK_OK, NULL, "the verifier accepts them");
	for (;; recipe.timed = false) {
		int error = load(programs, options, &recipe);

		if (error)
			note_load_failure(checkup, -error, recipe.timed);
		else if (attach(programs, &recipe, checkup))
			return true;
		programs_stop(programs);
		if (!recipe.timed)
			return false;
	}
}

void programs_stop(struct programs *programs)
{
	vec_each(link, programs->links)
		bpf_link__destroy(*link);
	vec_free(programs->links);
	kvmlens_bpf__destroy(programs->bpf);
	*programs = (struct programs){ 0 };
}

uint64_t programs_misses(const struct programs *programs)
{
	struct bpf_program *program;
	uint64_t misses = 0;

	bpf_object__for_each_program(program, programs->bpf->obj) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}
