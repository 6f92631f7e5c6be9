#include "arch/x86/decoder/code.h"
#include "arch/x86/decoder/sites.h"
#include "sample_kernel.h"
#include "support.h"

#define INT3 0xcc
#define VMX_HANDLERS 49 /* of 50 entries, one is NULL */

static struct {
	uint8_t text[16384];
	size_t size;
	struct symbols symbols;
	struct kernel_code code;
	unsigned reads, failing_read;
	struct routes routes;
} kernel;

static bool read_text(void *context, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset = address - SAMPLE_ADDRESS;

	(void)context;
	if (++kernel.reads == kernel.failing_read || offset > kernel.size ||
	    size > kernel.size - offset)
		return false;
	memcpy(buffer, kernel.text + offset, size);
	return true;
}

static const struct sample *sample(const char *name)
{
	const struct sample *found = sample_list;

	while (found->offset && strcmp(found->name, name) != 0)
		found++;
	assert_true(found->offset);
	return found;
}

static uint32_t mark_in(const char *name)
{
	return sample(name)[1].offset;
}

static void load(enum isa_id isa, const char *name, const char *role)
{
	struct symbol *last = NULL;

	vec_free(kernel.symbols.functions);
	kernel.size = sample("the_end")->offset;
	assert_in_range(kernel.size, 1, sizeof(kernel.text));
	memcpy(kernel.text, sample_text, kernel.size);
	for (const struct sample *each = sample_list; each->offset; each++) {
		if (!strcmp(each->name, "mark"))
			continue;
		if (last)
			last->size = SAMPLE_ADDRESS + each->offset - last->address;
		last = vec_push(kernel.symbols.functions);
		last->address = SAMPLE_ADDRESS + each->offset;
		last->name = strcmp(each->name, name) ? each->name : role;
	}
	kernel.failing_read = 0;
	kernel.code = (struct kernel_code){ .isa = isa,
					    .symbols = &kernel.symbols,
					    .read = read_text,
					    .vmcb_offset = SAMPLE_VMCB_OFFSET,
					    .exit_code_offset = SAMPLE_EXIT_CODE_OFFSET };
}

static void load_vmx(const char *name)
{
	load(ISA_VMX, name, "vmx_handle_exit");
}

static const struct routes *decode(void)
{
	vec_free(kernel.routes.by_code);
	kernel.reads = 0;
	decode_routes(&kernel.code, &kernel.routes);
	return &kernel.routes;
}

static void assert_decodes(const char *ladder, size_t handlers, enum branch_kind branch)
{
	const struct routes *routes = decode();
	char found[256] = "";

	assert_string_equal(routes->problem ? routes->problem : "", "");
	for (unsigned rung = 1; rung <= routes->by_code.count; rung++)
		vec_each(route, routes->by_code)
			if (route->rung == rung)
				snprintf(found + strlen(found), sizeof(found) - strlen(found),
					 "%s%u", rung > 1 ? " " : "", (unsigned)route->code);
	assert_string_equal(found, ladder);
	assert_int_equal(routes->by_code.count, handlers);
	assert_int_equal(routes->branch, branch);
}

static void assert_refused(const char *words)
{
	const struct routes *routes = decode();
	const char *problem = routes->problem ? routes->problem : "";

	assert_string_equal(strstr(problem, words) ? words : problem, words);
	assert_int_equal(routes->by_code.count, 0);
	assert_int_equal(routes->branch, BRANCH_UNKNOWN);
}

static const char *handler_of(uint64_t code)
{
	const struct route *route = vec_find(kernel.routes.by_code, code);

	return route ? route->handler : "";
}

static const struct {
	const char *name;
	enum branch_kind kind;
} branches[] = {
	{ "with_retpoline", BRANCH_RETPOLINE },   { "with_counting", BRANCH_RETPOLINE },
	{ "with_jump_thunk", BRANCH_JUMP_THUNK }, { "with_plain", BRANCH_PLAIN },
	{ "with_notrack", BRANCH_PLAIN },
};

TEST(each_kind_of_branch_is_told_and_placed_even_under_a_probe)
{
	for (size_t i = 0; i < 2 * COUNT_OF(branches); i++) {
		const char *name = branches[i / 2].name;

		load_vmx(name);
		if (i % 2)
			kernel.text[mark_in(name)] = INT3;
		assert_decodes("32 7 12 49", VMX_HANDLERS,
			       i % 2 ? BRANCH_UNKNOWN : branches[i / 2].kind);
		assert_string_equal(kernel.routes.branch_function, "vmx_handle_exit");
		assert_int_equal(kernel.routes.branch_offset, mark_in(name) - sample(name)->offset);
	}
}

TEST(handlers_are_named_by_the_table_in_few_reads)
{
	load_vmx("with_retpoline");
	decode();
	assert_string_equal(handler_of(12), "on_halt");
	assert_string_equal(handler_of(3), "on_other");
	assert_string_equal(handler_of(13), "");
	assert_string_equal(handler_of(50), "");
	assert_int_equal(kernel.reads, 3);
}

TEST(a_thunk_needs_no_symbol)
{
	load_vmx("with_jump_thunk");
	vec_each(function, kernel.symbols.functions)
		if (!strcmp(function->name, "jump_thunk"))
			function->size = 0;
	assert_decodes("32 7 12 49", VMX_HANDLERS, BRANCH_JUMP_THUNK);
}

TEST(a_kernel_may_have_no_ladder)
{
	static const char *const names[] = { "without_ladder", "through_memory", "with_fine_ibt" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		load_vmx(names[i]);
		assert_decodes("", VMX_HANDLERS, BRANCH_PLAIN);
	}
}

TEST(a_binary_search_is_ranked_by_depth)
{
	load_vmx("searching");
	assert_decodes("0 32 7 12", VMX_HANDLERS, BRANCH_RETPOLINE);
}

TEST(the_dispatch_may_span_functions)
{
	load_vmx("in_two_parts");
	assert_decodes("12", VMX_HANDLERS, BRANCH_PLAIN);
	assert_string_equal(kernel.routes.branch_function, "__vmx_handle_exit.cold");
}

TEST(svm_finds_its_code_through_the_vmcb)
{
	load(ISA_SVM, "svm", "handle_exit");
	assert_decodes("124 1024 96", 0x82, BRANCH_RETPOLINE);
	load(ISA_SVM, "svm", "svm_handle_exit");
	assert_decodes("124 1024 96", 0x82, BRANCH_RETPOLINE);
	assert_string_equal(handler_of(0x400), "on_fault");
	assert_string_equal(kernel.routes.branch_function, "svm_invoke_exit_handler");
}

TEST(a_probe_on_a_rung_is_not_taken_for_the_branch)
{
	load(ISA_SVM, "svm", "svm_handle_exit");
	kernel.text[mark_in("svm_invoke_exit_handler")] = INT3;
	assert_refused("probe");
}

TEST(what_is_unclear_is_a_problem)
{
	static const char *const cases[][2] = {
		{ "absent", "symbols" },
		{ "with_wrong_register", "no branch" },
		{ "with_no_branch", "no branch" },
		{ "without_bound", "no known end" },
		{ "with_range", "one of the handlers" },
		{ "with_lost_code", "cannot be followed" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		load_vmx(cases[i][0]);
		assert_refused(cases[i][1]);
	}
	load_vmx("with_plain");
	kernel.code.exit_code_offset += 8;
	assert_refused("no branch");
	load_vmx("with_plain");
	kernel.text[0]++;
	assert_refused("other than functions");
	load_vmx("with_plain");
	for (kernel.failing_read = 1; kernel.failing_read <= 2; kernel.failing_read++)
		assert_refused("cannot be read");
}

TEST(damaged_code_gives_routes_or_a_problem)
{
	for (int round = 0; round < 300; round++) {
		const char *name = round % 2 ? "with_retpoline" : "searching";

		load_vmx(name);
		for (uint64_t bytes = 1 + random_below(4); bytes; bytes--)
			kernel.text[sample(name)->offset + random_below(128)] = random_below(256);

		const struct routes *routes = decode();

		assert_int_equal(!routes->problem, routes->by_code.count > 0);
	}
}

static enum tristate fenced(const char *name)
{
	load(ISA_VMX, name, "paging64_walk_addr_generic");
	return decode()->walker_is_fenced;
}

TEST(the_walker_is_examined_without_the_dispatch)
{
	assert_int_equal(fenced("walker_fenced"), TRISTATE_YES);
	assert_int_equal(fenced("walker_in_line"), TRISTATE_YES);
	assert_int_equal(fenced("walker_masked"), TRISTATE_NO);
	assert_int_equal(fenced("walker_other"), TRISTATE_UNKNOWN);
	assert_int_equal(fenced("absent"), TRISTATE_UNKNOWN);
}

/* Lists each site of one function as its offset from the mark or the function, and its register. */
static void assert_sites(const char *name, uint32_t origin, const char *wanted)
{
	site_list sites = { 0 };
	char found[256] = "";

	vec_each(function, kernel.symbols.functions)
		function->module =
			function->address == SAMPLE_ADDRESS + sample(name)->offset ? "kvm" : NULL;
	assert_null(find_sites(&kernel.code, "kvm_intel", true, &sites));
	vec_each(site, sites)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%d:%d",
			 site->is_conditional ? "if " : "",
			 origin ? (int)(site->address - SAMPLE_ADDRESS - origin) : 0, site->target);
	assert_string_equal(found, wanted);
	vec_free(sites);
}

TEST(sites_are_the_branches_to_thunks_and_no_others)
{
	static const struct {
		const char *function, *thunk, *sites;
	} cases[] = {
		{ "with_retpoline", "retpoline", "0:0" },
		{ "with_counting", "counting_retpoline", "0:0" },
		{ "with_jump_thunk", "jump_thunk", "0:0" },
		{ "with_wrong_register", "retpoline_r11", "0:11" },
		{ "with_plain", "retpoline", "" },
		{ "with_no_branch", "retpoline", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		load(ISA_VMX, cases[i].thunk, "__x86_indirect_thunk");
		assert_sites(cases[i].function, mark_in(cases[i].function), cases[i].sites);
	}
	load(ISA_VMX, "retpoline", "__x86_indirect_thunk");
	kernel.text[mark_in("with_retpoline")] = INT3; /* another tool's probe */
	assert_sites("with_retpoline", mark_in("with_retpoline"), "0:0");
}

RUN(T(sites_are_the_branches_to_thunks_and_no_others),
    T(each_kind_of_branch_is_told_and_placed_even_under_a_probe),
    T(handlers_are_named_by_the_table_in_few_reads), T(a_thunk_needs_no_symbol),
    T(a_kernel_may_have_no_ladder), T(a_binary_search_is_ranked_by_depth),
    T(the_dispatch_may_span_functions), T(svm_finds_its_code_through_the_vmcb),
    T(a_probe_on_a_rung_is_not_taken_for_the_branch), T(what_is_unclear_is_a_problem),
    T(damaged_code_gives_routes_or_a_problem), T(the_walker_is_examined_without_the_dispatch))
