/* Attaches an empty BPF program to each tracepoint that is named: the least that a tracer costs. */
#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn return_0[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						    { .code = BPF_JMP | BPF_EXIT } };

	for (int i = 1; i < argc; i++) {
		int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "floor", "GPL", return_0,
					    sizeof(return_0) / sizeof(*return_0), NULL);

		if (program < 0 || bpf_raw_tracepoint_open(argv[i], program) < 0)
			err(1, "cannot attach to %s", argv[i]);
	}
	dprintf(STDOUT_FILENO, "attached\n");
	pause();
	return 0;
}
