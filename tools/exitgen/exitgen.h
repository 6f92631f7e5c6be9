/* A tiny VMM whose guest makes an exact number of exits: the ground truth for the tests. */
#pragma once

#include <linux/kvm.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "layout.h"

#define PHASES 2
#define PAGE 4096UL
#define FRESH_SLOT 1

struct vm;

/* A routine of the guest. Both offsets are into its code; the site is 0 if it makes no exit. */
struct symbol {
	uint32_t offset, site;
	char name[SYMBOL_SIZE - 8];
};

/* The routines are guest addresses, and end with a 0. */
struct phase {
	uint64_t rounds_wanted, rounds_done, routines[MAX_KINDS + 1];
};

enum need {
	NEEDS_IRQCHIP = 1,
	NEEDS_TIMER = 2,
	NEEDS_IOEVENTFD = 4,
	NEEDS_NESTING = 8,
	HALTS_IN_VMM = 16,
	NEEDS_DEVICE = 32,
	WAKES_BY_IPI = 64, /* only vCPU 0 has the timer */
	NEEDS_VIRTIO = 128,
	NEEDS_PAGE_NOTICE = 256,
	NEEDS_VGA = 512,
};

#define NEEDS_INTERRUPTS (NEEDS_TIMER | NEEDS_DEVICE)

/* Each has the routine of its name in guest.S. The list ends with one that has no name. */
extern const struct kind {
	const char *name, *meaning;
	unsigned needs;
} kinds[];

struct plan {
	struct phase phases[PHASES];
	unsigned needs;
	uint64_t stagger, rate, duration_ns, port, msr, address, work_ns, halt_poll_ns;
	uint64_t vms, vcpus, parked, first_vm;
	uint64_t vmm_delay_ns, fault_delay_ns, halt_ns, pause_ns, linger_ns, burn_ns, plug_ns;
	uint64_t vmm_work_ns, throttle_ns, once_ns, ram_size, every_ns;
	void (*disturb)(const struct vm *vm);
	const char *name, *file;
	bool forever, hang, hop, hand_over, one_thread, huge, read_first, vhost, one_process, child,
		quiet;
};

struct controls {
	uint64_t tsc_gap, next_fresh, port, msr, vmcs, vmxon, address, work_ticks, fresh_mask;
	uint64_t halt_ticks, id;
	struct phase phases[PHASES + 1];
};

struct vcpu {
	struct vm *vm;
	int id, fd, tid;
	struct kvm_run *run;
	struct controls *controls;
	pthread_t thread;
	uint64_t wall_ns, cpu_ns, slept_ns, worked_ns, pause_ns, served;
	bool done;
};

struct vm {
	const struct plan *plan;
	uint64_t index;
	int fd, run_size, doorbell;
	char *ram, *fresh;
	int vcpu_count; /* so far */
	void *machine;  /* what the architecture keeps; freed with the VM */
	struct vcpu *vcpus;
	pthread_t disturber, device; /* each may be 0 */
};

extern const char guest_code[];

/* In the name, - stands for _. The routine must exist. */
const struct symbol *symbol_named(const char *name);
uint64_t address_of(const char *name);
void print_map(void);
void print_site(const char *kind);

void plan_parse(struct plan *plan, int argc, char **argv);

void vm_create(struct vm *vm, const struct plan *plan, uint64_t index);
struct vcpu *vm_add_vcpu(struct vm *vm);
void vm_destroy(struct vm *vm);

/* What each architecture does in its own way, in the order of the calls. */
void machine_create(struct vm *vm, int kvm);
void machine_add_vcpu(struct vcpu *vcpu, uint64_t controls);
void machine_finish(struct vm *vm);
/* Of vCPU 0, as a device would. */
void machine_interrupt(const struct vm *vm);
uint64_t machine_clock_khz(const struct vcpu *vcpu);

static inline bool is_parked(const struct vcpu *vcpu)
{
	return (uint64_t)vcpu->id >= vcpu->vm->plan->vcpus;
}

/* Ends the program if the result is negative. */
int checked(int result, const char *what);
#define must_ioctl(fd, request, argument) checked(ioctl(fd, request, argument), #request)

/* Lets the vCPU run an L2 guest, for which it adds to the registers that it will start with. */
void prepare_nesting(struct vcpu *vcpu, struct kvm_sregs *sregs);

/* What a host does to the RAM of `fault`, so that its pages fault again. */
void log_dirty_pages(const struct vm *vm);
void discard_pages(const struct vm *vm);
void share_with_child(const struct vm *vm);

/* Threads, which take a VM and run until they are cancelled. */
void *disturb_pages(void *argument);
void *be_device(void *argument);

/* Runs the VMs until their guests are done. */
void run_vms(struct vm *vms, uint64_t count);

void sleep_ns(uint64_t ns);
