#include "collect/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/x86/decoder/branch_costs.h"
#include "arch/x86/decoder/code.h"
#include "arch/x86/dispatch/figures.h"
#include "collect/arch/x86/code.h"
#include "host/facts.h"
#include "util/files.h"

#define EMPTY_CALLS 201
#define REPORT_IT "Report this as a bug, with the kernel's release."

static void decode(struct probes *probes, const struct programs *programs)
{
	const struct load_plan *plan = &programs->plan;
	struct dispatch_facts *facts = &probes->facts;
	struct live_code kernel;

	if (open_code(&kernel, programs, NULL))
		decode_routes(&kernel.code, &facts->routes);
	else
		facts->routes.problem = "/proc/kallsyms gives no addresses";
	close_code(&kernel);
	host_read_dispatch_facts(plan->isa, facts);
	facts->costs = measure_branch_costs(branch_of(facts));
	probes->decoded = true;
}

static bool same_routes(const struct dispatch_facts *a, const struct dispatch_facts *b)
{
	vec_each(route, a->routes.by_code) {
		const struct route *other = vec_find(b->routes.by_code, route->code);

		if (!other || other->rung != route->rung)
			return false;
	}
	return a->routes.by_code.count == b->routes.by_code.count &&
	       a->routes.problem == b->routes.problem && a->routes.branch == b->routes.branch &&
	       a->has_fast_path == b->has_fast_path;
}

bool probes_decode_again(struct probes *probes, const struct programs *programs)
{
	struct dispatch_facts before = probes->facts;

	if (!probes->decoded)
		return false;
	probes->facts.routes = (struct routes){ 0 };
	decode(probes, programs);

	bool changed = !same_routes(&before, &probes->facts);

	vec_free(before.routes.by_code);
	return changed;
}

/* Why a probe did not attach, and what to do about it. */
struct refusal {
	const char *reason, *fix;
};

struct attempt {
	struct probes *probes;
	const struct programs *programs;
	struct checkup *checkup;
	struct refusal refusal; /* the latest */
	bool has_code, has_addresses;
	struct live_code kernel;
};

static bool refuse(struct attempt *attempt, const char *reason, const char *fix)
{
	attempt->refusal = (struct refusal){ reason, fix };
	return false;
}

static bool attach_at(struct attempt *attempt, struct bpf_program *program, const char *name,
		      uint64_t offset)
{
	LIBBPF_OPTS(bpf_kprobe_opts, options, .offset = offset,
		    .retprobe = !strcmp(bpf_program__section_name(program), "kretprobe"));
	struct bpf_link *link = bpf_program__attach_kprobe_opts(program, name, &options);

	if (!link)
		return refuse(
			attempt, strerror(errno),
			errno == EPERM || errno == EACCES
				? "Let it call perf_event_open, which a seccomp filter or a security module may forbid."
				: REPORT_IT);
	*vec_push(attempt->probes->links) = link;
	return true;
}

static bool attach_by_address(struct attempt *attempt, struct bpf_program *program,
			      const char *module, const char *name, uint64_t offset)
{
	if (!attempt->has_code)
		attempt->has_addresses = open_code(&attempt->kernel, attempt->programs, NULL);
	attempt->has_code = true;
	if (!attempt->has_addresses)
		return refuse(
			attempt, "the kernel refuses the function's name, and hides its address",
			"Give it CAP_SYSLOG, and set the sysctl kernel.kptr_restrict below 2.");

	const struct symbol *function = find_function(&attempt->kernel.code, name, module);

	return function ? attach_at(attempt, program, NULL, function->address + offset)
			: refuse(attempt, "this kernel's KVM lacks the function", REPORT_IT);
}

static bool attach(struct attempt *attempt, struct bpf_program *program, const char *module,
		   const char *function, uint64_t offset)
{
	/* Other modules may use the same name. */
	bool is_qualified = host_has_module(module);
	char name[2 * FUNCTION_NAME_SIZE];

	if (!file_exists("/sys/bus/event_source/devices/kprobe"))
		return refuse(attempt, "this kernel has no kprobe events",
			      "Boot a kernel built with CONFIG_KPROBE_EVENTS.");
	/* Such a kprobe would attach all the same, and never run. */
	if (!host_runs_kprobes())
		return refuse(
			attempt, "kprobes or ftrace are switched off",
			"Write 1 to /sys/kernel/debug/kprobes/enabled and /proc/sys/kernel/ftrace_enabled.");
	if (bpf_program__fd(program) < 0)
		return refuse(attempt, "the kernel refused its program", REPORT_IT);
	snprintf(name, sizeof(name), "%s%s%s", is_qualified ? module : "", is_qualified ? ":" : "",
		 function);
	/*
	 * Many kernels of 2024, such as 6.1.60 to 6.1.120, find no "module:function". The name
	 * still comes first, since an address takes a further privilege.
	 */
	return attach_at(attempt, program, name, offset) ||
	       ((errno == ENOENT || errno == EADDRNOTAVAIL) &&
		attach_by_address(attempt, program, module, function, offset));
}

static void note_probe(struct attempt *attempt, enum probe probe, bool attached, const char *name,
		       const char *purpose)
{
	if (attached) {
		attempt->probes->facts.probes |= probe;
		checkup_note(attempt->checkup, name, CHECK_OK, NULL, "%s", purpose);
	} else {
		checkup_note(attempt->checkup, name, CHECK_WARN, attempt->refusal.fix,
			     "the %s did not attach (%s): nothing %s", name,
			     attempt->refusal.reason, purpose);
	}
}

/* The probe that comes last runs first, so the one that reads the clock comes first. */
static bool attach_timing(struct attempt *attempt, const char *function)
{
	const struct kvmlens_bpf *bpf = attempt->programs->bpf;
	const char *vendor = isa_of(attempt->programs->plan.isa)->module;

	return attach(attempt, bpf->progs.kvmlens_handler_call, vendor, function, 0) &&
	       attach(attempt, bpf->progs.kvmlens_handler_return, vendor, function, 0);
}

/* Times getppid(), which does next to nothing, as a handler is timed. Returns the median, or 0. */
static uint64_t measure_timing(struct attempt *attempt)
{
	const struct kvmlens_bpf *bpf = attempt->programs->bpf;
	struct probes *probes = attempt->probes;
	size_t before = probes->links.count;
	uint64_t times[EMPTY_CALLS] = { 0 };

	if (attach_at(attempt, bpf->progs.kvmlens_empty_call, "__x64_sys_getppid", 0) &&
	    attach_at(attempt, bpf->progs.kvmlens_empty_return, "__x64_sys_getppid", 0))
		for (int i = 0; i < EMPTY_CALLS; i++) {
			syscall(SYS_getppid);
			times[i] = bpf->bss->empty_ns;
		}
	while (probes->links.count > before)
		bpf_link__destroy(probes->links.items[--probes->links.count]);
	qsort(times, EMPTY_CALLS, sizeof(*times), compare_one_word);
	return times[EMPTY_CALLS / 2];
}

/* An inlined handler has no call of its own, so time the function that calls them all. */
static void time_handlers(struct attempt *attempt)
{
	struct dispatch_facts *facts = &attempt->probes->facts;
	const char *exit_handler = attempt->programs->plan.arch.exit_handler;
	const char *function = facts->routes.problem ? exit_handler : facts->routes.branch_function;

	attempt->programs->bpf->bss->times_exit_handler = strstr(function, "handle_exit");
	facts->timing_ns = measure_timing(attempt);
	note_probe(attempt, PROBE_HANDLERS, attach_timing(attempt, function), "handler probe",
		   "times each exit's handler");
}

static void attach_to_dispatch(struct attempt *attempt)
{
	const struct kvmlens_bpf *bpf = attempt->programs->bpf;
	const struct load_plan *plan = &attempt->programs->plan;
	const struct routes *routes = &attempt->probes->facts.routes;
	const char *vendor = isa_of(plan->isa)->module;

	if (bpf->bss->times_handlers)
		time_handlers(attempt);
	note_probe(
		attempt, PROBE_SLOW_PATH,
		attach(attempt, bpf->progs.kvmlens_slow_path, vendor, plan->arch.exit_handler, 0),
		"fast path probe", "counts the exits that take the fast path");
	if (bpf->bss->times_handlers)
		return;
	if (!routes->problem)
		note_probe(attempt, PROBE_TABLE,
			   attach(attempt, bpf->progs.kvmlens_table_branch, vendor,
				  routes->branch_function, routes->branch_offset),
			   "table probe", "counts the branches through the handler table");
	note_probe(attempt, PROBE_CR, attach_timing(attempt, cr_handler(plan->isa)), "CR probe",
		   "times the handler of control registers");
}

static bool attach_to_walks(struct attempt *attempt)
{
	struct bpf_link *link = bpf_program__attach(attempt->programs->bpf->progs.kvmlens_walk);

	if (!link)
		return refuse(attempt, strerror(errno), REPORT_IT);
	*vec_push(attempt->probes->links) = link;
	return true;
}

/* While the handlers are timed, no other probe may lie within them. */
static void attach_all(struct probes *probes, const struct programs *programs,
		       struct checkup *checkup)
{
	struct attempt attempt = { .probes = probes, .programs = programs, .checkup = checkup };

	programs->bpf->bss->times_handlers = probes->features & WITH_HANDLERS;
	if (probes->features & WITH_PROBES)
		attach_to_dispatch(&attempt);
	if (!(probes->features & WITH_HANDLERS))
		note_probe(&attempt, PROBE_WALKS, attach_to_walks(&attempt), "walk probe",
			   "counts walks of guests' page tables");
	close_code(&attempt.kernel);
}

static void detach_all(struct probes *probes)
{
	vec_each(link, probes->links)
		bpf_link__destroy(*link);
	vec_free(probes->links);
	thunks_stop(probes);
	symbols_free(&probes->symbols);
	probes->facts.probes = 0;
}

void probes_switch(struct probes *probes, const struct programs *programs, unsigned features,
		   struct checkup *checkup)
{
	const struct routes *routes = &probes->facts.routes;

	if (features & WITH_DISPATCH && !probes->decoded)
		decode(probes, programs);
	if (features & WITH_DISPATCH && routes->problem)
		checkup_note(
			checkup, "dispatch code", CHECK_WARN,
			"Give it CAP_SYSLOG, and set the sysctl kernel.kptr_restrict below 2; if both hold, report this as a bug.",
			"%s: the routes of exits are unknown", routes->problem);
	else if (features & WITH_DISPATCH)
		checkup_note(checkup, "dispatch code", CHECK_OK, NULL,
			     "the handler table's branch is at %s+%#lx", routes->branch_function,
			     routes->branch_offset);
	if (probes->features == (features & ANY_PROBES))
		return;
	detach_all(probes);
	probes->features = features & ANY_PROBES;
	if (features & WITH_THUNKS)
		thunks_start(probes, programs);
	if (probes->features)
		attach_all(probes, programs, checkup);
}

void probes_free(struct probes *probes)
{
	detach_all(probes);
	vec_free(probes->facts.routes.by_code);
}
