#include "profile/profile.h"

#include <string.h>
#include <sys/param.h>

#include "model/vm_label.h"
#include "output/remarks.h"
#include "util/units.h"

const char *const run_state_names[RUN_STATES] = { "on-cpu", "asleep" };

static void add_vcpu(struct profile *profile, const struct group *vm, const struct vcpu *vcpu,
		     const struct filter *filter)
{
	enum isa_id isa = profile->snapshot->host.isa;

	vec_each(row, vcpu->code) {
		uint64_t key[] = { vm->vm->serial, row->key.reason };

		if (row->key.kind < CODE_ASLEEP || !filter_takes_reason(filter, isa, key[1]))
			continue;

		struct profiled_reason *reason = vec_get_wide(profile->reasons, key);
		struct stack_set *set = &reason->states[row->key.kind == CODE_ASLEEP];
		struct weighed_stack *stack = vec_get(set->stacks, row->key.number);

		reason->vm = vm;
		stack->count += row->count;
		stack->ns += row->ns;
		set->count += row->count;
		set->ns += row->ns;
	}
}

static int most_time_first(const void *left, const void *right)
{
	const struct profiled_reason *a = left, *b = right;

	return compare_one_word(&b->states[ON_CPU].ns, &a->states[ON_CPU].ns)
		       ?: compare_one_word(&b->states[ASLEEP].ns, &a->states[ASLEEP].ns)
				  ?: compare_words(a, b, 2);
}

void profile_build(struct profile *profile, const struct snapshot *snapshot,
		   const struct filter *filter)
{
	*profile = (struct profile){ snapshot };
	report_build(&profile->vms, snapshot, filter, WHOLE_HOST, BY_VM);
	vec_each(vm, profile->vms.groups)
		vec_each(vcpu, vm->vm->vcpus)
			if (filter_takes_vcpu(filter, vcpu->id))
				add_vcpu(profile, vm, vcpu, filter);
	vec_each(reason, profile->reasons) {
		reason->reason = reason_of(snapshot->host.isa, reason->key);
		vec_each(vcpu, reason->vm->vm->vcpus) {
			const struct reason_row *row = vec_find(vcpu->rows, reason->key);

			if (row && filter_takes_vcpu(filter, vcpu->id))
				reason->exits += row->tally.exits;
		}
	}
	if (profile->reasons.count)
		qsort(profile->reasons.items, profile->reasons.count,
		      sizeof(struct profiled_reason), most_time_first);
}

void profile_free(struct profile *profile)
{
	vec_each(reason, profile->reasons)
		for (enum run_state state = 0; state < RUN_STATES; state++)
			vec_free(reason->states[state].stacks);
	vec_free(profile->reasons);
	report_free(&profile->vms);
}

static int by_name(const void *left, const void *right)
{
	const struct profiled_function *a = left, *b = right;

	return memcmp(a->name, b->name, MIN(a->length, b->length))
		       ?: (a->length > b->length) - (a->length < b->length);
}

static int most_own_time_first(const void *left, const void *right)
{
	const struct profiled_function *a = left, *b = right;

	return compare_one_word(&b->self_ns, &a->self_ns)
		       ?: compare_one_word(&b->total_ns, &a->total_ns) ?: by_name(a, b);
}

/* A function that is in the stack twice has the stack's time once. */
static void add_frames(function_list *frames, const char *text, const struct weighed_stack *stack)
{
	size_t first = frames->count;

	for (bool is_leaf = false; !is_leaf; text++) {
		struct profiled_function frame = { text, strcspn(text, ";"),
						   .total_ns = stack->ns };

		text += frame.length;
		is_leaf = !*text;
		frame.self_count = is_leaf ? stack->count : 0;
		frame.self_ns = is_leaf ? stack->ns : 0;
		for (size_t i = first; i < frames->count; i++)
			if (!by_name(&frames->items[i], &frame))
				frame.total_ns = 0;
		*vec_push(*frames) = frame;
	}
}

function_list profile_functions(const struct profile *profile, const struct stack_set *set)
{
	function_list functions = { 0 };
	size_t last = 0;

	vec_each(stack, set->stacks)
		add_frames(&functions, stack_text(profile, stack), stack);
	if (!functions.count)
		return functions;
	qsort(functions.items, functions.count, sizeof(*functions.items), by_name);
	for (size_t i = 1; i < functions.count; i++) {
		struct profiled_function *sum = &functions.items[last], *next = &functions.items[i];

		if (by_name(sum, next)) {
			functions.items[++last] = *next;
			continue;
		}
		sum->self_count += next->self_count;
		sum->self_ns += next->self_ns;
		sum->total_ns += next->total_ns;
	}
	functions.count = last + 1;
	qsort(functions.items, functions.count, sizeof(*functions.items), most_own_time_first);
	return functions;
}

char *profile_label(const struct profiled_reason *reason)
{
	char *vm = vm_label(&reason->vm->vm->identity, reason->vm->name_is_shared);

	for (char *at = vm; (at = strchr(at, ';'));)
		*at = ':';

	char *label = format_text("%s;%s%s", vm, reason->reason.name,
				  reason->reason.nested ? " (L2)" : "");

	free(vm);
	return label;
}

char *profile_remarks(const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	if (!profile->reasons.count)
		fprintf(out, "%s\n",
			profile->vms.groups.count ? "No sample found a vCPU out of its guest."
						  : remark_empty(&profile->vms));
	fprintf(out,
		"Times on a CPU are estimates: each sample of %s stands for %s. Sleeps are measured. Guest time, idle halts and waits for a CPU are left out.\n",
		snapshot->stacks->event, say_duration(snapshot->stacks->sample_ns).text);
	if (snapshot->stacks->misses_masked_code)
		fputs("This CPU cannot be sampled while interrupts are off. So the start and the end of each exit, with any fast path, are missing, and a function that turns interrupts on gets the time before it.\n",
		      out);
	if (snapshot->gaps >> GAP_SLEEPS & 1)
		fprintf(out, "%s\n", gap_texts[GAP_SLEEPS].meaning);
	fprintf(out, "Samples dropped: %s.\n", say_count(snapshot->code_rests[REST_DROPPED]).text);
	for (int why = 0; why < SHOWN_LOSSES; why++)
		if (is_loss(snapshot->lost[why]))
			fprintf(out, "Lost: %s %s.\n", say_count(snapshot->lost[why]).text,
				loss_texts[why].meaning);
	fclose(out);
	return allocated(text);
}
