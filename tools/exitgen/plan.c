/* The command line. */
#include <argp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "exitgen.h"
#include "util/parse.h"

#define DEFAULT_ROUNDS 10000

enum {
	FOREVER = 256,
	STAGGER,
	THEN,
	THEN_COUNT,
	PORT,
	MSR,
	ADDRESS,
	WORK,
	HUGE,
	READ_FIRST,
	VHOST,
	HALT_POLL,
	MAP,
	SITES,
	VCPUS,
	VMS,
	PARKED,
	NAME,
	ONE_PROCESS,
	VMM_DELAY,
	VMM_WORK,
	ONCE,
	THROTTLE,
	FAULT_DELAY,
	DIRTY_LOG,
	DISCARD,
	FORK,
	RAM,
	RAM_FILE,
	HALT,
	PAUSE,
	HANG,
	HOP,
	HAND_OVER,
	ONE_THREAD,
	PLUG,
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
	{ "then", THEN, "KINDS", 0, "After those rounds, go on with these kinds", 0 },
	{ "then-count", THEN_COUNT, "N", 0, "Their rounds (default 10000, or until stopped)", 0 },
	{ 0, 0, 0, 0, "By whom:", 2 },
	{ "vcpus", VCPUS, "N", 0, "vCPUs per VM (default 1)", 0 },
	{ "vms", VMS, "N", 0, "VMs, each a process, named NAME-0, NAME-1 and so on", 0 },
	{ "parked", PARKED, "N", 0, "Extra vCPUs that wait for a start-up IPI", 0 },
	{ "name", NAME, "NAME", 0, "The VM's name", 0 },
	{ "one-process", ONE_PROCESS, 0, 0, "Put all VMs in this process", 0 },
	{ 0, 0, 0, 0, "Staged trouble:", 3 },
	{ "vmm-delay", VMM_DELAY, "TIME", 0, "The VMM sleeps on each access that it serves", 0 },
	{ "vmm-work", VMM_WORK, "TIME", 0, "The VMM first spends this much CPU on each exit", 0 },
	{ "once", ONCE, "TIME", 0, "The VMM sleeps on the tenth access of vCPU 0", 0 },
	{ "throttle", THROTTLE, "TIME", 0, "Stop the vCPUs for this long after each 10 ms", 0 },
	{ "fault-delay", FAULT_DELAY, "TIME", 0, "Each new page takes this long to arrive", 0 },
	{ "dirty-log", DIRTY_LOG, "TIME", 0, "Log dirty pages, and fetch the log this often", 0 },
	{ "discard", DISCARD, "TIME", 0, "Discard the pages this often", 0 },
	{ "fork", FORK, "TIME", 0, "Share the pages with a new process this often", 0 },
	{ "halt", HALT, "TIME", 0, "The length of a halt (default 200us)", 0 },
	{ "pause", PAUSE, "TIME", 0, "Pause the VM once, 0.1 s after its start", 0 },
	{ "hang", HANG, 0, 0, "The VMM never answers", 0 },
	{ "hop", HOP, 0, 0, "Keep moving the vCPUs between CPUs", 0 },
	{ "one-thread", ONE_THREAD, 0, 0, "Run a VM's vCPUs in turn on one thread", 0 },
	{ "hand-over", HAND_OVER, 0, 0, "Make every other KVM_RUN on a new thread", 0 },
	{ "plug", PLUG, "TIME", 0, "Add the vCPUs to the running VM, this far apart", 0 },
	{ "burn", BURN, "TIME", 0, "Spend this much CPU on a thread that is no vCPU", 0 },
	{ "linger", LINGER, "TIME", 0, "Live on after destroying the VMs", 0 },
	{ 0, 0, 0, 0, "Where:", 4 },
	{ "port", PORT, "N", 0, "The port of port and port-read (default 0x80)", 0 },
	{ "address", ADDRESS, "N", 0, "The address of any-mmio (default 0xd0000000)", 0 },
	{ "work", WORK, "TIME", 0, "The length of work", 0 },
	{ "halt-poll", HALT_POLL, "TIME", 0, "Give the VM a polling limit of its own", 0 },
	{ "ram", RAM, "SIZE", 0, "The RAM of fault, a power of two (default 1G)", 0 },
	{ "file", RAM_FILE, "FILE", 0, "Back the RAM of fault with this file", 0 },
	{ "huge", HUGE, 0, 0, "Back the RAM of fault with huge pages", 0 },
	{ "read-first", READ_FIRST, 0, 0, "Read the RAM of fault before the guest writes to it",
	  0 },
	{ "vhost", VHOST, 0, 0, "Give the doorbell of kick to vhost; interrupts come unasked", 0 },
	{ "msr", MSR, "N", 0, "The MSR of any-msr and any-msr-read (default 0x1234abcd)", 0 },
	{ "map", MAP, 0, 0, "Print the guest's System.map, and exit", 0 },
	{ "sites", SITES, 0, 0, "Print the instruction at which each kind exits, and exit", 0 },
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

static uint64_t ram_size(struct argp_state *state, const char *text)
{
	uint64_t size = 0;

	if (parse_size(text, &size) || size < PAGE || size > GUEST_FRESH_SIZE || size & (size - 1))
		argp_error(state, "'%s': it must be a power of two from 4K to 1G", text);
	return size;
}

static void disturb_every(struct argp_state *state, const char *text,
			  void (*disturb)(const struct vm *vm))
{
	struct plan *plan = state->input;

	if (plan->disturb)
		argp_error(state, "give only one of --dirty-log, --discard and --fork");
	plan->disturb = disturb;
	plan->every_ns = duration(state, text);
}

static void add_kinds(struct argp_state *state, struct phase *phase, const char *list)
{
	struct plan *plan = state->input;
	int used = 0;

	while (phase->routines[used])
		used++;
	while (*(list += strspn(list, ", "))) {
		int length = (int)strcspn(list, ", ");
		const struct kind *kind = kinds;

		while (kind->name &&
		       (strncasecmp(kind->name, list, length) != 0 || kind->name[length]))
			kind++;
		if (!kind->name)
			argp_error(state, "no kind of exit is called '%.*s'", length, list);
		if (used == MAX_KINDS)
			argp_error(state, "at most %d kinds fit in a round", MAX_KINDS);
		phase->routines[used++] = address_of(kind->name);
		plan->needs |= kind->needs;
		list += length;
	}
}

static void finish(struct argp_state *state)
{
	struct plan *plan = state->input;
	struct phase *first = &plan->phases[0], *then = &plan->phases[1];

	if (!*first->routines)
		argp_error(state, "name a kind of exit, such as mmio");
	if (then->rounds_wanted && !*then->routines)
		argp_error(state, "--then-count needs --then");
	if (plan->needs & HALTS_IN_VMM && (plan->needs & NEEDS_IRQCHIP || plan->parked))
		argp_error(
			state,
			"hlt-vmm removes the in-kernel interrupt controllers, which --parked or another kind needs");
	if (plan->needs & NEEDS_DEVICE && plan->vcpus > 1)
		argp_error(state, "the device of kick and hlt-device serves only one vCPU");

	uint64_t last = plan->forever || plan->duration_ns ? INT64_MAX : DEFAULT_ROUNDS;

	if (!first->rounds_wanted)
		first->rounds_wanted = *then->routines ? DEFAULT_ROUNDS : last;
	if (!then->rounds_wanted)
		then->rounds_wanted = last;
}

static void print_sites(void)
{
	for (const struct kind *kind = kinds; kind->name; kind++)
		print_site(kind->name);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct plan *plan = state->input;

	/* clang-format off */
	switch (key) {
	case 'n': plan->phases[0].rounds_wanted = number(state, text, 1, INT64_MAX); break;
	case 'd': plan->duration_ns = duration(state, text); break;
	case 'r': plan->rate = number(state, text, 1, NS_PER_S); break;
	case 'q': plan->quiet = true; break;
	case FOREVER: plan->forever = true; break;
	case THEN: add_kinds(state, &plan->phases[1], text); break;
	case THEN_COUNT: plan->phases[1].rounds_wanted = number(state, text, 1, INT64_MAX); break;
	case PORT: plan->port = number(state, text, 0, UINT16_MAX); break;
	case ADDRESS: plan->address = number(state, text, GUEST_MMIO, UINT32_MAX - 3); break;
	case WORK: plan->work_ns = duration(state, text); break;
	case HALT_POLL: plan->halt_poll_ns = duration(state, text); break;
	case HUGE: plan->huge = true; break;
	case READ_FIRST: plan->read_first = true; break;
	case VHOST: plan->vhost = true; break;
	case MSR: plan->msr = number(state, text, 0, UINT32_MAX); break;
	case MAP: print_map(); exit(0);
	case SITES: print_sites(); exit(0);
	case STAGGER: plan->stagger = number(state, text, 0, UINT32_MAX); break;
	case VCPUS: plan->vcpus = number(state, text, 1, 1024); break;
	case VMS: plan->vms = number(state, text, 1, 4096); break;
	case PARKED: plan->parked = number(state, text, 0, 1024); break;
	case NAME: plan->name = text; break;
	case ONE_PROCESS: plan->one_process = true; break;
	case VMM_DELAY: plan->vmm_delay_ns = duration(state, text); break;
	case VMM_WORK: plan->vmm_work_ns = duration(state, text); break;
	case ONCE: plan->once_ns = duration(state, text); break;
	case THROTTLE: plan->throttle_ns = duration(state, text); break;
	case FAULT_DELAY: plan->fault_delay_ns = duration(state, text); break;
	case DIRTY_LOG: disturb_every(state, text, log_dirty_pages); break;
	case DISCARD: disturb_every(state, text, discard_pages); break;
	case FORK: disturb_every(state, text, share_with_child); break;
	case RAM: plan->ram_size = ram_size(state, text); break;
	case RAM_FILE: plan->file = text; break;
	case HALT: plan->halt_ns = duration(state, text); break;
	case PAUSE: plan->pause_ns = duration(state, text); break;
	case HANG: plan->hang = true; break;
	case HOP: plan->hop = true; break;
	case ONE_THREAD: plan->one_thread = true; break;
	case HAND_OVER: plan->hand_over = true; break;
	case PLUG: plan->plug_ns = duration(state, text); break;
	case BURN: plan->burn_ns = duration(state, text); break;
	case LINGER: plan->linger_ns = duration(state, text); break;
	case CHILD: plan->first_vm = number(state, text, 0, 4096); plan->child = true; break;
	case ARGP_KEY_ARG:
		if (!state->quoted)
			add_kinds(state, &plan->phases[0], text);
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
		fprintf(out, "  %-18s%s\n", kind->name, kind->meaning);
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
		       "Each vCPU ends with one triple fault, or on arm64 one store to MMIO, and prints what it did as a line of JSON. Words after -- are ignored, so that the process can pose as any VMM.\n\n"
		       "  exitgen cpuid,msr -n 1000 --vms 2 --vcpus 4\n"
		       "  exitgen io --vmm-delay 2ms -d 10 --name slow-disk",
	};

	*plan = (struct plan){ .vms = 1,
			       .vcpus = 1,
			       .halt_ns = 200 * NS_PER_US,
			       .ram_size = GUEST_FRESH_SIZE,
			       .port = 0x80,
			       .msr = 0x1234abcd,
			       .address = GUEST_MMIO };
	argp_err_exit_status = 2;
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, plan);
}
