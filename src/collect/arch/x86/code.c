#include "collect/arch/x86/code.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/files.h"

static bool peek(void *context, uint64_t address, void *buffer, size_t size)
{
	struct kvmlens_bpf *bpf = ((struct live_symbols *)context)->bpf;

	for (size_t done = 0; done < size; done += PEEK_BYTES) {
		uint64_t arguments[] = { address + done, MIN(size - done, PEEK_BYTES) };
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments,
			    .ctx_size_in = sizeof(arguments));

		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.kvmlens_peek), &run) ||
		    run.retval)
			return false;
		memcpy((char *)buffer + done, bpf->bss->peeked, arguments[1]);
	}
	return true;
}

static const struct symbol *symbol_at(void *context, uint64_t address)
{
	return live_symbols_at(context, address);
}

static uint64_t address_of(void *context, const char *name)
{
	return live_symbols_address(context, name);
}

bool open_code(struct live_code *kernel, const struct programs *programs, const struct symbols *all)
{
	const struct load_plan *plan = &programs->plan;

	*kernel = (struct live_code){ .live.bpf = programs->bpf };
	kernel->code = (struct kernel_code){ plan->isa,
					     all,
					     symbol_at,
					     address_of,
					     peek,
					     &kernel->live,
					     plan->arch.vmcb_offset,
					     plan->arch.exit_code_offset };
	if (all || live_symbols_address(&kernel->live, "_stext"))
		return true;
	kernel->code.symbols = &kernel->all;
	return !symbols_load(&kernel->all, "/proc/kallsyms");
}

void close_code(struct live_code *kernel)
{
	symbols_free(&kernel->all);
	live_symbols_free(&kernel->live);
}
