#pragma once

/* Recordings store these numbers, so a new ISA goes last. VMX and SVM have the kernel's numbers. */
enum isa_id {
	ISA_NONE,
	ISA_VMX,
	ISA_SVM,
	ISA_ARM64,
	LAST_ISA_OF_FORMAT_1 = ISA_SVM,
};

/* ISAs of one architecture share their causes, and the advice rules on those causes. */
enum arch_id {
	ARCH_NONE,
	ARCH_X86,
	ARCH_ARM64,
};
