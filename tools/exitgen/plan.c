/* The command line. */
#include <argp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "exitgen.h"
#include "model/parse.h"

extern const char guest_cpuid[], guest_io[], guest_io_read[], guest_io_kernel[],
	guest_io_kernel_read[], guest_msr[], guest_msr_read[], guest_mmio[], guest_mmio_read[],
	guest_cr0_wp[], guest_cr4[], guest_vmmcall[], guest_vmcall[], guest_fault[], guest_hlt[],
	guest_hlt_vmm[], guest_spin[];

static const struct kind {
	const char *name, *routine, *meaning;
} kinds[] = {
	{ "cpuid", guest_cpuid, "CPUID" },
	{ "io", guest_io, "write port 0x10, served by the VMM" },
	{ "io-read", guest_io_read, "read it" },
	{ "io-kernel", guest_io_kernel, "write port 0x21, served by the kernel" },
	{ "io-kernel-read", guest_io_kernel_read, "read it" },
	{ "msr", guest_msr, "write MSR 0x4b564d05" },
	{ "msr-read", guest_msr_read, "read it" },
	{ "mmio", guest_mmio, "store to 0xd0000000, served by the VMM" },
	{ "mmio-read", guest_mmio_read, "load from it" },
	{ "cr0-wp", guest_cr0_wp, "toggle CR0.WP" },
	{ "cr4", guest_cr4, "toggle CR4.OSXSAVE" },
	{ "hypercall", guest_vmmcall, "VMMCALL or VMCALL" },
	{ "fault", guest_fault, "touch a new page of RAM, up to 1 GiB" },
	{ "hlt", guest_hlt, "halt until a timer tick (adds an MSR write)" },
	{ "hlt-vmm", guest_hlt_vmm, "halt in the VMM, without an in-kernel APIC" },
	{ "spin", guest_spin, "no exit" },
	{ 0 },
};

enum {
	FOREVER = 256,
	STAGGER,
	VCPUS,
	VMS,
	PARKED,
	NAME,
	ONE_PROCESS,
	VMM_DELAY,
	FAULT_DELAY,
	HALT,
	PAUSE,
	HANG,
	HOP,
	BURN,
	LINGER,
	CHILD,
};

static const struct argp_option options[] = {
	{ 0, 0, 0, 0, "How much:", 1 },
	{ "count", 'n', "N", 0, "Rounds per vCPU (default 10000)", 0 },
	{ "duration", 'd', "TIME", 0, "Stop after this long", 0 },
	{ "forever", FOREVER, 0, 0, "Stop on SIGINT or SIGTERM", 0 },
	{ "rate", 'r', "N", 0, "Rounds a second; the guest spins in between", 0 },
	{ "stagger", STAGGER, "N", 0, "Each vCPU makes N more rounds than the one before", 0 },
	{ 0, 0, 0, 0, "By whom:", 2 },
	{ "vcpus", VCPUS, "N", 0, "vCPUs per VM (default 1)", 0 },
	{ "vms", VMS, "N", 0, "VMs, each a process, named NAME-0, NAME-1 and so on", 0 },
	{ "parked", PARKED, "N", 0, "Extra vCPUs that wait for a start-up IPI", 0 },
	{ "name", NAME, "NAME", 0, "The VM's name", 0 },
	{ "one-process", ONE_PROCESS, 0, 0, "Put all VMs in this process", 0 },
	{ 0, 0, 0, 0, "Staged trouble:", 3 },
	{ "vmm-delay", VMM_DELAY, "TIME", 0, "The VMM sleeps on each access that it serves", 0 },
	{ "fault-delay", FAULT_DELAY, "TIME", 0, "Each new page takes this long to arrive", 0 },
	{ "halt", HALT, "TIME", 0, "The length of a halt (default 200us)", 0 },
	{ "pause", PAUSE, "TIME", 0, "Pause the VM once, 0.1 s after its start", 0 },
	{ "hang", HANG, 0, 0, "The VMM never answers", 0 },
	{ "hop", HOP, 0, 0, "Keep moving the vCPUs between CPUs", 0 },
	{ "burn", BURN, "TIME", 0, "Spend this much CPU on a thread that is no vCPU", 0 },
	{ "linger", LINGER, "TIME", 0, "Live on after destroying the VMs", 0 },
	{ "quiet", 'q', 0, 0, "Print nothing", -1 },
	{ "child", CHILD, "N", OPTION_HIDDEN, 0, 0 },
	{ 0 },
};

static uint64_t number(struct argp_state *state, const char *text, uint64_t least, uint64_t most)
{
	uint64_t value = 0;
	const char *problem = parse_number(text, &value);

	if (problem)
		argp_error(state, "'%s': %s", text, problem);
	if (value < least || value > most)
		argp_error(state, "'%s': it must be from %lu to %lu", text, least, most);
	return value;
}

static uint64_t duration(struct argp_state *state, const char *text)
{
	uint64_t ns = 0;
	const char *problem = parse_duration(text, &ns);

	if (problem)
		argp_error(state, "'%s': %s", text, problem);
	return ns;
}

static void add_kinds(struct argp_state *state, const char *list)
{
	struct plan *plan = state->input;

	while (*(list += strspn(list, ", "))) {
		int length = (int)strcspn(list, ", ");
		const struct kind *kind = kinds;

		while (kind->name &&
		       (strncasecmp(kind->name, list, length) != 0 || kind->name[length]))
			kind++;
		if (!kind->name)
			argp_error(state, "no kind of exit is called '%.*s'", length, list);
		if (plan->kinds == MAX_KINDS)
			argp_error(state, "at most %d kinds fit in a round", MAX_KINDS);

		bool intel_call = kind->routine == guest_vmmcall && __builtin_cpu_is("intel");

		plan->routines[plan->kinds++] = intel_call ? guest_vmcall : kind->routine;
		plan->needs_timer |= kind->routine == guest_hlt;
		plan->halts_in_vmm |= kind->routine == guest_hlt_vmm;
		list += length;
	}
}

static void finish(struct argp_state *state)
{
	struct plan *plan = state->input;

	if (!plan->kinds)
		argp_error(state, "name a kind of exit, such as cpuid");
	if (plan->halts_in_vmm && (plan->needs_timer || plan->parked))
		argp_error(state, "hlt and --parked need the in-kernel APIC that hlt-vmm removes");
	if (!plan->count)
		plan->count = plan->duration_ns ? INT64_MAX : 10000;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct plan *plan = state->input;

	/* clang-format off */
	switch (key) {
	case 'n': plan->count = number(state, text, 1, INT64_MAX); break;
	case 'd': plan->duration_ns = duration(state, text); break;
	case 'r': plan->rate = number(state, text, 1, NS_PER_S); break;
	case 'q': plan->quiet = true; break;
	case FOREVER: plan->count = INT64_MAX; break;
	case STAGGER: plan->stagger = number(state, text, 0, UINT32_MAX); break;
	case VCPUS: plan->vcpus = number(state, text, 1, 1024); break;
	case VMS: plan->vms = number(state, text, 1, 4096); break;
	case PARKED: plan->parked = number(state, text, 0, 1024); break;
	case NAME: plan->name = text; break;
	case ONE_PROCESS: plan->one_process = true; break;
	case VMM_DELAY: plan->vmm_delay_ns = duration(state, text); break;
	case FAULT_DELAY: plan->fault_delay_ns = duration(state, text); break;
	case HALT: plan->halt_ns = duration(state, text); break;
	case PAUSE: plan->pause_ns = duration(state, text); break;
	case HANG: plan->hang = true; break;
	case HOP: plan->hop = true; break;
	case BURN: plan->burn_ns = duration(state, text); break;
	case LINGER: plan->linger_ns = duration(state, text); break;
	case CHILD: plan->first_vm = number(state, text, 0, 4096); plan->child = true; break;
	case ARGP_KEY_ARG:
		if (!state->quoted)
			add_kinds(state, text);
		break;
	case ARGP_KEY_END: finish(state); break;
	default: return ARGP_ERR_UNKNOWN;
	}
	/* clang-format on */
	return 0;
}

static char *list_kinds(int key, const char *text, void *input)
{
	char *help;
	size_t size;

	(void)input;
	if (key != ARGP_KEY_HELP_POST_DOC)
		return (char *)text;

	FILE *out = open_memstream(&help, &size);

	fputs("Kinds:\n", out);
	for (const struct kind *kind = kinds; kind->name; kind++)
		fprintf(out, "  %-16s%s\n", kind->name, kind->meaning);
	fprintf(out, "\n%s", text);
	fclose(out);
	return help;
}

void plan_parse(struct plan *plan, int argc, char **argv)
{
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.help_filter = list_kinds,
		.args_doc = "KIND[,KIND...] [-- WORD...]",
		.doc = "Run a guest that makes one exit of each KIND per round.\v"
		       "Each vCPU ends with one triple fault, and prints what it did as a line of "
		       "JSON. Words after -- are ignored, so that the process can pose as any "
		       "VMM.\n\n"
		       "  exitgen cpuid,msr -n 1000 --vms 2 --vcpus 4\n"
		       "  exitgen io --vmm-delay 2ms -d 10 --name slow-disk",
	};

	*plan = (struct plan){ .vms = 1, .vcpus = 1, .halt_ns = 200 * NS_PER_US };
	argp_err_exit_status = 2;
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, plan);
}
