/* The files that standalone.c serves. */
	.section .rodata
	.globl carried_locale, carried_locale_end, carried_terminfo
carried_locale:
	.incbin LOCALE
carried_locale_end:
carried_terminfo:
	.incbin TERMINFO
	.byte 0

	.section .note.GNU-stack, "", %progbits
