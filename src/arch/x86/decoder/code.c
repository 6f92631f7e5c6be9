#include "arch/x86/decoder/code.h"

#include <stdio.h>

#include "arch/x86/decoder/page_walker.h"
#include "arch/x86/decoder/walk.h"

#define LAST_VMX_CODE 127
#define LAST_SVM_CODE 0x40f

/* Where one exit code ends up. A code with neither a rung nor the table has no handler. */
struct destination {
	uint64_t code;
	bool takes_table;
	uint64_t rung_address;
	unsigned depth; /* the rungs that the code passes, including its own */
};

struct survey {
	const struct kernel_code *kernel;
	struct dispatch *dispatch;
	struct table_branch branch;
	VEC(struct destination) destinations;
};

static const struct symbol *find_entry(const struct kernel_code *kernel)
{
	if (kernel->isa == ISA_VMX)
		return find_function(kernel, "vmx_handle_exit", "kvm_intel");
	if (kernel->isa != ISA_SVM)
		return NULL;

	const struct symbol *entry = find_function(kernel, "svm_handle_exit", "kvm_amd");

	/* The function's name in older kernels. */
	return entry ? entry : find_function(kernel, "handle_exit", "kvm_amd");
}

/* KVM compares a code for other purposes too. The rung is the match that bypasses the table. */
static const char *find_rung(struct survey *survey, struct destination *destination,
			     const struct walk *walk)
{
	for (size_t i = 0; i < walk->match_count; i++) {
		struct walk other =
			dispatch_walk(survey->dispatch, destination->code, walk->matches[i]);

		if (other.problem)
			return other.problem;
		if (!other.branch.address)
			continue;
		if (destination->rung_address)
			return "an exit code has more than one direct call";
		destination->rung_address = walk->matches[i];
	}
	return NULL;
}

static const char *follow_code(struct survey *survey, uint64_t code)
{
	struct walk walk = dispatch_walk(survey->dispatch, code, 0);
	struct destination *destination = vec_push(survey->destinations);

	destination->code = code;
	destination->takes_table = walk.branch.address;
	if (walk.problem)
		return walk.problem;
	if (!destination->takes_table)
		return find_rung(survey, destination, &walk);
	if (survey->branch.address && (survey->branch.address != walk.branch.address ||
				       survey->branch.table != walk.branch.table))
		return "more than one branch goes through a table";
	survey->branch = walk.branch;
	return NULL;
}

static const char *follow_codes(struct survey *survey)
{
	uint64_t last = survey->kernel->isa == ISA_SVM ? LAST_SVM_CODE : LAST_VMX_CODE;

	/* SVM has no codes between 0xff and 0x400. */
	for (uint64_t code = 0; code <= last; code = code == 0xff ? 0x400 : code + 1) {
		const char *problem = follow_code(survey, code);

		if (problem)
			return problem;
	}
	if (!survey->branch.address)
		return "no branch through the handler table was found";

	/* Drop the codes past the table's end, so that nothing beyond the table is read. */
	struct destination *destinations = survey->destinations.items;

	while (!destinations[survey->destinations.count - 1].takes_table &&
	       !destinations[survey->destinations.count - 1].rung_address)
		survey->destinations.count--;
	return destinations[survey->destinations.count - 1].code == last
		       ? "the handler table has no known end"
		       : NULL;
}

static const char *measure_depths(struct survey *survey)
{
	vec_each(destination, survey->destinations) {
		if (!destination->rung_address)
			continue;

		const char *problem = dispatch_walk(survey->dispatch, destination->code, 0).problem;

		if (problem)
			return problem;
		vec_each(other, survey->destinations)
			destination->depth +=
				other->rung_address &&
				dispatch_passed(survey->dispatch, other->rung_address);
	}
	return NULL;
}

/* In a binary search, several rungs are equally deep. Such rungs are ordered by address. */
static unsigned rung_of(const struct survey *survey, const struct destination *destination)
{
	unsigned rung = 0;

	if (!destination->rung_address)
		return 0;
	vec_each(other, survey->destinations)
		rung += other->rung_address &&
			(other->depth != destination->depth
				 ? other->depth < destination->depth
				 : other->rung_address <= destination->rung_address);
	return rung;
}

static const char *name_handlers(const struct survey *survey, struct routes *routes)
{
	const struct kernel_code *kernel = survey->kernel;
	size_t entries = survey->destinations.items[survey->destinations.count - 1].code + 1;
	uint64_t table[LAST_SVM_CODE + 1];

	if (!kernel->read(kernel->context, survey->branch.table, table, entries * sizeof(*table)))
		return "the handler table cannot be read";
	vec_each(destination, survey->destinations) {
		if (!table[destination->code])
			continue;

		const struct symbol *handler = function_holding(kernel, table[destination->code]);

		if (!handler || handler->address != table[destination->code])
			return "the handler table holds something other than functions";
		if (!destination->takes_table && !destination->rung_address)
			return "the way to one of the handlers was not found";

		struct route *route = vec_get(routes->by_code, destination->code);

		route->rung = rung_of(survey, destination);
		snprintf(route->handler, sizeof(route->handler), "%s", handler->name);
	}
	return routes->by_code.count ? NULL : "the handler table is empty";
}

static const char *survey_routes(struct survey *survey, struct routes *routes)
{
	const char *problem = follow_codes(survey);

	if (!problem)
		problem = measure_depths(survey);
	if (!problem)
		problem = name_handlers(survey, routes);
	if (problem) {
		vec_free(routes->by_code);
		return problem;
	}

	const struct symbol *function = function_holding(survey->kernel, survey->branch.address);

	routes->branch = survey->branch.kind;
	routes->branch_offset = survey->branch.address - function->address;
	snprintf(routes->branch_function, sizeof(routes->branch_function), "%s", function->name);
	return NULL;
}

void decode_routes(const struct kernel_code *code, struct routes *routes)
{
	const struct symbol *entry = find_entry(code);

	*routes = (struct routes){ .walker_is_fenced = page_walker_is_fenced(code) };
	if (!entry) {
		routes->problem = "the kernel's symbols lack KVM's exit handler";
		return;
	}

	struct survey survey = { .kernel = code, .dispatch = dispatch_open(code, entry) };

	routes->problem = survey_routes(&survey, routes);
	dispatch_close(survey.dispatch);
	vec_free(survey.destinations);
}
