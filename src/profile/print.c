#include "profile/print.h"

#include <string.h>
#include <sys/param.h>

#include "model/vm_label.h"
#include "output/listing.h"
#include "output/table.h"
#include "util/text.h"
#include "util/units.h"

#define FUNCTIONS_SHOWN 8
#define SETS_SHOWN 12

static const struct listed_field fields[] = {
	{ "vm" },
	{ "vm_id" },
	{ "pid" },
	{ "reason" },
	{ "nested" },
	{ "state" },
	{ NULL, "SELF", true },
	{ NULL, "TOTAL", true },
	{ "function", "FUNCTION" },
	{ "samples" },
	{ "self_ns" },
	{ "total_ns" },
};

struct printing {
	const struct profile *profile;
	size_t top;
};

/* The index counts each state of each reason. */
static void add_functions(struct listing *listing, const void *context, size_t index)
{
	const struct printing *printing = context;
	const struct profiled_reason *reason =
		&printing->profile->reasons.items[index / RUN_STATES];
	const struct vm_identity *vm = &reason->vm->vm->identity;
	enum run_state state = index % RUN_STATES;
	const struct stack_set *set = &reason->states[state];
	function_list functions = profile_functions(printing->profile, set);

	for (size_t i = 0; i < MIN(functions.count, printing->top); i++) {
		const struct profiled_function *function = &functions.items[i];

		if (listing->format == FORMAT_TABLE && !function->self_ns)
			break;
		listing_add(listing, json_of_text(vm->name), json_of_text(vm->id),
			    json_of_number(vm->pid), json_of_text(reason->reason.name),
			    json_boolean(reason->reason.nested),
			    json_of_text(run_state_names[state]),
			    json_of_text(say_share(share_of(function->self_ns, set->ns)).text),
			    json_of_text(say_share(share_of(function->total_ns, set->ns)).text),
			    json_of_format("%.*s", (int)function->length, function->name),
			    json_of_number(state == ON_CPU ? function->self_count : UNKNOWN),
			    json_of_number(function->self_ns), json_of_number(function->total_ns));
	}
	vec_free(functions);
}

static void print_set(FILE *out, const struct printing *printing, size_t index)
{
	const struct profiled_reason *reason =
		&printing->profile->reasons.items[index / RUN_STATES];
	const struct stack_set *set = &reason->states[index % RUN_STATES];
	struct listing table = listing_new(FORMAT_TABLE, json_document(), "rows", fields);
	char *vm = vm_label(&reason->vm->vm->identity, reason->vm->name_is_shared);

	fprintf(out, "\n%s, %s%s, %s exits: ", vm, reason->reason.name,
		reason->reason.nested ? " (L2)" : "", say_count(reason->exits).text);
	if (index % RUN_STATES == ON_CPU)
		fprintf(out, "about %s on a CPU, in %s sample%s\n", say_duration(set->ns).text,
			say_count(set->count).text, set->count == 1 ? "" : "s");
	else
		fprintf(out, "%s asleep\n", say_duration(set->ns).text);
	add_functions(&table, printing, index);
	listing_print(out, &table);
	free(vm);
}

struct sized_set {
	uint64_t ns, index;
};

static int longest_first(const void *a, const void *b)
{
	return compare_words(b, a, 2);
}

static void print_table(FILE *out, const struct profile *profile, size_t top)
{
	struct printing printing = { profile, top == SIZE_MAX ? FUNCTIONS_SHOWN : top };
	VEC(struct sized_set) sets = { 0 };

	for (size_t i = 0; i < profile->reasons.count * RUN_STATES; i++) {
		uint64_t ns = profile->reasons.items[i / RUN_STATES].states[i % RUN_STATES].ns;

		if (ns)
			*vec_push(sets) = (struct sized_set){ ns, i };
	}
	if (sets.count)
		qsort(sets.items, sets.count, sizeof(*sets.items), longest_first);
	table_print_span(out, profile->snapshot);
	for (size_t i = 0; i < MIN(sets.count, SETS_SHOWN); i++)
		print_set(out, &printing, sets.items[i].index);
	fputc('\n', out);
	if (sets.count > SETS_SHOWN)
		fprintf(out, "%zu shorter lists are left out; choose with --vm and --reason.\n",
			sets.count - SETS_SHOWN);
	vec_free(sets);
}

static void print_folded(FILE *out, const struct profile *profile)
{
	locale_t before = uselocale(text_file_locale());

	vec_each(reason, profile->reasons) {
		char *label = profile_label(reason);

		for (enum run_state state = 0; state < RUN_STATES; state++)
			vec_each(stack, reason->states[state].stacks)
				fprintf(out, "%s;%s%s %lu\n", label, stack_text(profile, stack),
					state == ASLEEP ? ";[asleep]" : "", stack->ns);
		free(label);
	}
	uselocale(before);
}

static json_t *document_of(const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	json_t *document = json_of_span(snapshot), *vms = json_array(), *reasons = json_array();

	vec_each(group, profile->vms.groups)
		json_push(vms, json_of_whole_vm(snapshot, group->vm));
	vec_each(reason, profile->reasons) {
		const struct vm_identity *vm = &reason->vm->vm->identity;
		bool sees_sleeps = !(snapshot->gaps >> GAP_SLEEPS & 1);

		json_push(reasons,
			  json_pack("{so so so so sb so so so so}", "vm", json_of_text(vm->name),
				    "vm_id", json_of_text(vm->id), "pid", json_of_number(vm->pid),
				    "reason", json_of_text(reason->reason.name), "nested",
				    reason->reason.nested, "exits", json_of_number(reason->exits),
				    "samples", json_of_number(reason->states[ON_CPU].count),
				    "on_cpu_ns", json_of_number(reason->states[ON_CPU].ns),
				    "asleep_ns",
				    json_of_number(sees_sleeps ? reason->states[ASLEEP].ns
							       : UNKNOWN)));
	}
	json_put(document, "vms", vms);
	json_put(document, "sampling",
		 json_pack("{ss so sb so so so}", "event", snapshot->stacks->event, "sample_ns",
			   json_of_number(snapshot->stacks->sample_ns), "misses_interrupts_off",
			   snapshot->stacks->misses_masked_code, "dropped",
			   json_of_number(snapshot->code_rests[REST_DROPPED]), "in_guest",
			   json_of_number(snapshot->code_rests[REST_IN_GUEST]), "polling",
			   json_of_number(snapshot->code_rests[REST_POLLING])));
	json_put(document, "reasons", reasons);
	return document;
}

void profile_print(FILE *out, enum format format, const struct profile *profile, size_t top)
{
	char *remarks = profile_remarks(profile);

	if (format == FORMAT_TABLE) {
		print_table(out, profile, top);
	} else if (format == FORMAT_FOLDED) {
		print_folded(out, profile);
	} else {
		struct listing listing = listing_new(format, document_of(profile), "rows", fields);

		listing_stream(out, &listing,
			       &(struct batches){ add_functions, &(struct printing){ profile, top },
						  profile->reasons.count * RUN_STATES });
	}
	for (char *rest = remarks, *line; (line = strsep(&rest, "\n")) && *line;)
		if (format == FORMAT_TABLE)
			text_print_wrapped(out, 0, line);
		else if (format != FORMAT_JSON)
			fprintf(stderr, "kvmlens: %s\n", line);
	free(remarks);
}
