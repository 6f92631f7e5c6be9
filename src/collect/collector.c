#include "collect/collector.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/code_reader.h"
#include "collect/culprit_reader.h"
#include "collect/features.h"
#include "collect/kvm_stats.h"
#include "collect/profiler.h"
#include "collect/stats_reader.h"
#include "collect/tracer.h"
#include "collect/vm_registry.h"
#include "host/facts.h"

#define MIN_CHORE_GAP_NS (50 * NS_PER_MS)
/* A reading this often keeps the 32-bit buckets from wrapping. */
#define MAX_READING_GAP_NS (30 * NS_PER_S)
/* Dead vCPUs and processes use up the limits until a reading; see is_crowded(). */
#define DEAD_SHARE 32
#define START_UP_NS (2 * NS_PER_S)
#define FOLLOW_FILES_NS (2 * NS_PER_S)
#define HURRIED_NICE (-10)
#define BTF_HEAP_BYTES (32 << 20)

struct collector {
	struct collector_options options;
	struct host_facts host;
	struct host_setup setup;
	struct idle_clock idle;
	uint64_t files_followed_at;
	struct programs programs;
	struct features features;
	struct tracer tracer;
	struct sampler sampler;
	struct profiler profiler;
	struct code_reader code;
	struct pool pool;
	struct vm_registry registry;
	struct ring_buffer *events;
	VEC(struct stats_reader) readers; /* by the id of the stats */
	uint64_t started, last_reading;
	uint64_t reported_lost[LOSSES];
	uint64_t last_free;    /* the reading that last freed a vCPU, until the heap is trimmed */
	bool ftrace_is_off;    /* at the last reading */
	struct snapshot first; /* the reading at the start, until the caller's first */
};

static int on_event(void *context, void *event, size_t size)
{
	struct collector *collector = context;

	if (size >= sizeof(struct process_event))
		registry_add_process(&collector->registry, event);
	return 0;
}

static void note_thread(struct collector *collector, const struct thread_sample *sample)
{
	registry_note_thread(&collector->registry, sample);
	if (sample->stats < collector->readers.count)
		collector->readers.items[sample->stats].sample = *sample;
}

/* Returns whether the iterator got to its end. */
static bool iterate(struct collector *collector, const struct bpf_link *iterator)
{
	int fd = iterator ? bpf_iter_create(bpf_link__fd(iterator)) : -1;
	struct thread_sample samples[512];
	ssize_t size;

	if (fd < 0)
		return false;
	/* EAGAIN: a million objects went by without output. */
	while ((size = read(fd, samples, sizeof(samples))) > 0 ||
	       (size && (errno == EAGAIN || errno == EINTR)))
		for (ssize_t i = 0; i < size / (ssize_t)sizeof(*samples); i++)
			note_thread(collector, &samples[i]);
	close(fd);
	return !size;
}

static void list_vcpus(struct collector *collector)
{
	while (collector->readers.count < collector->pool.size)
		vec_push(collector->readers);
	registry_begin(&collector->registry);
	for (uint32_t id = 0; id < collector->pool.size; id++) {
		const struct stats_head *live = &pool_stats(&collector->pool, id)->head;
		enum vcpu_state state = __atomic_load_n(&live->state, __ATOMIC_ACQUIRE);

		collector->readers.items[id].seen = state;
		if (state != STATE_FREE)
			registry_note_stats(&collector->registry, live, state == STATE_GONE);
	}
	/* The events come second, since a process is announced before its vCPU gets stats. */
	ring_buffer__consume(collector->events);
	registry_look_up(&collector->registry);
}

/*
 * If no hook sees its end, a vCPU without a thread outlives its process. And stats that the old
 * thread retires can get a new state from a hook that the new thread is running at that moment.
 */
static void retire_orphan(struct collector *collector, struct stats_head *head)
{
	int vcpus = bpf_map__fd(collector->programs.bpf->maps.vcpus);
	uint64_t address = __atomic_exchange_n(&head->vcpu, 0, __ATOMIC_SEQ_CST);

	head->timed_vcpu = 0;
	if (address)
		bpf_map_delete_elem(vcpus, &address);
	head->died = head->died ?: collector->last_reading;
	head->state = STATE_GONE;
}

static void read_stats(struct collector *collector, struct snapshot *snapshot)
{
	for (uint32_t id = 0; id < collector->readers.count; id++) {
		struct stats_reader *reader = &collector->readers.items[id];
		struct vcpu_stats *stats = pool_stats(&collector->pool, id);

		if (reader->seen == STATE_FREE)
			continue;

		struct process *process = registry_process(&collector->registry, &stats->head);
		const struct registered_vm *known = vec_find(process->vms, stats->head.kvm);
		struct vm *vm = vec_get(snapshot->vms, known->serial);
		struct vcpu *vcpu = vec_get(vm->vcpus, stats->head.vcpu_id);

		reader->doorbells = sampler_read(&collector->sampler, stats,
						 reader->seen == STATE_GONE, &collector->host, vm);

		uint64_t cpu_ns =
			stats_read(reader, stats, pool_table(&collector->pool, CAUSE_TABLES, id),
				   collector->last_reading, snapshot, vm);

		stats_read_config(reader, &stats->head.config,
				  load_plan_defers_exits(&collector->programs.plan), vm, vcpu);
		culprits_read(&reader->culprits, pool_table(&collector->pool, CULPRIT_TABLES, id),
			      &collector->registry, snapshot, vm, vcpu);
		code_reader_note(&collector->code, &stats->head, vm->serial);
		if (collector->features.now & WITH_TRACE)
			stats->head.muted =
				!filter_takes_vm(collector->options.traced, &known->identity) ||
				!filter_takes_vcpu(collector->options.traced, vcpu->id);
		vm->seen_until_ns = known->live_vcpus ? collector->last_reading : known->died;
		process->vcpu_cpu_ns += cpu_ns;
		vcpu->cpu_ns = add_known(vcpu->cpu_ns, process->cpu_known ? cpu_ns : UNKNOWN);
		if (reader->seen == STATE_GONE) {
			stats_reader_reset(reader);
			pool_recycle(&collector->pool, id);
			collector->last_free = collector->last_reading;
		} else if (process->ended || stats->head.died) {
			retire_orphan(collector, &stats->head);
		}
	}
}

/* Without fentry, a sleep looks like work in the kernel, and no hook can tell. */
static bool may_have_missed_hooks(struct collector *collector)
{
	bool was_off = collector->ftrace_is_off;

	collector->ftrace_is_off = collector->programs.plan.timed &&
				   !load_plan_hooks_functions(&collector->programs.plan);
	collector->programs.bpf->bss->ends_in_exit_mm &= !collector->ftrace_is_off;
	return was_off || collector->ftrace_is_off;
}

static void read_losses(struct collector *collector, struct snapshot *snapshot, uint64_t doubtful)
{
	int cpus = libbpf_num_possible_cpus(), zero = 0;
	struct loss_counts *counts = allocated(calloc(cpus, sizeof(*counts)));

	bpf_map_lookup_elem(bpf_map__fd(collector->programs.bpf->maps.losses), &zero, counts);
	for (int why = 0; why < LOSSES; why++) {
		uint64_t total = why == LOST_RECURSION ? programs_misses(&collector->programs) : 0;

		for (int cpu = 0; cpu < cpus; cpu++)
			total += counts[cpu].count[why];
		if (why == LOST_MISSED_HOOK)
			total -= MIN(total, programs_missed_returns(&collector->programs));

		uint64_t delta = advance_total(&collector->reported_lost[why], total);

		snapshot->lost[why] += why == LOST_MISSED_HOOK ? MAX(delta, doubtful) : delta;
	}
	free(counts);
}

/*
 * A process that started after this horizon has all its CPU time charged to the snapshot, so that a
 * VMM's start-up counts even if its first vCPU runs only in the next interval.
 */
static uint64_t cpu_horizon(const struct collector *collector, const struct snapshot *snapshot)
{
	uint64_t span_start = collector->last_reading - snapshot->duration_ns;

	return span_start > collector->started + START_UP_NS ? span_start - START_UP_NS
							     : collector->started;
}

/* Idle time is a share of all CPUs' time, which is unknown over a span in which they changed. */
static void count_cpus(struct collector *collector, struct snapshot *snapshot)
{
	uint32_t cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (cpus != collector->host.cpus) {
		snapshot->host_idle_ns = UNKNOWN;
		collector->idle.all_idle = 0;
	}
	collector->host.cpus = cpus;
}

static void read_setup(struct collector *collector, struct snapshot *snapshot)
{
	if (collector->options.reads_setup) {
		host_read_setup(collector->host.isa, &collector->setup);
		host_read_idle(&collector->idle, snapshot);
	} else {
		snapshot->host_idle_ns = UNKNOWN;
		memset(snapshot->taken_cpus, -1, sizeof(snapshot->taken_cpus));
	}
	snapshot->setup = collector->setup;
	if (collector->options.reads_setup &&
	    collector->last_reading - collector->files_followed_at >= FOLLOW_FILES_NS) {
		collector->files_followed_at = collector->last_reading;
		registry_follow_files(&collector->registry);
	}
}

/* Dead vCPUs' rows lie all over the heap, so trim it after a reading in which none died. */
static void return_memory(struct collector *collector)
{
	if (collector->last_free && collector->last_free != collector->last_reading) {
		malloc_trim(0);
		collector->last_free = 0;
	}
}

/* The kernel can find the TSC unstable at any time, and then changes to a slow clocksource. */
static void follow_clocksource(struct collector *collector)
{
	struct load_plan *plan = &collector->programs.plan;

	if (plan->timed && !collector->options.force_times)
		plan->has_slow_clock |= host_slow_clocksource() != NULL;
	if (!plan->has_slow_clock)
		return;
	collector->programs.bpf->bss->skips_clock = true;
	features_drop_culprits(&collector->features);
	for (uint32_t id = 0; id < collector->pool.size; id++)
		pool_stats(&collector->pool, id)->head.timed_vcpu = 0;
}

static unsigned gaps_now(const struct collector *collector)
{
	unsigned refused = collector->features.refused;

	return collector->programs.plan.has_slow_clock << GAP_SLOW_CLOCK |
	       !!(refused & WITH_MSR_RESULTS) << GAP_MSR_RESULTS |
	       !!(refused & WITH_CULPRITS) << GAP_SWITCHES |
	       !!(refused & WITH_FAULT_KINDS) << GAP_FAULT_KINDS |
	       !!(refused & WITH_HALT_ENDS) << GAP_HALT_ENDS |
	       !!(refused & WITH_STACKS) << GAP_SLEEPS;
}

static void read_into(struct collector *collector, struct snapshot *snapshot)
{
	uint64_t start = collector->last_reading - snapshot->duration_ns;

	count_cpus(collector, snapshot);
	snapshot->host = collector->host;
	follow_clocksource(collector);
	snapshot->timed =
		collector->programs.plan.timed && !collector->programs.plan.has_slow_clock;
	snapshot->gaps |= gaps_now(collector);
	snapshot->has_hangs = true;
	snapshot->features = features_take_steady(&collector->features) &
			     (snapshot->duration_ns ? snapshot->features : ~0U);
	snapshot->dispatch = &collector->features.probes.facts;
	collector->programs.bpf->bss->wants_reading = false;
	sampler_begin(&collector->sampler, &collector->registry, collector->features.now);
	list_vcpus(collector);
	if (!iterate(collector, collector->programs.sample))
		registry_note_no_threads(&collector->registry);
	collector->last_reading = clock_ns(CLOCK_MONOTONIC);
	snapshot->duration_ns = collector->last_reading - start;
	snapshot->start_ns = clock_ns(CLOCK_REALTIME) - snapshot->duration_ns;
	tracer_read(&collector->tracer, &collector->registry, snapshot, snapshot->start_ns - start);
	registry_list_vms(&collector->registry, snapshot);

	bool in_doubt = may_have_missed_hooks(collector);
	uint64_t exits_before = in_doubt ? snapshot_exits(snapshot) : 0;

	code_reader_begin(&collector->code);
	read_stats(collector, snapshot);
	code_reader_finish(&collector->code, snapshot);
	read_losses(collector, snapshot, in_doubt ? snapshot_exits(snapshot) - exits_before : 0);
	read_setup(collector, snapshot);
	registry_finish(&collector->registry, snapshot, cpu_horizon(collector, snapshot));
	return_memory(collector);
}

void collector_read(struct collector *collector, struct snapshot *snapshot)
{
	if (collector->first.duration_ns) {
		snapshot_add(snapshot, &collector->first);
		snapshot_clear(&collector->first);
	}
	read_into(collector, snapshot);
}

static bool is_crowded(const struct collector *collector)
{
	return pool_count(&collector->pool, STATE_GONE) >
	       MIN(collector->options.max_vms, collector->options.max_vcpus) / DEAD_SHARE;
}

/*
 * Advice needs to know a new VM's start-up CPU. A VM's doorbells can be read only while it lives,
 * and without the ring buffer so can its name.
 */
static bool has_unread_vcpu(const struct collector *collector)
{
	bool is_wanted = collector->options.reads_setup || collector->features.now & WITH_CAUSES ||
			 !collector->programs.plan.may_ring;

	for (uint32_t id = 0; is_wanted && id < collector->pool.size; id++)
		if ((id >= collector->readers.count ||
		     collector->readers.items[id].seen == STATE_FREE) &&
		    pool_stats(&collector->pool, id)->head.state != STATE_FREE)
			return true;
	return false;
}

uint64_t collector_tend(struct collector *collector, struct snapshot *snapshot)
{
	uint64_t next_look = features_tend(&collector->features);

	/* Without the ring buffer, no hook can ask for the chores. */
	if (!collector->programs.plan.may_ring)
		next_look = clock_ns(CLOCK_MONOTONIC) + MIN_CHORE_GAP_NS;
	ring_buffer__consume(collector->events);
	pool_reserve(&collector->pool, 0);

	bool pressed =
		is_crowded(collector) || has_unread_vcpu(collector) ||
		collector->programs.bpf->bss->wants_reading ||
		registry_needs_baseline(&collector->registry, cpu_horizon(collector, snapshot));
	uint64_t due = collector->last_reading + (pressed ? MIN_CHORE_GAP_NS : MAX_READING_GAP_NS);

	if (clock_ns(CLOCK_MONOTONIC) < due)
		return MIN(due, next_look);
	collector_read(collector, snapshot);
	return MIN(collector->last_reading + MAX_READING_GAP_NS, next_look);
}

int collector_fd(const struct collector *collector)
{
	return ring_buffer__epoll_fd(collector->events);
}

unsigned collector_possible_features(const struct collector *collector)
{
	return collector->programs.plan.features;
}

void collector_switch(struct collector *collector, unsigned features, struct checkup *checkup)
{
	features_switch(&collector->features, features, checkup);
}

bool collector_decode_again(struct collector *collector)
{
	return probes_decode_again(&collector->features.probes, &collector->programs);
}

size_t collector_sites_to_go(const struct collector *collector)
{
	return collector->features.probes.sites_to_go;
}

static bool start_profiler(struct collector *collector, struct checkup *checkup)
{
	collector->code.stacks.misses_masked_code = !collector->programs.plan.arch.samples_by_nmi;
	if (probes_load_symbols(&collector->features.probes))
		return profiler_start(&collector->profiler, collector->programs.bpf,
				      collector->options.sample_rate, &collector->code.stacks,
				      checkup);
	checkup_note(checkup, "symbols", CHECK_FAIL,
		     "Give it CAP_SYSLOG, and set the sysctl kernel.kptr_restrict below 2.",
		     "/proc/kallsyms gives no addresses, so no stack can be named");
	return false;
}

static bool begin_watching(struct collector *collector, struct checkup *checkup)
{
	struct kvmlens_bpf *bpf = collector->programs.bpf;

	collector->registry.processes_fd = bpf_map__fd(bpf->maps.processes);
	collector->events =
		ring_buffer__new(bpf_map__fd(bpf->maps.events), on_event, collector, NULL);
	if (!collector->events || !pool_init(&collector->pool, bpf, collector->options.max_vcpus) ||
	    !sampler_start(&collector->sampler, &collector->programs, &collector->pool) ||
	    (collector->options.features & WITH_TRACE && !tracer_start(&collector->tracer, bpf)))
		return false;

	pool_reserve(&collector->pool, bpf->bss->vcpus_found);
	if (!collector->pool.size)
		return false;
	collector->features =
		(struct features){ .programs = &collector->programs, .pool = &collector->pool };
	features_switch(&collector->features, collector->options.features, checkup);
	features_await_thunks(&collector->features);
	collector->code = (struct code_reader){ &collector->programs, &collector->features.probes };
	if (collector->options.features & WITH_STACKS && !start_profiler(collector, checkup))
		return false;
	code_reader_begin(&collector->code);
	code_reader_finish(&collector->code, &(struct snapshot){ 0 });
	/* No vCPU is watched yet, so the features have missed nothing. */
	features_take_steady(&collector->features);
	collector->started = collector->last_reading = clock_ns(CLOCK_MONOTONIC);
	bpf->bss->watching = true;
	if (bpf->bss->vcpus_found)
		iterate(collector, collector->programs.discover);
	read_into(collector, &collector->first);
	return true;
}

/*
 * A first pass counts the vCPUs, so that none goes without stats for a moment. If the first array
 * cannot hold them, the programs are loaded again with one that can, as it is cheaper to reach.
 */
static bool load_programs(struct collector *collector, struct checkup *checkup)
{
	struct collector_options *options = &collector->options;

	while (programs_start(&collector->programs, options, &collector->host, checkup)) {
		const struct kvmlens_bpf *bpf = collector->programs.bpf;

		iterate(collector, collector->programs.discover);
		if (options->vcpus_found || MIN(bpf->bss->vcpus_found, options->max_vcpus) <=
						    bpf_map__max_entries(bpf->maps.first_stats))
			return true;
		options->vcpus_found = bpf->bss->vcpus_found;
		programs_stop(&collector->programs);
	}
	return false;
}

static struct collector *start(const struct collector_options *options, struct checkup *checkup)
{
	struct collector *collector = allocated(calloc(1, sizeof(*collector)));

	collector->options = *options;
	host_read_facts(&collector->host);
	if (options->reads_setup)
		host_read_cpu_setup(&collector->setup);
	host_check(&collector->host, checkup);
	/* The kernel's BTF takes megabytes and is copied often, so reuse its pages for now. */
	mallopt(M_MMAP_THRESHOLD, BTF_HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD, BTF_HEAP_BYTES);
	if (load_programs(collector, checkup)) {
		collector->setup.has_preemption_timer &=
			collector->programs.plan.arch.deadline_needs_timer;
		if (options->needs_times && !collector->programs.plan.timed) {
			checkup_note(checkup, "times", CHECK_FAIL, "'kvmlens doctor' says why.",
				     "times are unknown, and this command needs them");
		} else if (begin_watching(collector, checkup)) {
			malloc_trim(0);
			return collector;
		} else if (!checkup_failed(checkup)) {
			checkup_note(checkup, "memory", CHECK_FAIL, "Free some memory.",
				     "cannot make the maps: %s", strerror(errno));
		}
	}
	collector_stop(collector);
	return NULL;
}

/* Guests pay for each probe once it is set, so setting the rest should not wait for them. */
struct collector *collector_start(const struct collector_options *options, struct checkup *checkup)
{
	int usual = getpriority(PRIO_PROCESS, 0);
	bool hurries = options->features & WITH_THUNKS && !usual &&
		       !setpriority(PRIO_PROCESS, 0, HURRIED_NICE);
	struct collector *collector = start(options, checkup);

	if (hurries)
		setpriority(PRIO_PROCESS, 0, usual);
	return collector;
}

void collector_stop(struct collector *collector)
{
	ring_buffer__free(collector->events);
	tracer_stop(&collector->tracer);
	sampler_stop(&collector->sampler);
	profiler_stop(&collector->profiler);
	code_reader_free(&collector->code);
	probes_free(&collector->features.probes);
	programs_stop(&collector->programs);
	pool_free(&collector->pool);
	registry_free(&collector->registry);
	vec_each(reader, collector->readers)
		stats_reader_reset(reader);
	vec_free(collector->readers);
	snapshot_clear(&collector->first);
	free(collector);
}
