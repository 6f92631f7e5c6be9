#include "selftest/stages.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "host/facts.h"
#include "host/vcpu_stat.h"
#include "util/files.h"
#include "util/parse.h"
#include "util/units.h"

#define STAGE_NS (200 * NS_PER_MS)
#define SHORT_HALT_NS (2 * NS_PER_MS)
#define SHORT_HALTS 40
#define SPINS 1000000
/* A part may be off by a fifth and by this much, since the clocks that tell the truth differ too.
 */
#define SLACK_NS (3 * NS_PER_MS)
#define GUEST_PART PARTS

/* What the scheduler, the VMM and KVM have counted, with no help from a hook. */
struct clocks {
	uint64_t wall, cpu, waited, slept, polled;
};

struct stage {
	const char *name;
	int part;
	/* Returns NULL, or why this host cannot stage it. */
	const char *(*play)(struct guest *guest);
};

static struct clocks read_clocks(const struct guest *guest)
{
	size_t length;
	char *text = read_file("/proc/thread-self/schedstat", 128, &length);
	struct clocks now = { clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_THREAD_CPUTIME_ID),
			      text ? strtoull(text + strcspn(text, " "), NULL, 10) : 0,
			      guest->slept_ns,
			      vcpu_stat(guest->vcpu, "halt_poll_success_ns") +
				      vcpu_stat(guest->vcpu, "halt_poll_fail_ns") };

	free(text);
	return now;
}

static const char *repeat(struct guest *guest, const char *routine, uint32_t count)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + STAGE_NS;

	while (!guest->error && clock_ns(CLOCK_MONOTONIC) < end)
		guest_run(guest, routine, count);
	return NULL;
}

static const char *compute(struct guest *guest)
{
	return repeat(guest, guest_spin, SPINS);
}

static const char *exit_often(struct guest *guest)
{
	return repeat(guest, guest_plain, 1000);
}

static const char *wait_for_vmm(struct guest *guest)
{
	return repeat(guest, guest_slow_device, 1);
}

static void on_alarm(int signal)
{
	(void)signal;
}

/* The alarm repeats, so no halt can miss it. */
static void halt(struct guest *guest, uint64_t ns, uint32_t count)
{
	struct timeval period = { .tv_usec = (long)(ns / NS_PER_US) };
	sigset_t alarm, before;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	pthread_sigmask(SIG_UNBLOCK, &alarm, &before);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	guest_run(guest, guest_halt, count);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static const char *rest(struct guest *guest)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	guest_limit_polling(guest, 0);
	halt(guest, STAGE_NS, 1);
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns > STAGE_NS / 2
		       ? "this host lets a guest halt without an exit"
		       : NULL;
}

static const char *rest_briefly(struct guest *guest)
{
	uint64_t polled = read_clocks(guest).polled;

	guest_limit_polling(guest, 4 * SHORT_HALT_NS);
	halt(guest, SHORT_HALT_NS, SHORT_HALTS);
	guest_limit_polling(guest, 0);
	return read_clocks(guest).polled - polled < 2 * SLACK_NS
		       ? "KVM hardly polled, because the CPU is busy or halt_poll_ns_grow is 0"
		       : NULL;
}

static const char *pause_for_long(struct guest *guest)
{
	guest->pause_ns = PAUSE_NS + STAGE_NS / 2;
	halt(guest, STAGE_NS, 1);
	return NULL;
}

static void *hog(void *is_over)
{
	while (!*(atomic_bool *)is_over)
		continue;
	return NULL;
}

/* The scheduler has put this thread where there is room, so both stay there. */
static const char *share_cpu(struct guest *guest)
{
	atomic_bool is_over = false;
	cpu_set_t before, own;
	pthread_t thread;

	CPU_ZERO(&own);
	CPU_SET(sched_getcpu(), &own);
	if (sched_getscheduler(0) != SCHED_OTHER || sched_getaffinity(0, sizeof(before), &before) ||
	    sched_setaffinity(0, sizeof(own), &own))
		return "two threads cannot be made to share a CPU here";

	bool has_started = !pthread_create(&thread, NULL, hog, &is_over);

	compute(guest);
	is_over = true;
	if (has_started)
		pthread_join(thread, NULL);
	sched_setaffinity(0, sizeof(before), &before);
	return has_started ? NULL : "no second thread could be started";
}

/* Closing the descriptor ends the wait for the page. */
static void *hold_page(void *faults)
{
	poll(&(struct pollfd){ *(int *)faults, POLLIN }, 1, 5000);
	usleep(STAGE_NS / NS_PER_US);
	close(*(int *)faults);
	return NULL;
}

static const char *wait_for_page(struct guest *guest)
{
	int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
	struct uffdio_register late = { { (uintptr_t)guest->ram + LATE_PAGE, RAM_SIZE - LATE_PAGE },
					UFFDIO_REGISTER_MODE_MISSING };
	pthread_t thread;

	if (faults < 0 || ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) ||
	    ioctl(faults, UFFDIO_REGISTER, &late) ||
	    pthread_create(&thread, NULL, hold_page, &faults)) {
		close(faults);
		return "it takes userfaultfd, which this process may not use";
	}
	guest_run(guest, guest_late_page, 1);
	pthread_join(thread, NULL);
	return NULL;
}

static const struct stage stages[] = {
	{ "self-test time in guest", GUEST_PART, compute },
	{ "self-test time in kernel", PART_KERNEL, exit_often },
	{ "self-test time in vmm", PART_VMM, wait_for_vmm },
	{ "self-test time in blocked", PART_BLOCKED, wait_for_page },
	{ "self-test time in runqueue", PART_RUNQUEUE, share_cpu },
	{ "self-test time in idle", PART_IDLE, rest },
	{ "self-test time in poll", PART_POLL, rest_briefly },
	{ "self-test time in stopped", PART_STOPPED, pause_for_long },
};

static uint64_t less(uint64_t ns, uint64_t other_ns)
{
	return ns - MIN(ns, other_ns);
}

/* Where a host is itself a guest, or counts its interrupts apart, the two bounds differ. */
static void bound(int part, const struct clocks *spent, uint64_t *least, uint64_t *most)
{
	*most = spent->wall;
	if (part == GUEST_PART || part == PART_KERNEL) {
		*least = spent->cpu;
		*most = less(spent->wall, spent->waited);
	} else if (part == PART_RUNQUEUE) {
		*least = spent->waited;
		*most = less(spent->wall, spent->cpu);
	} else if (part == PART_POLL) {
		*least = less(spent->polled, spent->waited);
		*most = spent->polled;
	} else if (part == PART_VMM || part == PART_STOPPED) {
		*least = less(spent->slept, spent->waited);
	} else {
		*least = less(STAGE_NS, spent->cpu + spent->waited);
	}
}

static void check_stage(struct trial *trial, const struct stage *stage)
{
	trial_read(trial);

	struct clocks start = read_clocks(&trial->guest);
	const char *obstacle = stage->play(&trial->guest);
	struct clocks end = read_clocks(&trial->guest);
	const struct vm *vm = trial_read(trial);
	struct clocks spent = { trial->seen.duration_ns, end.cpu - start.cpu,
				end.waited - start.waited, end.slept - start.slept,
				end.polled - start.polled };
	uint64_t ns[PARTS + 1] = { 0 }, least, most;

	if (obstacle || !vm || !trial->seen.timed) {
		checkup_note(trial->checkup, stage->name, vm ? CHECK_SKIP : CHECK_FAIL, NULL, "%s",
			     !vm ? "the guest was not seen" : obstacle ?: "times are unknown on this host");
		return;
	}
	ns[GUEST_PART] = vm_guest_ns(vm);
	vec_each(row, vm->vcpus.items->rows)
		for (int part = 0; part < PARTS; part++)
			ns[part] += row->tally.ns[part];
	bound(stage->part, &spent, &least, &most);

	/* No clock outside tells a plain exit's handling from its way in and out of the guest. */
	uint64_t seen = ns[stage->part] + (stage->part == PART_KERNEL ? ns[GUEST_PART] : 0);
	bool holds = ns[stage->part] && seen + SLACK_NS >= least - least / 5 &&
		     seen <= most + most / 5 + SLACK_NS &&
		     less(sum_of_parts(ns, PARTS + 1), spent.wall) <= SLACK_NS &&
		     less(spent.wall, sum_of_parts(ns, PARTS + 1)) <= SLACK_NS;

	checkup_note(trial->checkup, stage->name, holds ? CHECK_OK : CHECK_FAIL,
		     holds ? NULL : REPORT_SELF_TEST, "%s%s, where %s to %s was staged%s",
		     say_duration(seen).text, stage->part == PART_KERNEL ? " with the guest's" : "",
		     say_duration(least).text, say_duration(MAX(least, most)).text,
		     holds ? "" : "; or the parts do not add up");
}

void check_parts(struct trial *trial)
{
	for (size_t i = 0; i < COUNT_OF(stages) && !trial->guest.error; i++)
		check_stage(trial, &stages[i]);
}
