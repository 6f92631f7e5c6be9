/* arm64's exit codes and the operands of its causes, as far as the code tests for them. */
#pragma once

#include "cause_kinds.h"

/* A trap's code is its exception class. */
#define ARM64_WFX 0x01
#define ARM64_HVC32 0x12
#define ARM64_SMC32 0x13
#define ARM64_HVC64 0x16
#define ARM64_SMC64 0x17
#define ARM64_SYS64 0x18
#define ARM64_IABT_LOW 0x20
#define ARM64_DABT_LOW 0x24
/* An exit that is no trap has this, plus the kernel's ARM_EXCEPTION_* for it. */
#define ARM64_IRQ 0x40
#define ARM64_HYP_GONE 0x44
/* WFE shares its class with WFI, but is a spin and no halt. */
#define ARM64_WFE 0x81

#define SYSREG(op0, op1, crn, crm, op2)                                                            \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

/* The top bits of an MMIO address say which part of the VM's own GIC it lies in, if any. */
#define GIC_FRAME_SHIFT 60
#define GIC_FRAME_SIZE 0x10000ULL
#define GICV2_FRAME_SIZE 0x1000ULL

enum gic_frame {
	GIC_NONE,
	GIC_DISTRIBUTOR,
	GIC_REDISTRIBUTOR,
	GIC_SGI_FRAME,
	GICV2_DISTRIBUTOR,
	GIC_FRAMES,
};

static inline __attribute__((always_inline)) enum cause_kind arm64_cause_kind(__u32 code)
{
	/* clang-format off */
	switch (code) {
	case ARM64_WFX: case ARM64_WFE: return CAUSE_WAIT;
	case ARM64_HVC32: case ARM64_SMC32:
	case ARM64_HVC64: case ARM64_SMC64: return CAUSE_SMCCC_CALL;
	case ARM64_SYS64: return CAUSE_SYSREG;
	case ARM64_IABT_LOW: case ARM64_DABT_LOW: return CAUSE_RAM;
	default: return CAUSE_NONE;
	}
	/* clang-format on */
}
