/* What an exit was about: its cause, and the guest instruction behind it. */
#pragma once

#include "records.h"

/*
 * Each row has an id and the name that reports show, and its comment says what the operand is.
 * model/causes.c explains the other members. Recordings keep the order: a new kind goes last.
 */
/* clang-format off */
#define EACH_CAUSE_KIND(X) \
	X(NONE, 0)                                 /* none: the reason says it all */ \
	X(OTHER, 0)                                /* none: causes that have no row of their own */ \
	X(UNKNOWN, 0)                              /* KVM never read it, or the guest hides it */ \
	X(PORT, "port")                            /* the port */ \
	X(MSR, "msr")                              /* the MSR */ \
	X(MMIO, "mmio")                            /* the guest-physical address */ \
	X(RAM, "ram", .is_brief = 1)               /* none: a second-level fault that was not MMIO */ \
	X(CPUID, "cpuid")                          /* the leaf */ \
	X(CR, "cr", .is_brief = 1)                 /* register << CR_NUMBER_SHIFT | changed bits */ \
	X(HYPERCALL, "hypercall")                  /* KVM's number */ \
	X(HYPERV_CALL, "hypercall", "hyperv_call") /* Hyper-V's number */ \
	X(XEN_CALL, "hypercall", "xen_call")       /* Xen's number */ \
	X(EXCEPTION, "exception")                  /* the vector */ \
	X(APIC, "apic")                            /* the register's offset in the local APIC's page */ \
	X(SYSREG, "sysreg", .goes_by_name = 1)     /* the system register, as SYSREG() packs it */ \
	X(SMCCC_CALL, "hypercall", "smccc_call")   /* the function's id */ \
	X(WAIT, "wait", .is_brief = 1)             /* the ESR's bits for WFI, WFE, WFIT or WFET */
/* clang-format on */

enum cause_kind {
#define CAUSE_KIND_ID(id, ...) CAUSE_##id,
	EACH_CAUSE_KIND(CAUSE_KIND_ID) CAUSE_KINDS,
};

_Static_assert(CAUSE_KINDS <= TRAIT_KIND + 1, "a kind fits into an exit's traits");

/* A cause's flags: its kind and these bits. They share a word with the reason's key. */
#define CAUSE_KIND_SHIFT 40
#define CAUSE_KIND_MASK (0xffULL << CAUSE_KIND_SHIFT)
#define CAUSE_READ (1ULL << 48)
#define CAUSE_WRITE (1ULL << 49)
#define CAUSE_FAILED (1ULL << 50)      /* the guest got a #GP */
#define CAUSE_IGNORED (1ULL << 51)     /* by ignore_msrs */
#define CAUSE_UNSUPPORTED (1ULL << 52) /* it failed, and ignore_msrs would have ignored it */
/* What a port or an address is, by the VM's ioeventfds. User space sets these, once it knows. */
#define CAUSE_DOORBELL (1ULL << 53)      /* an ioeventfd */
#define CAUSE_VIRTIO_NOTIFY (1ULL << 54) /* a doorbell that is virtio's; both flags are set */
#define CAUSE_VIRTIO_STATUS (1ULL << 55) /* the device's status */
#define CAUSE_VIRTIO_ISR (1ULL << 56)    /* the interrupt status */
#define CAUSE_VIRTIO_ACK (1ULL << 57)    /* virtio-mmio's interrupt acknowledge */
#define LAST_CAUSE_FLAG CAUSE_VIRTIO_ACK
/* These only name a cause: two keys that differ in nothing else are the same cause. */
#define CAUSE_ROLES (2 * CAUSE_VIRTIO_ACK - CAUSE_DOORBELL)
#define CAUSE_FLAGS (~0ULL << CAUSE_KIND_SHIFT)

#define flags_of_kind(kind) ((__u64)(kind) << CAUSE_KIND_SHIFT)
#define kind_of_flags(cause_flags)                                                                 \
	((enum cause_kind)(((cause_flags)&CAUSE_KIND_MASK) >> CAUSE_KIND_SHIFT))

#define CR_NUMBER_SHIFT 56

/* No guest can run at an address that is not canonical. */
#define NO_RIP (1ULL << 63)
