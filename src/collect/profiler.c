#include "collect/profiler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/facts.h"
#include "util/files.h"
#include "util/parse.h"

#define MEASURING_NS (20 * NS_PER_MS)

static bool attach_to_cpus(struct profiler *profiler, struct kvmlens_bpf *bpf,
			   struct perf_event_attr event)
{
	event.size = sizeof(event);
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &event, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV) /* the CPU is offline */
			continue;

		struct bpf_link *link =
			fd < 0 ? NULL : bpf_program__attach_perf_event(bpf->progs.kvmlens_tick, fd);
		int error = errno;

		if (!link) {
			if (fd >= 0)
				close(fd);
			profiler_stop(profiler);
			errno = error;
			return false;
		}
		*vec_push(profiler->links) = link;
	}
	return profiler->links.count;
}

/* Counts this thread's cycles for a moment. Returns those of a second, or 0 without a PMU. */
static uint64_t measure_cycles(void)
{
	struct perf_event_attr event = { PERF_TYPE_HARDWARE, sizeof(event),
					 PERF_COUNT_HW_CPU_CYCLES };
	int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), ns = 0, cycles = 0;

	if (fd < 0)
		return 0;
	while (ns < MEASURING_NS)
		ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	if (read(fd, &cycles, sizeof(cycles)) != sizeof(cycles))
		cycles = 0;
	close(fd);
	return cycles * NS_PER_S / ns;
}

/* Above this, the kernel drops samples without a word. */
static uint64_t highest_rate(void)
{
	char *text = read_file("/proc/sys/kernel/perf_event_max_sample_rate", 32, NULL);
	uint64_t limit = text ? strtoull(text, NULL, 10) / 2 : 0;

	free(text);
	return limit ?: UINT64_MAX;
}

/* A fixed period, since at a fixed frequency the kernel would make up for the guests' cycles. */
bool profiler_start(struct profiler *profiler, struct kvmlens_bpf *bpf, uint64_t wanted_rate,
		    struct stacks *stacks, struct checkup *checkup)
{
	uint64_t rate = MIN(wanted_rate, highest_rate()), cycles = measure_cycles();

	bpf->bss->sample_ns = stacks->sample_ns = NS_PER_S / rate;
	bpf->bss->samples_by_clock = stacks->misses_masked_code;
	stacks->event = "cycles";
	if (cycles && attach_to_cpus(profiler, bpf,
				     (struct perf_event_attr){ PERF_TYPE_HARDWARE,
							       .config = PERF_COUNT_HW_CPU_CYCLES,
							       .sample_period = cycles / rate,
							       .exclude_guest = true }))
		return true;
	stacks->event = "cpu-clock";
	bpf->bss->samples_by_clock = stacks->misses_masked_code = true;
	if (attach_to_cpus(profiler, bpf,
			   (struct perf_event_attr){ PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_CPU_CLOCK,
						     .sample_period = stacks->sample_ns }))
		return true;
	checkup_note(
		checkup, "samples", CHECK_FAIL,
		"Let it call perf_event_open, which a seccomp filter or a security module may forbid.",
		"no CPU can be sampled (%s)", strerror(errno));
	return false;
}

void profiler_stop(struct profiler *profiler)
{
	vec_each(link, profiler->links)
		bpf_link__destroy(*link);
	vec_free(profiler->links);
}
