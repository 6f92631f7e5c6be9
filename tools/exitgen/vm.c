/* Builds a VM: its memory, its doorbells and its vCPUs. */
#include <err.h>
#include <fcntl.h>
#include <linux/vhost.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exitgen.h"
#include "layout.h"

#define RAM_SIZE (GUEST_CONTROLS + 3L * GUEST_BANK)

_Static_assert(offsetof(struct controls, phases) == CONTROL_PHASES, "see layout.h");
_Static_assert(sizeof(struct phase) == PHASE_SIZE, "see layout.h");

int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *must_map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static char *map_file(const char *path, size_t size)
{
	int fd = checked(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), path);
	char *memory = must_map(size, MAP_SHARED, fd);

	checked(ftruncate(fd, (off_t)size), path);
	close(fd);
	return memory;
}

static char *map_ram(const struct vm *vm, bool is_fresh, size_t size, const char *file)
{
	char *ram = file ? map_file(file, size)
			 : must_map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

	madvise(ram, size, vm->plan->huge && is_fresh ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	if (vm->plan->read_first && is_fresh)
		checked(madvise(ram, size, MADV_POPULATE_READ), "madvise");
	return ram;
}

static void add_slot(struct vm *vm, uint32_t slot, uint64_t address, size_t size, const char *ram)
{
	struct kvm_userspace_memory_region region = { slot, 0, address, size, (uintptr_t)ram };

	must_ioctl(vm->fd, KVM_SET_USER_MEMORY_REGION, &region);
}

/* Nobody listens at these doorbells. */
static void add_virtio(struct vm *vm)
{
	int fd = checked(eventfd(0, EFD_CLOEXEC), "eventfd");
	struct kvm_ioeventfd port = { .addr = VIRTIO_PORTS + 0x10,
				      .len = 2,
				      .fd = fd,
				      .flags = KVM_IOEVENTFD_FLAG_DATAMATCH |
					       KVM_IOEVENTFD_FLAG_PIO };
	struct kvm_ioeventfd mmio = { .addr = GUEST_VIRTIO + 0x50,
				      .len = 4,
				      .fd = fd,
				      .flags = KVM_IOEVENTFD_FLAG_DATAMATCH };

	must_ioctl(vm->fd, KVM_IOEVENTFD, &port);
	must_ioctl(vm->fd, KVM_IOEVENTFD, &mmio);
	close(fd);
}

static void add_fast_mmio(struct vm *vm)
{
	struct kvm_ioeventfd doorbell = { .addr = GUEST_FAST_MMIO,
					  .fd = checked(eventfd(0, EFD_CLOEXEC), "eventfd") };

	must_ioctl(vm->fd, KVM_IOEVENTFD, &doorbell);
	vm->doorbell = doorbell.fd;
	if (vm->plan->vhost) {
		int vhost = checked(open("/dev/vhost-net", O_RDWR | O_CLOEXEC), "/dev/vhost-net");
		struct vhost_vring_file ring = { .fd = doorbell.fd };

		must_ioctl(vhost, VHOST_SET_OWNER, NULL);
		must_ioctl(vhost, VHOST_SET_VRING_KICK, &ring);
	}
}

static void write_controls(struct vcpu *vcpu)
{
	const struct plan *plan = vcpu->vm->plan;
	struct controls *controls = vcpu->controls;

	memcpy(controls->phases, plan->phases, sizeof(plan->phases));
	controls->id = vcpu->id;
	controls->halt_ticks = machine_clock_khz(vcpu) * plan->halt_ns / 1000000;
	controls->port = plan->port;
	controls->msr = plan->msr;
	controls->address = plan->address;
	if (plan->work_ns)
		controls->work_ticks = machine_clock_khz(vcpu) * plan->work_ns / 1000000;
	controls->phases[0].rounds_wanted +=
		plan->stagger * (vcpu->vm->index * plan->vcpus + vcpu->id);
	controls->fresh_mask = plan->ram_size - 1;
	controls->next_fresh = plan->ram_size / PAGE / plan->vcpus * vcpu->id * PAGE;
	if (plan->rate)
		controls->tsc_gap = machine_clock_khz(vcpu) * 1000ULL / plan->rate;
}

struct vcpu *vm_add_vcpu(struct vm *vm)
{
	int id = vm->vcpu_count++;
	struct vcpu *vcpu = &vm->vcpus[id];
	uint64_t controls = GUEST_CONTROLS + id * PAGE;

	*vcpu = (struct vcpu){ .vm = vm, .id = id, .controls = (void *)(vm->ram + controls) };
	vcpu->fd = must_ioctl(vm->fd, KVM_CREATE_VCPU, id);
	vcpu->run = must_map(vm->run_size, MAP_SHARED, vcpu->fd);
	machine_add_vcpu(vcpu, controls);
	if (!is_parked(vcpu))
		write_controls(vcpu);
	return vcpu;
}

void vm_create(struct vm *vm, const struct plan *plan, uint64_t index)
{
	int kvm = checked(open("/dev/kvm", O_RDWR | O_CLOEXEC), "/dev/kvm");

	*vm = (struct vm){ .plan = plan, .index = index };
	vm->vcpus = calloc(plan->vcpus + plan->parked, sizeof(*vm->vcpus));
	if (!vm->vcpus)
		err(1, "calloc");
	vm->run_size = must_ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0);
	vm->fd = must_ioctl(kvm, KVM_CREATE_VM, 0);
	if (plan->halt_poll_ns)
		must_ioctl(vm->fd, KVM_ENABLE_CAP,
			   (&(struct kvm_enable_cap){ .cap = KVM_CAP_HALT_POLL,
						      .args = { plan->halt_poll_ns } }));
	vm->ram = map_ram(vm, false, RAM_SIZE, NULL);
	vm->fresh = map_ram(vm, true, plan->ram_size, plan->file);
	add_slot(vm, 0, 0, plan->needs & NEEDS_VGA ? GUEST_VGA : RAM_SIZE, vm->ram);
	add_slot(vm, FRESH_SLOT, GUEST_FRESH, plan->ram_size, vm->fresh);
	if (plan->needs & NEEDS_VGA)
		add_slot(vm, FRESH_SLOT + 1, GUEST_CONTROLS, RAM_SIZE - GUEST_CONTROLS,
			 vm->ram + GUEST_CONTROLS);
	memcpy(vm->ram + GUEST_CODE, guest_code, symbol_named("end")->offset);
	machine_create(vm, kvm);
	if (plan->needs & NEEDS_IOEVENTFD)
		add_fast_mmio(vm);
	if (plan->needs & NEEDS_VIRTIO)
		add_virtio(vm);
	for (uint64_t left = plan->plug_ns ? 1 : plan->vcpus + plan->parked; left; left--)
		vm_add_vcpu(vm);
	machine_finish(vm);
	close(kvm);
}

void vm_destroy(struct vm *vm)
{
	for (int id = 0; id < vm->vcpu_count; id++) {
		munmap(vm->vcpus[id].run, vm->run_size);
		close(vm->vcpus[id].fd);
	}
	if (vm->plan->needs & NEEDS_IOEVENTFD)
		close(vm->doorbell);
	close(vm->fd);
	munmap(vm->ram, RAM_SIZE);
	munmap(vm->fresh, vm->plan->ram_size);
	free(vm->vcpus);
	free(vm->machine);
}
