#include "collect/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "collect/pool.h"
#include "collect/targets.h"
#include "host/facts.h"
#include "model/reasons.h"
#include "util/files.h"
#include "util/parse.h"

#define REPORT_A_BUG "Run again with -v, and report the output as a bug."

/* NULL if the plan leaves the hook out. */
static struct bpf_program *program_of(const struct programs *programs, size_t hook)
{
	const struct load_plan *plan = &programs->plan;
	unsigned needs = (plan->timed ? 0 : WITHOUT_TIMES) | (plan->can_cast ? 0 : WITHOUT_CAST) |
			 (load_plan_defers_exits(plan) ? WITH_PENDING_EXITS : 0) |
			 (load_plan_has_cause_tables(plan) ? WITH_CAUSE_TABLES : 0);

	return load_plan_uses(plan, hook) ? hook_program(&hooks[hook], programs->bpf, needs) : NULL;
}

static void configure_trace(struct kvmlens_bpf *bpf, const struct collector_options *options,
			    enum isa_id isa)
{
	const struct filter *filter = options->traced;

	bpf->rodata->tracing = true;
	bpf->rodata->traced_part = options->traces_part ? options->traced_part : PARTS;
	bpf->rodata->slower_than_ns = options->slower_than_ns;
	bpf->rodata->trace_gap_ns = NS_PER_S / options->trace_rate;
	bpf->rodata->trace_burst_ns = bpf->rodata->trace_gap_ns * options->trace_rate;
	memset((void *)bpf->rodata->untraced, true, sizeof(bpf->rodata->untraced));
	for (uint32_t code = 0; code < arch_code_limit(); code++)
		if (filter_takes_reason(filter, isa, code))
			bpf->rodata->untraced[code & 0xff] = false;
}

static void configure(struct kvmlens_bpf *bpf, const struct collector_options *options,
		      const struct load_plan *plan)
{
	uint32_t vcpus = whole_chunks_for(options->max_vcpus);

	for (size_t i = 0; i < sizeof(bpf->rodata->short_buckets); i++)
		bpf->rodata->short_buckets[i] = bucket_of(i << BUCKET_UNIT_SHIFT) * sizeof(__u32);
	bpf->rodata->isa = plan->isa;
	bpf->rodata->timed = plan->timed;
	bpf->rodata->pid_namespace = own_namespace("pid");
	bpf->rodata->may_ring = plan->may_ring;
	bpf->bss->skips_clock = !plan->timed;
	bpf->rodata->defers_exits = load_plan_defers_exits(plan);
	bpf->rodata->with_rips = plan->features & WITH_RIPS;
	bpf->rodata->with_culprits = plan->timed && plan->features & WITH_CULPRITS;
	bpf->rodata->samples_kvm = plan->features & SAMPLED_FEATURES;
	bpf->rodata->counts_places = plan->features & (WITH_THUNKS | WITH_HANDLERS);
	bpf->rodata->with_stacks = plan->features & WITH_STACKS;
	if (plan->features & WITH_TRACE)
		configure_trace(bpf, options, plan->isa);
	bpf_map__set_autocreate(bpf->maps.cause_tables, load_plan_defers_exits(plan));
	bpf_map__set_autocreate(bpf->maps.culprit_tables, bpf->rodata->with_culprits);
	bpf_map__set_autocreate(bpf->maps.run_logs, bpf->rodata->with_culprits);
	bpf_map__set_autocreate(bpf->maps.slow_exits, plan->features & WITH_TRACE);
	bpf_map__set_autocreate(bpf->maps.last_samples, plan->features & SAMPLED_FEATURES);
	bpf_map__set_autocreate(bpf->maps.places, bpf->rodata->counts_places);
	bpf_map__set_autocreate(bpf->maps.stacks, bpf->rodata->with_stacks);
	bpf_map__set_autocreate(bpf->maps.stack_keys, bpf->rodata->with_stacks);
	bpf_map__set_autocreate(bpf->maps.sleeps, bpf->rodata->with_stacks);
	/* A screen that may never show thunks should not pay much for them. */
	bpf_map__set_max_entries(bpf->maps.places,
				 options->features & WITH_CODE_ROWS ? 1 << 16 : 1 << 13);
	bpf_map__set_max_entries(bpf->maps.stacks, 1 << 15);
	bpf_map__set_max_entries(bpf->maps.sleeps, vcpus);
	/* For 80 or 320 vCPUs that end between two readings. */
	bpf_map__set_max_entries(bpf->maps.last_samples,
				 plan->features & WITH_KVM_STATS ? 1 << 20 : 1 << 18);
	bpf_map__set_max_entries(bpf->maps.first_stats,
				 MIN(pool_first_size(options->vcpus_found), vcpus));
	bpf_map__set_max_entries(bpf->maps.chunks, vcpus / VCPUS_PER_CHUNK);
	bpf_map__set_max_entries(bpf->maps.cause_tables, vcpus / VCPUS_PER_CHUNK);
	bpf_map__set_max_entries(bpf->maps.culprit_tables, vcpus / VCPUS_PER_CHUNK);
	bpf_map__set_max_entries(bpf->maps.run_logs, libbpf_num_possible_cpus());
	bpf_map__set_max_entries(bpf->maps.free_stats, vcpus);
	bpf_map__set_max_entries(bpf->maps.vcpus, vcpus);
	bpf_map__set_max_entries(bpf->maps.threads, 2 * vcpus);
	bpf_map__set_max_entries(bpf->maps.pit_threads, options->max_vms);
	bpf_map__set_max_entries(bpf->maps.processes, options->max_vms);
}

static void choose_hook(const struct programs *programs, size_t hook)
{
	struct bpf_program *program = program_of(programs, hook);

	if (!program)
		return;
	bpf_program__set_autoload(program, true);
	if (hooks[hook].kind == FUNCTION && programs->plan.arch.hooks_by_kprobe) {
		bpf_program__set_type(program, BPF_PROG_TYPE_KPROBE);
		bpf_program__set_expected_attach_type(program, 0);
	}
}

/* Opens the programs, and chooses those that the plan asks for. */
static int choose(struct programs *programs, const struct collector_options *options)
{
	struct kvmlens_bpf *bpf = programs->bpf = kvmlens_bpf__open();
	struct bpf_program *program;

	if (!bpf)
		return -errno;
	configure(bpf, options, &programs->plan);
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, false);
	for (size_t i = 0; i < HOOKS; i++)
		choose_hook(programs, i);
	bpf_program__set_autoload(bpf->progs.kvmlens_kvm_stats,
				  programs->plan.features & SAMPLED_FEATURES);
	bpf_program__set_autoload(bpf->progs.kvmlens_tick, programs->plan.features & WITH_STACKS);
	arch_configure(bpf, &programs->plan.arch, programs->plan.features);
	return 0;
}

/* Loads the chosen programs whose bits are set; they are numbered as in the skeleton. */
static int load(struct programs *programs, const struct collector_options *options,
		uint64_t allowed)
{
	kvmlens_bpf__destroy(programs->bpf);

	int error = choose(programs, options);

	for (int i = 0; !error && i < programs->bpf->skeleton->prog_cnt; i++)
		if (!(allowed >> i & 1))
			bpf_program__set_autoload(*programs->bpf->skeleton->progs[i].prog, false);
	return error ?: kvmlens_bpf__load(programs->bpf);
}

_Static_assert(sizeof(((struct kvmlens_bpf *)0)->progs) <= 64 * sizeof(void *), "a bit for each");

static bool is_optional(const struct programs *programs, const struct bpf_program *program)
{
	for (size_t i = 0; i < HOOKS; i++)
		if (program == program_of(programs, i))
			return hooks[i].need == OPTIONAL;
	return bpf_program__autoload(program);
}

/* libbpf loads all or nothing, so after a refusal this tries each optional program by itself. */
static int load_what_is_accepted(struct programs *programs, const struct collector_options *options)
{
	int error = load(programs, options, UINT64_MAX);
	uint64_t optional = 0, refused = 0;

	if (!error || !programs->bpf)
		return error;
	for (int i = 0; i < programs->bpf->skeleton->prog_cnt; i++)
		optional |= (uint64_t)is_optional(programs, *programs->bpf->skeleton->progs[i].prog)
			    << i;
	if (load(programs, options, ~optional))
		return error;
	for (uint64_t bit = 1; bit; bit <<= 1)
		if (optional & bit && load(programs, options, bit))
			refused |= bit;
	return load(programs, options, ~refused);
}

/* Returns false if the kernel refused the hook. */
static bool attach_hook(struct programs *programs, size_t hook, struct checkup *checkup)
{
	struct bpf_program *program = program_of(programs, hook);
	char problem[128];

	if (!program || programs->links[hook])
		return true;
	if (!bpf_program__autoload(program)) {
		note_hook_failure(checkup, &hooks[hook], "has a program that the verifier refuses",
				  REPORT_A_BUG);
		return false;
	}

	struct bpf_link *link = programs->links[hook] =
		bpf_program__type(program) == BPF_PROG_TYPE_KPROBE
			? bpf_program__attach_kprobe(program, false, hooks[hook].target)
			: bpf_program__attach(program);

	if (program == programs->bpf->progs.kvmlens_discover)
		programs->discover = link;
	if (program == programs->bpf->progs.kvmlens_sample)
		programs->sample = link;
	if (program == programs->bpf->progs.kvmlens_mm_drop)
		programs->bpf->bss->ends_in_exit_mm = link;
	if (link) {
		checkup_note(checkup, hooks[hook].name, CHECK_OK, NULL, "%s", hooks[hook].purpose);
		return true;
	}
	snprintf(problem, sizeof(problem), "refused the hook (%s)", strerror(errno));
	note_hook_failure(checkup, &hooks[hook], problem, NULL);
	return false;
}

/* Returns whether every hook that the plan depends on is attached. */
static bool attach(struct programs *programs, struct checkup *checkup)
{
	bool complete = true;

	for (size_t i = 0; i < HOOKS; i++)
		if (!hooks[i].feature && !attach_hook(programs, i, checkup))
			complete &= hooks[i].need == OPTIONAL;
	return complete;
}

unsigned programs_switch(struct programs *programs, unsigned features, struct checkup *checkup)
{
	unsigned refused = programs->plan.lacking & features;

	for (size_t i = 0; i < HOOKS; i++) {
		if (!(hooks[i].feature & features) && hooks[i].feature) {
			bpf_link__destroy(programs->links[i]);
			programs->links[i] = NULL;
		} else if (hooks[i].feature && !attach_hook(programs, i, checkup)) {
			refused |= hooks[i].feature;
		}
	}
	return refused;
}

static void note_load_failure(struct checkup *checkup, int error, bool timed)
{
	const char *fix = REPORT_A_BUG;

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

/* Gives up the later features first, and then the times. False if nothing is left to give up. */
static bool ask_for_less(struct load_plan *plan, const struct collector_options *options)
{
	if (plan->features && !options->features) {
		plan->features = 0;
		return true;
	}
	if (!plan->timed)
		return false;
	plan->timed = false;
	for (size_t i = 0; i < HOOKS; i++)
		plan->present[i] &= hooks[i].kind != FUNCTION;
	return true;
}

static bool start_what_works(struct programs *programs, struct load_plan plan,
			     const struct collector_options *options, struct checkup *checkup)
{
	checkup_note(checkup, "programs", CHECK_OK, NULL, "the verifier accepts them");
	do {
		programs->plan = plan;

		int error = load_what_is_accepted(programs, options);

		if (error && plan.features && !options->features)
			checkup_note(checkup, "causes", CHECK_WARN,
				     "'kvmlens doctor -v' says more.",
				     "the kernel refused the programs for causes and dispatch (%s)",
				     strerror(-error));
		else if (error)
			note_load_failure(checkup, -error, plan.timed);
		else if (attach(programs, checkup))
			return true;
		programs_stop(programs);
	} while (ask_for_less(&plan, options));
	return false;
}

bool programs_start(struct programs *programs, const struct collector_options *options,
		    struct host_facts *host, struct checkup *checkup)
{
	struct kernel_types types;
	struct load_plan plan;

	libbpf_set_print(options->verbose ? print_message : NULL);
	kernel_types_load(&types, host->isa, checkup);
	targets_begin(&types);

	bool has_started = load_plan_make(&plan, &types, options, host, checkup) &&
			   start_what_works(programs, plan, options, checkup);

	targets_end();
	kernel_types_free(&types);
	return has_started;
}

void programs_stop(struct programs *programs)
{
	for (size_t i = 0; i < HOOKS; i++)
		bpf_link__destroy(programs->links[i]);
	kvmlens_bpf__destroy(programs->bpf);
	*programs = (struct programs){ 0 };
}

static uint64_t misses_of(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	if (!program || !bpf_program__autoload(program) ||
	    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
		return 0;
	return info.recursion_misses;
}

uint64_t programs_misses(const struct programs *programs)
{
	struct bpf_program *program;
	uint64_t misses = 0;

	bpf_object__for_each_program(program, programs->bpf->obj)
		if (program != arch_thunk_program(programs->bpf, false) &&
		    program != arch_thunk_program(programs->bpf, true))
			misses += misses_of(program);
	return misses;
}

uint64_t programs_missed_thunks(const struct programs *programs)
{
	return misses_of(arch_thunk_program(programs->bpf, false));
}

uint64_t programs_missed_returns(const struct programs *programs)
{
	return misses_of(programs->bpf->progs.kvmlens_from_vmm);
}
