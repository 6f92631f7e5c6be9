/* A device that interrupts vCPU 0: after each kick if it has a doorbell, or else by itself. */
#include <err.h>
#include <sys/eventfd.h>

#include "exitgen.h"

void *be_device(void *argument)
{
	const struct vm *vm = argument;
	eventfd_t kicks;

	for (;;) {
		if (vm->plan->needs & NEEDS_IOEVENTFD && !vm->plan->vhost &&
		    eventfd_read(vm->doorbell, &kicks))
			err(1, "cannot read the doorbell");
		sleep_ns(vm->plan->halt_ns);
		machine_interrupt(vm);
	}
}
