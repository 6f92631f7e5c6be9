#include "html/flame_graph.h"
#include "profile/print.h"
#include "support.h"

static char *texts[] = { "run;handle;walk", "run;handle", "run;walk;walk", "run;walker", "nap" };
static const struct stacks stacks = { { texts, COUNT_OF(texts) }, "cycles", 1000 };
static const struct filter everything;

static void add_stack(struct snapshot *snapshot, uint64_t serial, uint64_t id, uint64_t reason,
		      enum code_kind kind, uint64_t index, uint64_t count)
{
	struct vm *vm = add_exits(snapshot, serial, id, reason, 1, PART_KERNEL, 1);

	snprintf(vm->identity.name, sizeof(vm->identity.name), "vm;<%lu>", serial);
	code_row_add(
		vec_find(vm->vcpus, id),
		&(struct code_row){ { kind, index, reason }, count, count * stacks.sample_ns });
}

static struct snapshot empty(void)
{
	return (struct snapshot){ .host.isa = ISA_SVM, .duration_ns = 1, .stacks = &stacks };
}

TEST(a_function_has_its_own_time_and_once_that_of_its_callees)
{
	struct snapshot snapshot = empty();
	struct profile profile;
	char found[256] = "";

	for (uint64_t index = 0; index < 4; index++)
		add_stack(&snapshot, 1, index % 2, SVM_CPUID, CODE_ON_CPU, index, 1 << index);
	profile_build(&profile, &snapshot, &everything);

	function_list functions = profile_functions(&profile, profile.reasons.items->states);

	vec_each(function, functions)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%.*s %lu/%lu ",
			 (int)function->length, function->name, function->self_count,
			 function->total_ns / stacks.sample_ns);
	assert_string_equal(found, "walker 8/8 walk 5/5 handle 2/3 run 0/15 ");
	vec_free(functions);
	profile_free(&profile);
	snapshot_clear(&snapshot);
}

static char *printed(const struct profile *profile, enum format format)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (format == FORMAT_HTML)
		html_print_flame_graphs(out, profile, "1");
	else
		profile_print(out, format, profile, SIZE_MAX);
	fclose(out);
	return text;
}

/* Follows the page's frames, and checks that no frame's children are wider than it. */
static void assert_frames_fit(const char *page)
{
	double widths[16] = { 0 };
	size_t depth = 0;

	for (const char *at = page; (at = strstr(at, "div")); at++)
		if (at[-1] == '<') {
			widths[depth] += depth ? strtod(strstr(at, "--w:") + 4, NULL) : 0;
			assert_true(widths[depth] <= 100.0001);
			widths[++depth] = 0;
		} else if (at[-1] == '/') {
			depth--;
		}
	assert_int_equal(depth, 0);
}

TEST(folded_stacks_hold_all_the_time_and_the_frames_of_the_page_nest)
{
	for (int round = 0; round < 30; round++) {
		struct snapshot snapshot = empty();
		struct profile profile;
		uint64_t ns = 0;

		for (int i = 0; i < 40; i++) {
			uint64_t count = 1 + random_magnitude(20);

			add_stack(&snapshot, 1 + random_below(3), random_below(2),
				  random_below(2) ? SVM_CPUID : SVM_MSR,
				  CODE_ASLEEP + random_below(2), random_below(COUNT_OF(texts)),
				  count);
			ns += count * stacks.sample_ns;
		}
		profile_build(&profile, &snapshot, &everything);

		char *folded = printed(&profile, FORMAT_FOLDED),
		     *page = printed(&profile, FORMAT_HTML);

		for (char *rest = folded, *line; (line = strsep(&rest, "\n")) && *line;) {
			assert_memory_equal(line, "vm:<", 4);
			ns -= strtoull(strrchr(line, ' '), NULL, 10);
		}
		assert_int_equal(ns, 0);
		assert_null(strstr(page, "vm:<"));
		assert_frames_fit(page);
		free(folded);
		free(page);
		profile_free(&profile);
		snapshot_clear(&snapshot);
	}
}

RUN(T(a_function_has_its_own_time_and_once_that_of_its_callees),
    T(folded_stacks_hold_all_the_time_and_the_frames_of_the_page_nest))
