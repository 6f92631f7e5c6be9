#include "selftest/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/facts.h"
#include "util/parse.h"

#define SLOW_DEVICE_NS (10 * NS_PER_MS)

static void *map(struct guest *guest, size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory != MAP_FAILED)
		return memory;
	guest->error = guest->error ?: errno;
	return NULL;
}

static void sleep_for(struct guest *guest, uint64_t ns)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC), end = start + ns;
	struct timespec until = { (time_t)(end / NS_PER_S), (long)(end % NS_PER_S) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
	guest->slept_ns += clock_ns(CLOCK_MONOTONIC) - start;
}

static void run_to_mailbox(struct guest *guest)
{
	const struct kvm_run *run = guest->run;

	while (!guest->error) {
		if (ioctl(guest->vcpu, KVM_RUN, 0)) {
			guest->error = errno == EINTR ? 0 : errno;
			if (guest->pause_ns)
				sleep_for(guest, guest->pause_ns);
			guest->pause_ns = 0;
			machine_end_halt(guest);
		} else if (run->exit_reason != KVM_EXIT_MMIO) {
			guest->error = run->exit_reason == KVM_EXIT_IO ? 0 : EPROTO;
		} else if (run->mmio.phys_addr == SLOW_DEVICE) {
			sleep_for(guest, SLOW_DEVICE_NS);
		} else if (run->mmio.phys_addr == MAILBOX) {
			return;
		}
	}
}

void guest_run(struct guest *guest, const char *routine, uint32_t count)
{
	uint32_t order = count << COUNT_SHIFT | (uint32_t)(routine - guest_code);

	if (!guest->error)
		memcpy(guest->run->mmio.data, &order, sizeof(order));
	run_to_mailbox(guest);
}

void guest_limit_polling(struct guest *guest, uint64_t ns)
{
	guest_call(guest, guest->vm, KVM_ENABLE_CAP,
		   &(struct kvm_enable_cap){ .cap = KVM_CAP_HALT_POLL, .args = { ns } });
}

void guest_create(struct guest *guest)
{
	*guest = (struct guest){ open("/dev/kvm", O_RDWR | O_CLOEXEC), -1, -1 };
	guest->error = guest->kvm < 0 ? errno : 0;
	guest->vm = guest_call(guest, guest->kvm, KVM_CREATE_VM, (void *)machine_type(guest));
	guest->ram = map(guest, RAM_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (guest->error)
		return;
	memcpy(guest->ram, guest_code, guest_end - guest_code);
	guest_call(guest, guest->vm, KVM_SET_USER_MEMORY_REGION,
		   &(struct kvm_userspace_memory_region){
			   .memory_size = RAM_SIZE, .userspace_addr = (uintptr_t)guest->ram });
	machine_create(guest);
	guest->run_size = guest_call(guest, guest->kvm, KVM_GET_VCPU_MMAP_SIZE, NULL);
	guest->run = map(guest, guest->run_size, MAP_SHARED, guest->vcpu);
	run_to_mailbox(guest);
}

void guest_destroy(struct guest *guest)
{
	if (guest->run)
		munmap(guest->run, guest->run_size);
	close(guest->vcpu);
	close(guest->vm);
	close(guest->kvm);
	if (guest->ram)
		munmap(guest->ram, RAM_SIZE);
}
