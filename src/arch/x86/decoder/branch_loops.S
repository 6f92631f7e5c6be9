/*
 * A retpoline returns to where no call came from, which a shadow stack forbids. This file has no
 * GNU property note, so the linker does not mark the program as fit for one.
 */
#include "branch_loops.h"

	.intel_syntax noprefix
	.text

.macro timed name, body:vararg
	.globl loop_\name
	.type loop_\name, @function
loop_\name:
	lea rax, [rip + handler]
	xor esi, esi
	.balign 64
1:	\body
	dec edi
	jnz 1b
2:	ret
	.size loop_\name, . - loop_\name
.endm

.macro compares count
	.rept \count
	cmp esi, 1
	je 2f
	.endr
.endm

	timed direct, call handler
	timed plain, call rax
	timed retpoline, call retpoline
	timed jump_thunk, call jump_thunk
	timed few_compares, compares FEW_COMPARES
	timed many_compares, compares MANY_COMPARES

	.balign 64
handler:
	ret

	.balign 64
retpoline:
	call 1f
	int3
1:	mov [rsp], rax
	ret
	int3

	/* In the upper half of a cache line, as the kernel's are. */
	.balign 64
	.skip 32, 0xcc
jump_thunk:
	jmp rax
	int3

	.section .note.GNU-stack, "", @progbits
