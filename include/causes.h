/* What an exit was about: its cause, and the guest instruction behind it. */
#pragma once

#include "records.h"

/* What the operand of each kind is. */
enum cause_kind {
	CAUSE_NONE,      /* the reason says it all */
	CAUSE_OTHER,     /* causes that have no row of their own */
	CAUSE_UNKNOWN,   /* KVM never read the operand, or the guest hides it */
	CAUSE_PORT,      /* the port */
	CAUSE_MSR,       /* the MSR */
	CAUSE_MMIO,      /* the guest-physical address */
	CAUSE_RAM,       /* none: a second-level fault that was not MMIO */
	CAUSE_CPUID,     /* the leaf */
	CAUSE_CR,        /* the register << CR_NUMBER_SHIFT, and the bits that changed */
	CAUSE_HYPERCALL, /* KVM's number */
	CAUSE_HYPERV_CALL,
	CAUSE_XEN_CALL,
	CAUSE_EXCEPTION, /* the vector */
	CAUSE_APIC,      /* the register's offset in the local APIC's page */
	CAUSE_KINDS,
};

/* A cause's traits: its kind and these. They share a word with the reason's key. */
#define CAUSE_KIND_SHIFT 40
#define CAUSE_KIND_MASK (0xfULL << CAUSE_KIND_SHIFT)
#define CAUSE_READ (1ULL << 44)
#define CAUSE_WRITE (1ULL << 45)
#define CAUSE_FAILED (1ULL << 46)  /* the guest got a #GP */
#define CAUSE_IGNORED (1ULL << 47) /* by ignore_msrs */
#define CAUSE_TRAITS (~0ULL << CAUSE_KIND_SHIFT)

#define traits_of_kind(kind) ((__u64)(kind) << CAUSE_KIND_SHIFT)
#define kind_of_traits(traits) ((enum cause_kind)(((traits)&CAUSE_KIND_MASK) >> CAUSE_KIND_SHIFT))

#define CR_NUMBER_SHIFT 56
