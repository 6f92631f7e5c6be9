/* The guest. Each round calls every routine in its list, and each routine makes one exit. */
#include "../../routines.inc"

	.balign 4

/*
 * x19 points to this vCPU's controls, x20 to the phase that it is in, and x21 to the next routine.
 * x22 is the count at which the next round is due.
 */
routine start
	mov x0, 0xff
	msr icc_pmr_el1, x0
	mov x22, 0
	add x20, x19, CONTROL_PHASES
.Lround:
	ldr x0, [x20, PHASE_ROUNDS_DONE]
	ldr x1, [x20, PHASE_ROUNDS_WANTED]
	cmp x0, x1
	b.hs .Lfinish
	ldr x1, [x19, CONTROL_TSC_GAP]
	cbz x1, .Ldue
.Lpace:
	mrs x0, cntvct_el0
	cmp x22, 0
	csel x22, x0, x22, eq
	cmp x0, x22
	b.lo .Lpace
	add x22, x22, x1
.Ldue:
	add x21, x20, PHASE_ROUTINES
.Lroutine:
	ldr x0, [x21], 8
	blr x0
	ldr x0, [x21]
	cbnz x0, .Lroutine
	ldr x0, [x20, PHASE_ROUNDS_DONE]
	add x0, x0, 1
	str x0, [x20, PHASE_ROUNDS_DONE]
	b .Lround
.Lfinish:
	add x20, x20, PHASE_SIZE
	ldr x0, [x20, PHASE_ROUTINES]
	cbnz x0, .Lround
	/* PSCI would stop the other vCPUs too. */
	mov w0, GUEST_QUIT & 0xffff0000
	movk w0, GUEST_QUIT & 0xffff
	str w0, [x0]

kind hypercall
	mov w0, 0x80000000
9:	hvc 0
	ret

kind smc
	mov w0, 0x84000000
9:	smc 0
	ret

kind sysreg
9:	mrs x0, id_aa64pfr0_el1
	ret

kind set_way
9:	dc cisw, xzr
	ret

kind ipi
	mov x0, WAKE_SGI << 24 /* with an empty list of targets */
9:	msr icc_sgi1r_el1, x0
	ret

kind mmio
	mov w0, GUEST_MMIO
9:	str w0, [x0]
	ret

kind mmio_read
	mov w0, GUEST_MMIO
9:	ldr w0, [x0]
	ret

kind any_mmio
	ldr x0, [x19, CONTROL_ADDRESS]
9:	str wzr, [x0]
	ret

kind mmio_kernel_read
	mov w0, GUEST_GICD
9:	ldr w0, [x0, 4]
	ret

kind gicr
	mov w0, GUEST_GICR + 0x10000
9:	ldr w0, [x0, 0x100]
	ret

kind mmio_fast
	mov w0, GUEST_MMIO
9:	str w0, [x0, GUEST_FAST_MMIO - GUEST_MMIO]
	ret

kind fault
	ldr x0, [x19, CONTROL_NEXT_FRESH]
	add x1, x0, 4096
	str x1, [x19, CONTROL_NEXT_FRESH]
	ldr x1, [x19, CONTROL_FRESH_MASK]
	and x0, x0, x1
	orr x0, x0, GUEST_FRESH
9:	str w0, [x0]
	ret

/*
 * WFI does not trap while the CPU signals an interrupt. So the guest keeps its group of interrupts
 * off, which KVM ignores when it ends a halt, and turns the group on only to take one.
 */
kind hlt
	ldr x0, [x19, CONTROL_HALT]
	msr cntv_tval_el0, x0
	mov x0, 1
	msr cntv_ctl_el0, x0
	isb
9:	wfi
.Ltake:
	mov x0, 1
	msr icc_igrpen1_el1, x0
	isb
1:	mrs x0, icc_iar1_el1
	cmp x0, 1023
	b.eq 1b
	msr cntv_ctl_el0, xzr
	isb
	msr icc_eoir1_el1, x0
	msr icc_igrpen1_el1, xzr
	isb
	ret

kind hlt_device
9:	wfi
	b .Ltake

kind hlt_ipi
	ldr x0, [x19, CONTROL_ID]
	cbz x0, 1f
9:	wfi
	b .Ltake
1:	mov x23, x30
	bl .Lroutine_hlt
	mov x0, WAKE_SGI << 24
	orr x0, x0, 1 << 40 /* to all but itself */
	msr icc_sgi1r_el1, x0
	ret x23

kind kick
	mov w0, GUEST_MMIO
	str w0, [x0, GUEST_FAST_MMIO - GUEST_MMIO]
9:	wfi
	b .Ltake

kind hlt_spin
	msr cntv_cval_el0, xzr
	mov x0, 1
	msr cntv_ctl_el0, x0
	isb
9:	wfi
	ret

routine work
	ldr x2, [x19, CONTROL_WORK]
	mrs x1, cntvct_el0
1:	mrs x0, cntvct_el0
	sub x0, x0, x1
	cmp x0, x2
	b.lo 1b
	ret

routine spin
	ret

routine end

	.section .rodata.symbols
	.zero SYMBOL_SIZE

	.section .note.GNU-stack, "", %progbits
