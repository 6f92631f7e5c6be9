/* The guest. Each round calls every routine in its list, and each routine makes one exit. */
#include "layout.h"

	.intel_syntax noprefix
	.section .rodata

.macro routine name
	.globl guest_\name
guest_\name:
.endm

/*
 * r15 points to this vCPU's controls, r12 is the TSC at which the next round is due, and r13 is a
 * copy of CR4, since reading that can exit too.
 */
routine start
	mov r13d, GUEST_CR4
	xor r12d, r12d
.Lround:
	mov rax, [r15 + CONTROL_ROUNDS_DONE]
	cmp rax, [r15 + CONTROL_ROUNDS_WANTED]
	jae .Lfinish
	cmp qword ptr [r15 + CONTROL_TSC_GAP], 0
	je .Ldue
.Lpace:
	rdtsc
	shl rdx, 32
	or rax, rdx
	test r12, r12
	cmovz r12, rax
	cmp rax, r12
	jb .Lpace
	add r12, [r15 + CONTROL_TSC_GAP]
.Ldue:
	lea r14, [r15 + CONTROL_ROUTINES]
.Lroutine:
	call [r14]
	add r14, 8
	cmp qword ptr [r14], 0
	jne .Lroutine
	inc qword ptr [r15 + CONTROL_ROUNDS_DONE]
	jmp .Lround
.Lfinish:
	/* A triple fault: the one way out that no kind of exit shares. */
	push 0
	push 0
	lidt [rsp]
	int3

routine cpuid
	xor eax, eax
	xor ecx, ecx
	cpuid
	ret

routine io
	out VMM_PORT, al
	ret

routine io_read
	in al, VMM_PORT
	ret

routine io_kernel
	mov al, 0xff
	out KERNEL_PORT, al
	ret

routine io_kernel_read
	in al, KERNEL_PORT
	ret

routine msr
	mov ecx, 0x4b564d05 /* KVM's poll control */
	mov eax, 1
	xor edx, edx
	wrmsr
	ret

routine msr_read
	mov ecx, 0x4b564d05
	rdmsr
	ret

routine mmio
	mov eax, GUEST_MMIO
	mov [rax], eax
	ret

routine mmio_read
	mov eax, GUEST_MMIO
	mov eax, [rax]
	ret

routine cr0_wp
	mov rax, cr0
	btc rax, 16
	mov cr0, rax
	ret

routine cr4
	btc r13, 18 /* OSXSAVE, which KVM never lets a guest own */
	mov cr4, r13
	ret

routine vmmcall
	mov eax, 1 /* KVM_HC_VAPIC_POLL_IRQ does nothing */
	vmmcall
	ret

routine vmcall
	mov eax, 1
	vmcall
	ret

routine fault
	mov rax, [r15 + CONTROL_NEXT_FRESH]
	add qword ptr [r15 + CONTROL_NEXT_FRESH], 4096
	and eax, GUEST_FRESH_SIZE - 1
	mov [rax + GUEST_FRESH], eax
	ret

routine hlt
	sti
	hlt
	cli
	ret

routine hlt_vmm
	hlt
routine spin
	ret

routine timer
	mov ecx, 0x80b /* x2APIC end of interrupt */
	xor eax, eax
	xor edx, edx
	wrmsr
	iretq

routine end

	.section .note.GNU-stack, "", @progbits
