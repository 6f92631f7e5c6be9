/* What a host runs and how it is set, as text: what a later comparison needs. */
#pragma once

#include "model/vec.h"

/*
 * The names are "microcode", "smt", "mitigation.NAME", "boot.OPTION", a module parameter such as
 * "kvm.halt_poll_ns", and "sysctl.NAME" or "mm.NAME". Both texts are printable ASCII.
 */
struct inventory_item {
	char name[80], value[256];
};

struct inventory {
	VEC(struct inventory_item) items; /* by name */
};
