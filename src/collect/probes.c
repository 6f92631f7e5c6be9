#include "collect/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "collect/live_symbols.h"
#include "host/branch_costs.h"
#include "host/dispatch_code.h"
#include "host/facts.h"
#include "host/symbol_files.h"
#include "model/dispatch.h"

void probes_choose(struct kvmlens_bpf *bpf, const struct recipe *recipe)
{
	unsigned extras = recipe->extras;
	struct bpf_program *program;

	bpf_program__set_autoload(bpf->progs.kvmlens_peek, extras & WITH_DISPATCH);
	bpf_program__set_autoload(bpf->progs.kvmlens_symbol, recipe->can_look_up);
	bpf_object__for_each_program(program, bpf->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
			bpf_program__set_autoload(program,
						  extras & (program == bpf->progs.kvmlens_walk
								    ? ANY_PROBES
								    : WITH_PROBES));
}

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

static void decode(struct probes *probes, const struct programs *programs)
{
	const struct recipe *recipe = &programs->recipe;
	struct dispatch_facts *facts = &probes->facts;
	struct symbols symbols = { 0 };
	struct live_symbols live = { .bpf = programs->bpf };
	struct kernel_code code = { recipe->isa,
				    live_symbols_address(&live, "_stext") ? NULL : &symbols,
				    symbol_at,
				    address_of,
				    peek,
				    &live,
				    recipe->vmcb_offset,
				    recipe->exit_code_offset };

	if (code.symbols && symbols_load(&symbols, "/proc/kallsyms"))
		facts->routes.problem = "/proc/kallsyms gives no addresses";
	else
		decode_routes(&code, &facts->routes);
	symbols_free(&symbols);
	live_symbols_free(&live);
	host_read_dispatch_facts(recipe->isa, facts);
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

static bool attach(struct probes *probes, struct bpf_program *program, const char *module,
		   const char *function, uint64_t offset)
{
	LIBBPF_OPTS(bpf_kprobe_opts, options, .offset = offset,
		    .retprobe = !strcmp(bpf_program__section_name(program), "kretprobe"));
	/* Other modules may use the same name. */
	bool is_qualified = host_has_module(module);
	char name[2 * FUNCTION_NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s%s", is_qualified ? module : "", is_qualified ? ":" : "",
		 function);

	struct bpf_link *link = bpf_program__attach_kprobe_opts(program, name, &options);

	if (link)
		*vec_push(probes->links) = link;
	return link;
}

static void note_probe(struct probes *probes, struct checkup *checkup, enum probe probe,
		       bool attached, const char *name, const char *purpose)
{
	if (attached) {
		probes->facts.probes |= probe;
		checkup_note(checkup, name, CHECK_OK, NULL, "%s", purpose);
	} else {
		checkup_note(checkup, name, CHECK_WARN,
			     "Boot a kernel built with CONFIG_KPROBE_EVENTS, and leave kprobes and "
			     "ftrace on.",
			     "the %s did not attach (%s): nothing %s", name, strerror(errno),
			     purpose);
	}
}

static void attach_to_dispatch(struct probes *probes, const struct programs *programs, bool can,
			       struct checkup *checkup)
{
	const struct kvmlens_bpf *bpf = programs->bpf;
	const struct routes *routes = &probes->facts.routes;
	enum isa isa = programs->recipe.isa;
	const char *vendor = isa_module(isa);

	note_probe(probes, checkup, PROBE_SLOW_PATH,
		   can && attach(probes, bpf->progs.kvmlens_slow_path, vendor,
				 programs->recipe.exit_handler, 0),
		   "fast path probe", "counts the exits that take the fast path");
	if (!routes->problem)
		note_probe(probes, checkup, PROBE_TABLE,
			   can && attach(probes, bpf->progs.kvmlens_table_branch, vendor,
					 routes->branch_function, routes->branch_offset),
			   "table probe", "counts the branches through the handler table");
	note_probe(probes, checkup, PROBE_CR,
		   can && attach(probes, bpf->progs.kvmlens_cr_call, vendor, cr_handler(isa), 0) &&
			   attach(probes, bpf->progs.kvmlens_cr_return, vendor, cr_handler(isa), 0),
		   "CR probe", "times the handler of control registers");
}

static void attach_all(struct probes *probes, const struct programs *programs,
		       struct checkup *checkup)
{
	const struct kvmlens_bpf *bpf = programs->bpf;
	enum isa isa = programs->recipe.isa;
	/* Such a kprobe would attach all the same, and never run. */
	bool can = host_runs_kprobes();

	errno = EOPNOTSUPP;
	if (probes->extras & WITH_PROBES)
		attach_to_dispatch(probes, programs, can, checkup);
	note_probe(probes, checkup, PROBE_WALKS,
		   can &&
			   attach(probes, bpf->progs.kvmlens_walk, "kvm",
				  "paging64_walk_addr_generic", 0) &&
			   attach(probes, bpf->progs.kvmlens_walk, "kvm",
				  "paging32_walk_addr_generic", 0) &&
			   (isa != ISA_VMX || attach(probes, bpf->progs.kvmlens_walk, "kvm",
						     "ept_walk_addr_generic", 0)),
		   "walk probe", "counts walks of guests' page tables");
}

static void detach_all(struct probes *probes)
{
	vec_each(link, probes->links)
		bpf_link__destroy(*link);
	vec_free(probes->links);
	probes->facts.probes = 0;
}

void probes_switch(struct probes *probes, const struct programs *programs, unsigned extras,
		   struct checkup *checkup)
{
	const struct routes *routes = &probes->facts.routes;

	if (extras & WITH_DISPATCH && !probes->decoded)
		decode(probes, programs);
	if (extras & WITH_DISPATCH && routes->problem)
		checkup_note(checkup, "dispatch code", CHECK_WARN,
			     "Give it CAP_SYSLOG, and set the sysctl kernel.kptr_restrict below 2; "
			     "if both hold, report this as a bug.",
			     "%s: the routes of exits are unknown", routes->problem);
	else if (extras & WITH_DISPATCH)
		checkup_note(checkup, "dispatch code", CHECK_OK, NULL,
			     "the handler table's branch is at %s+%#lx", routes->branch_function,
			     routes->branch_offset);
	if (probes->extras == (extras & ANY_PROBES))
		return;
	detach_all(probes);
	probes->extras = extras & ANY_PROBES;
	if (probes->extras)
		attach_all(probes, programs, checkup);
}

void probes_free(struct probes *probes)
{
	detach_all(probes);
	vec_free(probes->facts.routes.by_code);
}
