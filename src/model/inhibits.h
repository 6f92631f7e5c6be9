/* Why KVM does not let the CPU deliver a VM's interrupts by itself (APICv, or AMD's AVIC). */
#pragma once

#include "model/snapshot.h"

struct inhibit {
	char name[WORD_SIZE]; /* the kernel's, or "bit7" */
	const char *meaning;
};

struct inhibit inhibit_of(const struct host_facts *host, unsigned bit);

static inline const char *apicv_name(enum isa isa)
{
	return isa == ISA_VMX ? "APICv" : "AVIC";
}
