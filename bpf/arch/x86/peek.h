/* Programs that are attached to nothing. User space runs them to read the running kernel. */
#pragma once

#include "cause_table.h"
#include "kernel.h"

char peeked[PEEK_BYTES] = { 0 };

/* Copies the kernel's code as it is now, with all patches applied. */
SEC("raw_tp")
int kvmlens_peek(const __u64 *arguments)
{
	__u64 size = arguments[1];

	return size > PEEK_BYTES || bpf_probe_read_kernel(peeked, size, (const void *)arguments[0]);
}

__u64 symbol_address = 0;
char symbol_text[256] = { 0 };

/* Writes the name of symbol_address into symbol_text or, if the address is 0, the reverse. */
SEC("syscall")
int kvmlens_symbol(void)
{
	static const char format[] = "%pS";
	__u64 address = symbol_address;
	long length;

	if (address) {
		length = bpf_snprintf(symbol_text, sizeof(symbol_text), format, &address,
				      sizeof(address));
		return length <= 0 || length > (long)sizeof(symbol_text);
	}
	if (bpf_kallsyms_lookup_name(symbol_text, sizeof(symbol_text), 0, &address))
		return 1;
	symbol_address = address;
	return 0;
}
