/* The VMM's threads, and the trouble that they stage. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exitgen.h"
#include "layout.h"
#include "util/parse.h"

#define KICK SIGUSR1
#define WAKE_MAIN SIGUSR2
#define PAUSE_AFTER_NS (100 * NS_PER_MS)
#define THROTTLE_RUN_NS (10 * NS_PER_MS)

static atomic_bool stopping, pause_asked;
static atomic_ulong running;

static uint64_t now_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

/* A kick cuts it short. */
void sleep_ns(uint64_t ns)
{
	struct timespec time = timespec_of(ns);

	nanosleep(&time, NULL);
}

static void staged_sleep(struct vcpu *vcpu, uint64_t ns)
{
	if (!ns || stopping)
		return;

	uint64_t start = now_ns(CLOCK_MONOTONIC);

	sleep_ns(ns);
	vcpu->slept_ns += now_ns(CLOCK_MONOTONIC) - start;
}

static void staged_work(struct vcpu *vcpu, uint64_t ns)
{
	if (!ns)
		return;

	uint64_t start = now_ns(CLOCK_THREAD_CPUTIME_ID), spent;

	while ((spent = now_ns(CLOCK_THREAD_CPUTIME_ID) - start) < ns)
		continue;
	vcpu->worked_ns += spent;
}

/* Returns whether the guest has more to do. */
static bool serve_exit(struct vcpu *vcpu)
{
	const struct plan *plan = vcpu->vm->plan;

	if (vcpu->run->exit_reason == KVM_EXIT_MMIO && vcpu->run->mmio.phys_addr == GUEST_QUIT)
		return false;
	staged_work(vcpu, plan->vmm_work_ns);
	switch (vcpu->run->exit_reason) {
	case KVM_EXIT_IO:
	case KVM_EXIT_MMIO:
		while (plan->hang && !stopping)
			staged_sleep(vcpu, NS_PER_S);
		staged_sleep(vcpu, ++vcpu->served == 10 && !vcpu->id
					   ? plan->once_ns ?: plan->vmm_delay_ns
					   : plan->vmm_delay_ns);
		return true;
	case KVM_EXIT_HLT:
		staged_sleep(vcpu, plan->halt_ns);
		return true;
	case KVM_EXIT_SHUTDOWN:
		return false;
	default:
		errx(1, "the guest left with KVM exit reason %u", vcpu->run->exit_reason);
	}
}

static pthread_t start_thread(void *(*body)(void *), const void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, body, (void *)argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static void run_once(struct vcpu *vcpu)
{
	/* As in QEMU: a vCPU pauses only after KVM_RUN was interrupted. */
	vcpu->run->immediate_exit = stopping || (vcpu->pause_ns && pause_asked);
	if (!ioctl(vcpu->fd, KVM_RUN, 0)) {
		vcpu->done = !serve_exit(vcpu);
	} else if (errno != EINTR && errno != EAGAIN) {
		err(1, "KVM_RUN");
	} else if (stopping) {
		vcpu->done = true;
	} else if (pause_asked) {
		staged_sleep(vcpu, vcpu->pause_ns);
		vcpu->pause_ns = 0;
	} else {
		staged_sleep(vcpu, vcpu->vm->plan->throttle_ns);
	}
}

static void *stand_in(void *argument)
{
	struct vcpu *vcpu = argument;

	run_once(vcpu);
	vcpu->cpu_ns += now_ns(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

static void *run_vcpu(void *argument)
{
	struct vcpu *vcpu = argument;
	const struct plan *plan = vcpu->vm->plan;
	uint64_t wall = now_ns(CLOCK_MONOTONIC), cpu = now_ns(CLOCK_THREAD_CPUTIME_ID);

	vcpu->tid = gettid();
	vcpu->pause_ns = plan->pause_ns;
	while (!vcpu->done && !(plan->one_thread && vcpu->id)) {
		run_once(vcpu);
		for (int id = 1; plan->one_thread && id < vcpu->vm->vcpu_count; id++)
			run_once(&vcpu->vm->vcpus[id]);
		if (plan->hand_over && !vcpu->done)
			pthread_join(start_thread(stand_in, vcpu), NULL);
	}
	vcpu->wall_ns = now_ns(CLOCK_MONOTONIC) - wall;
	vcpu->cpu_ns += now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	if ((uint64_t)vcpu->id < plan->vcpus && !--running)
		kill(getpid(), WAKE_MAIN);
	return NULL;
}

static void *deliver_pages_slowly(void *argument)
{
	static const char page[PAGE] __attribute__((aligned(PAGE)));
	const struct vm *vm = argument;
	uint64_t delay_ns = vm->plan->fault_delay_ns;
	int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { { (uintptr_t)vm->fresh, vm->plan->ram_size },
					 UFFDIO_REGISTER_MODE_MISSING,
					 0 };
	struct uffd_msg fault;

	if (faults < 0 || ioctl(faults, UFFDIO_API, &api) || ioctl(faults, UFFDIO_REGISTER, &range))
		err(1, "userfaultfd");
	kill(getpid(), WAKE_MAIN);
	while (read(faults, &fault, sizeof(fault)) == sizeof(fault)) {
		struct uffdio_copy copy = { fault.arg.pagefault.address & -PAGE, (uintptr_t)page,
					    PAGE, 0, 0 };

		sleep_ns(delay_ns);
		ioctl(faults, UFFDIO_COPY, &copy);
	}
	return NULL;
}

static void *burn(void *ns)
{
	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < *(const uint64_t *)ns)
		continue;
	return NULL;
}

#define each_vcpu(vcpu, vms, count)                                                                \
	for (struct vm *vm = (vms); vm < (vms) + (count); vm++)                                    \
		for (struct vcpu * (vcpu) = vm->vcpus; (vcpu) < vm->vcpus + vm->vcpu_count;        \
		     (vcpu)++)

static void hop(struct vcpu *vcpu, uint64_t turn)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((turn + vcpu->id) % sysconf(_SC_NPROCESSORS_ONLN), &one);
	pthread_setaffinity_np(vcpu->thread, sizeof(one), &one);
}

/* Returns when the guests are done, the time is up or a signal asks to stop. */
static void supervise(struct vm *vms, uint64_t count, const sigset_t *ends)
{
	const struct plan *plan = vms->plan;
	uint64_t start = now_ns(CLOCK_MONOTONIC), end = plan->duration_ns ?: INT64_MAX;

	for (uint64_t turn = 0, age = 0; age < end; turn++, age = now_ns(CLOCK_MONOTONIC) - start) {
		uint64_t wait = end - age;

		if (plan->pause_ns && !pause_asked && age >= PAUSE_AFTER_NS) {
			pause_asked = true;
			each_vcpu(vcpu, vms, count)
				pthread_kill(vcpu->thread, KICK);
		}
		/* As QEMU's auto-converge does. */
		if (plan->throttle_ns) {
			each_vcpu(vcpu, vms, count)
				pthread_kill(vcpu->thread, KICK);
			wait = plan->throttle_ns + THROTTLE_RUN_NS;
		}
		if (plan->hop)
			each_vcpu(vcpu, vms, count)
				hop(vcpu, turn);
		if ((plan->hop || (plan->pause_ns && !pause_asked)) && wait > 20 * NS_PER_MS)
			wait = 20 * NS_PER_MS;

		struct timespec timeout = timespec_of(wait);

		if (sigtimedwait(ends, NULL, &timeout) > 0)
			return;
	}
}

static void plug_vcpus(struct vm *vm)
{
	while ((uint64_t)vm->vcpu_count < vm->plan->vcpus + vm->plan->parked) {
		sleep_ns(vm->plan->plug_ns);

		struct vcpu *vcpu = vm_add_vcpu(vm);

		vcpu->thread = start_thread(run_vcpu, vcpu);
	}
}

static void join(struct vcpu *vcpu)
{
	struct timespec soon;

	do {
		vcpu->run->immediate_exit = 1;
		pthread_kill(vcpu->thread, KICK);
		soon = timespec_of(now_ns(CLOCK_REALTIME) + 10 * NS_PER_MS);
	} while (pthread_timedjoin_np(vcpu->thread, NULL, &soon));
}

static void cancel(pthread_t thread)
{
	if (thread && !pthread_cancel(thread))
		pthread_join(thread, NULL);
}

static void on_kick(int signal)
{
	(void)signal;
}

void run_vms(struct vm *vms, uint64_t count)
{
	const struct plan *plan = vms->plan;
	sigset_t ends;

	sigemptyset(&ends);
	sigaddset(&ends, SIGINT);
	sigaddset(&ends, SIGTERM);
	sigaddset(&ends, WAKE_MAIN);
	pthread_sigmask(SIG_BLOCK, &ends, NULL);
	sigaction(KICK, &(struct sigaction){ .sa_handler = on_kick }, NULL);
	prctl(PR_SET_TIMERSLACK, 1);

	for (uint64_t i = 0; plan->fault_delay_ns && i < count; i++) {
		pthread_detach(start_thread(deliver_pages_slowly, &vms[i]));
		sigwaitinfo(&ends, NULL);
	}
	running = count * plan->vcpus;
	each_vcpu(vcpu, vms, count)
		vcpu->thread = start_thread(run_vcpu, vcpu);
	for (uint64_t i = 0; i < count; i++)
		plug_vcpus(&vms[i]);

	pthread_t burner = start_thread(burn, &plan->burn_ns);

	for (struct vm *vm = vms; vm < vms + count; vm++) {
		vm->disturber = plan->disturb ? start_thread(disturb_pages, vm) : 0;
		vm->device = plan->needs & NEEDS_DEVICE ? start_thread(be_device, vm) : 0;
	}
	supervise(vms, count, &ends);
	for (struct vm *vm = vms; vm < vms + count; vm++) {
		cancel(vm->disturber);
		cancel(vm->device);
	}
	stopping = true;
	each_vcpu(vcpu, vms, count)
		join(vcpu);
	pthread_join(burner, NULL);
	sigdelset(&ends, WAKE_MAIN);
	pthread_sigmask(SIG_UNBLOCK, &ends, NULL);
}
