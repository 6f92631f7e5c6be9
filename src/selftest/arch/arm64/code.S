/* The self-test's guest, at EL1 with the MMU off. x20 is the routine, and w19 the count. */
#include "../../layout.h"

	.section .rodata
	.balign 4

.macro routine name
	b .Lagain
	.globl guest_\name
guest_\name:
.endm

	.globl guest_code
guest_code:
.Lnext:
	mov x21, MAILBOX
	ldr w19, [x21]
	and x20, x19, (1 << COUNT_SHIFT) - 1
	lsr w19, w19, COUNT_SHIFT
	br x20
.Lagain:
	subs w19, w19, 1
	b.eq .Lnext
	br x20

routine plain
	mov w0, 0x80000000
	hvc 0
routine sysreg
	mrs x0, id_aa64pfr0_el1
routine quick_device
	str w0, [x21, QUICK_DEVICE - MAILBOX]
routine slow_device
	str w0, [x21, SLOW_DEVICE - MAILBOX]
routine spin
routine paths
routine halt
	wfi
routine late_page
	mov x0, LATE_PAGE
	ldr w0, [x0]
routine end

	.section .note.GNU-stack, "", %progbits
