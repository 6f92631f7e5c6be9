/* A tiny VM with one vCPU, which the calling thread runs. */
#pragma once

#include <errno.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "model/checkup.h"
#include "model/snapshot.h"
#include "selftest/layout.h"

#define PATH_TRIES 1000

struct guest {
	int kvm, vm, vcpu;
	struct kvm_run *run;
	size_t run_size;
	char *ram;
	int error;         /* of the first step that failed; no later one is tried */
	uint64_t pause_ns; /* how long to sleep after the next signal */
	uint64_t slept_ns; /* for that pause and for SLOW_DEVICE, in all */
};

/* The routines, in the code.S of each architecture. */
extern const char guest_code[], guest_end[], guest_plain[], guest_quick_device[],
	guest_slow_device[], guest_spin[], guest_halt[], guest_late_page[], guest_paths[];

void guest_create(struct guest *guest);
void guest_destroy(struct guest *guest);

/* Runs a routine that often, and returns when the guest asks for more. A signal ends a halt. */
void guest_run(struct guest *guest, const char *routine, uint32_t count);
/* Sets this VM's own limit, and so leaves the host's alone. */
void guest_limit_polling(struct guest *guest, uint64_t ns);

/* As ioctl(), but keeps the first error. */
static inline int guest_call(struct guest *guest, int fd, unsigned long request,
			     const void *argument)
{
	int result = guest->error ? -1 : ioctl(fd, request, argument);

	if (result < 0)
		guest->error = guest->error ?: errno;
	return result;
}

/* The rest is each architecture's own. */

/* Each run of the routine makes one exit. The list ends with one that has no routine. */
extern const struct known_exit {
	const char *routine, *name;
	const char *reason; /* as --reason takes it; NULL if the mailbox's exits have it too */
	enum cause_kind kind;
	uint64_t operand;
} known_exits[];

/* The argument of KVM_CREATE_VM. */
uintptr_t machine_type(struct guest *guest);
/* Makes the vCPU, ready to start at address 0. */
void machine_create(struct guest *guest);
void machine_end_halt(struct guest *guest);
/* The rate of the CPU's cycles as far as KVM tells it, or 0. */
uint64_t machine_khz(const struct guest *guest);

/* Notes which of the hardware's short cuts the guest took, from a snapshot of guest_paths alone. */
void machine_note_paths(const struct snapshot *snapshot, const struct vm *vm,
			struct checkup *checkup);
