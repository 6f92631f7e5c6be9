/* The self-test's guest, in protected mode without paging. edi is the routine, and esi the count. */
#include "../../layout.h"

	.section .rodata
	.code32

.macro routine name
	jmp .Lagain
	.globl guest_\name
guest_\name:
.endm

	.globl guest_code
guest_code:
	mov MAILBOX, %esi
	mov %esi, %edi
	shr $COUNT_SHIFT, %esi
	and $(1 << COUNT_SHIFT) - 1, %edi
	jmp *%edi
.Lagain:
	dec %esi
	jz .Lnext
	jmp *%edi
.Lnext:
	xor %edi, %edi
	jmp *%edi

routine plain
	mov $1, %eax
	cpuid
routine port
	out %al, $0x10
routine msr
	mov $0x1b, %ecx
	rdmsr
routine paths
	mov $0x830, %ecx /* the x2APIC's interrupt command */
	mov $0x40, %eax
	mov $0x7fff, %edx /* no vCPU has this id */
	wrmsr
routine quick_device
	mov %eax, QUICK_DEVICE
routine slow_device
	mov %eax, SLOW_DEVICE
routine spin
routine halt
	hlt
routine late_page
	cli /* or KVM would halt the vCPU, and fetch the page in the background */
	mov LATE_PAGE, %eax
	sti
routine end

	.section .note.GNU-stack, "", @progbits
