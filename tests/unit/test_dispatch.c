#include <jansson.h>

#include "output/output.h"
#include "support.h"

#define ALL_PROBES (PROBE_SLOW_PATH | PROBE_TABLE | PROBE_CR | PROBE_WALKS)
#define NO_HANDLER 0x99

static struct route routes[] = { { SVM_CPUID, 0, "kvm_emulate_cpuid" },
				 { SVM_MSR, 1, "msr_interception" } };

static struct dispatch_facts facts_with(unsigned probes, enum branch_kind branch)
{
	return (struct dispatch_facts){ .routes = { .by_code = { routes, COUNT_OF(routes), 0 },
						    .branch = branch },
					.has_fast_path = true,
					.probes = probes,
					.costs = { 20000, 250 } };
}

static struct dispatch_row row_of(const struct dispatch_facts *facts, uint64_t key,
				  struct probe_counts probed)
{
	struct snapshot snapshot = { .host.isa = ISA_SVM, .dispatch = facts };
	struct group group = { .group_key.key = key,
			       .reason = reason_of(ISA_SVM, key),
			       .probed = probed };

	for (int way = 0; way < WAYS; way++)
		group.tally.exits += probed.exits[way];
	return dispatch_of(&snapshot, &group);
}

#define assert_figure(row, index, wanted, wanted_source)                                           \
	do {                                                                                       \
		assert_int_equal((row).figures[index].value, wanted);                              \
		assert_int_equal((row).figures[index].source, wanted_source);                      \
	} while (0)

TEST(amds_fast_path_is_counted_with_probes_and_unknown_without)
{
	struct probe_counts probed = { .exits = { [WAY_FAST] = 700, [WAY_ELSE] = 300 } };
	struct dispatch_facts facts = facts_with(ALL_PROBES, BRANCH_RETPOLINE);
	struct dispatch_row row = row_of(&facts, SVM_MSR, probed);

	assert_figure(row, FIGURE_FAST_PATH, 700, SOURCE_COUNTED);
	assert_figure(row, FIGURE_DIRECT, 300, SOURCE_DECODED);
	assert_figure(row, FIGURE_THUNK_HITS, 0, SOURCE_COUNTED);
	facts.probes = 0;
	row = row_of(&facts, SVM_MSR, probed);
	assert_figure(row, FIGURE_FAST_PATH, UNKNOWN, SOURCE_NONE);
	assert_figure(row, FIGURE_DIRECT, UNKNOWN, SOURCE_NONE);
	assert_figure(row, FIGURE_THUNK_HITS, 0, SOURCE_DECODED);
	assert_figure(row, FIGURE_WALKS, UNKNOWN, SOURCE_NONE);
}

TEST(the_ways_add_up_to_the_exits_with_any_probes)
{
	const uint64_t keys[] = { SVM_CPUID, SVM_MSR, NO_HANDLER };

	for (int i = 0; i < 2000; i++) {
		struct dispatch_facts facts =
			facts_with(random_below(ALL_PROBES + 1), random_below(4));
		uint64_t key = keys[random_below(COUNT_OF(keys))], sum = 0;
		struct probe_counts probed = { 0 };

		probed.exits[key == SVM_CPUID ? WAY_TABLE : WAY_ELSE] = random_magnitude(30);
		probed.exits[WAY_FAST] = key == SVM_MSR ? random_magnitude(30) : 0;
		if (random_below(2)) {
			key |= KEY_NESTED;
			probed.exits[WAY_REFLECTED] = random_magnitude(30);
		}

		struct dispatch_row row = row_of(&facts, key, probed);

		for (int figure = FIGURE_FAST_PATH; figure <= FIGURE_OTHER; figure++)
			sum = add_known(sum, row.figures[figure].value);
		if (facts.probes & PROBE_SLOW_PATH || sum != UNKNOWN)
			assert_int_equal(sum, row.figures[FIGURE_EXITS].value);
		for (int figure = 0; figure < FIGURES; figure++)
			assert_int_equal(row.figures[figure].value == UNKNOWN,
					 row.figures[figure].source == SOURCE_NONE);
	}
}

TEST(only_the_first_field_of_the_mitigation_stands_in_for_a_covered_branch)
{
	struct probe_counts probed = { .exits[WAY_TABLE] = 10 };
	struct dispatch_facts facts = facts_with(ALL_PROBES, BRANCH_UNKNOWN);

	strcpy(facts.mitigation, "Mitigation: Retpolines; IBPB: conditional");
	assert_figure(row_of(&facts, SVM_CPUID, probed), FIGURE_THUNK_HITS, 10, SOURCE_INFERRED);
	strcpy(facts.mitigation, "Mitigation: Enhanced / Automatic IBRS; BHI: Retpoline");
	assert_figure(row_of(&facts, SVM_CPUID, probed), FIGURE_THUNK_HITS, UNKNOWN, SOURCE_NONE);
	facts.routes.branch = BRANCH_PLAIN;
	assert_figure(row_of(&facts, SVM_CPUID, probed), FIGURE_THUNK_HITS, 0, SOURCE_DECODED);
}

TEST(undecoded_routes_are_unknown_and_never_zero)
{
	struct dispatch_facts facts = { .routes.problem = "no symbols", .probes = PROBE_SLOW_PATH };
	struct dispatch_row row =
		row_of(&facts, SVM_CPUID, (struct probe_counts){ .exits[WAY_ELSE] = 5 });

	assert_null(row.handler);
	assert_figure(row, FIGURE_FAST_PATH, 0, SOURCE_COUNTED);
	for (int figure = FIGURE_DIRECT; figure < FIGURES; figure++)
		assert_figure(row, figure, UNKNOWN, SOURCE_NONE);
}

TEST(a_vm_that_toggles_fb_clear_makes_three_msr_accesses_an_exit)
{
	struct dispatch_facts facts = facts_with(0, BRANCH_RETPOLINE);
	struct snapshot snapshot = { .dispatch = &facts, .duration_ns = 2000000000 };
	struct filter everything = { 0 };
	struct ladder_study study;
	struct report rows, vms;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	double toggled, plain;
	const char *verdict;

	add_exits(&snapshot, 1, 0, SVM_CPUID, 1000, PART_KERNEL, 1000)->config.toggles_fb_clear =
		TRISTATE_YES;
	add_exits(&snapshot, 2, 0, SVM_CPUID, 1000, PART_KERNEL, 1000)->config.toggles_fb_clear =
		TRISTATE_NO;
	add_exits(&snapshot, 3, 0, SVM_MSR, 1000, PART_KERNEL, 1000);
	report_build(&rows, &snapshot, &everything, WHOLE_HOST, BY_REASON | BY_DISPATCH);
	report_build(&vms, &snapshot, &everything, WHOLE_HOST, BY_VM);
	study_ladder(&study, &snapshot, &everything, WHOLE_HOST);
	json_print_dispatch(out, &(struct page){ &rows, &vms, SIZE_MAX, false, true, &study,
						 &(struct thunk_study){ 0 } });
	fclose(out);

	json_t *object = json_loads(text, 0, NULL);

	assert_int_equal(json_unpack(object, "{s[{sF}{sF}{sn}] s{ss}}", "vms",
				     "fb_clear_msr_accesses_per_s", &toggled,
				     "fb_clear_msr_accesses_per_s", &plain,
				     "fb_clear_msr_accesses_per_s", "what_if", "verdict", &verdict),
			 0);
	assert_true(toggled == 1500 && plain == 0);
	/* 2,000 thunks of 20 ns, less 1,000 compares, out of 3 ms. */
	assert_int_equal(study.what_if.best_saved_ns, 39750);
	assert_non_null(strstr(verdict, "1.3%"));
	json_decref(object);
	free(text);
	what_if_free(&study.what_if);
	report_free(&rows);
	report_free(&vms);
	snapshot_clear(&snapshot);
}

RUN(T(amds_fast_path_is_counted_with_probes_and_unknown_without),
    T(the_ways_add_up_to_the_exits_with_any_probes),
    T(only_the_first_field_of_the_mitigation_stands_in_for_a_covered_branch),
    T(undecoded_routes_are_unknown_and_never_zero),
    T(a_vm_that_toggles_fb_clear_makes_three_msr_accesses_an_exit))
