/* The start of a guest's code, and the macros that name its routines. */
#include "layout.h"

	.section .rodata.symbols, "a"
	.balign SYMBOL_SIZE
	.globl guest_symbols
guest_symbols:

	.section .rodata
	.globl guest_code
guest_code:

/* Also adds a struct symbol to the table. */
.macro routine name, site=guest_code
.Lroutine_\name:
	.pushsection .rodata.symbols
	.long .Lroutine_\name - guest_code, \site - guest_code
	.asciz "\name"
	.balign SYMBOL_SIZE, 0
	.popsection
.endm

/* A routine in which the label 9 marks the instruction that exits. */
.macro kind name
	routine \name, 9f
.endm
