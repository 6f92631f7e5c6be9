/*
 * Conditional constant propagation: a branch that the exit code decides goes one way, any other
 * goes both, and where paths join, only what holds on all of them is kept.
 */
#include "arch/x86/decoder/walk.h"

#include <string.h>

#include "arch/x86/decoder/state.h"
#include "arch/x86/decoder/thunk.h"

#define MAX_FUNCTIONS 16
#define MAX_STEPS 2000000 /* in all walks together */
#define ENDBR_SIZE 4

/* Where a direct call or jump leads. */
enum callee {
	CALLEE_OTHER,
	CALLEE_DISPATCH,
	CALLEE_KEEPS_REGISTERS,
	CALLEE_NEVER_RETURNS,
};

struct step {
	struct instruction instruction;
	struct function *function;
	uint64_t address, target;
	enum callee callee;
	bool thunk_is_read, is_probed, is_queued;
	struct thunk thunk;
	unsigned passed_in, joined_in; /* the numbers of walks */
	struct machine *joined;        /* only where a branch leads */
};

struct function {
	const struct symbol *symbol;
	uint8_t *bytes;
	struct step **steps; /* by offset */
};

struct dispatch {
	struct given_exit given;
	uint64_t entry, denied;
	struct function functions[MAX_FUNCTIONS];
	size_t function_count, steps_taken;
	VEC(struct step *) queue;
	unsigned walks;
	struct walk walk;
};

static void give_up(struct dispatch *dispatch, const char *problem)
{
	if (!dispatch->walk.problem)
		dispatch->walk.problem = problem;
}

static bool holds(const struct symbol *symbol, uint64_t address)
{
	return address - symbol->address < symbol->size;
}

static struct function *function_at(struct dispatch *dispatch, uint64_t address)
{
	const struct kernel_code *kernel = dispatch->given.kernel;

	for (size_t i = 0; i < dispatch->function_count; i++)
		if (holds(dispatch->functions[i].symbol, address))
			return &dispatch->functions[i];

	const struct symbol *symbol = function_holding(kernel, address);
	uint8_t *bytes = symbol && dispatch->function_count < MAX_FUNCTIONS
				 ? read_function(kernel, symbol)
				 : NULL;

	if (!bytes) {
		give_up(dispatch, "the dispatch code cannot be read");
		return NULL;
	}

	struct function *function = &dispatch->functions[dispatch->function_count++];

	*function = (struct function){ symbol, bytes,
				       allocated(calloc(symbol->size, sizeof(struct step *))) };
	return function;
}

static enum callee callee_of(const struct symbol *function)
{
	static const struct {
		const char *name;
		enum callee callee;
	} known[] = {
		{ "vmx_handle_exit", CALLEE_DISPATCH },
		{ "__vmx_handle_exit", CALLEE_DISPATCH },
		{ "svm_handle_exit", CALLEE_DISPATCH },
		{ "handle_exit", CALLEE_DISPATCH },
		{ "svm_invoke_exit_handler", CALLEE_DISPATCH },
		{ "vmread_error_trampoline", CALLEE_KEEPS_REGISTERS },
		{ "preempt_schedule_thunk", CALLEE_KEEPS_REGISTERS },
		{ "preempt_schedule_notrace_thunk", CALLEE_KEEPS_REGISTERS },
		{ "__SCT__preempt_schedule", CALLEE_KEEPS_REGISTERS },
		{ "__SCT__preempt_schedule_notrace", CALLEE_KEEPS_REGISTERS },
		{ "__stack_chk_fail", CALLEE_NEVER_RETURNS },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (function_is(function, known[i].name))
			return known[i].callee;
	return CALLEE_OTHER;
}

/* The first instruction, or the one after ENDBR or the NOP that has replaced it. */
static bool is_ftrace_site(const struct step *step)
{
	const struct function *function = step->function;
	uint64_t offset = step->address - function->symbol->address;

	if (strstr(function->symbol->name, ".cold"))
		return false;
	return !offset || (offset == ENDBR_SIZE &&
			   decode_instruction(function->bytes, offset, 0).operation == OP_NOP);
}

static bool is_branch(const struct instruction *instruction)
{
	return instruction->operation == OP_CALL || instruction->operation == OP_JUMP ||
	       instruction->operation == OP_JUMP_IF;
}

static void resolve_target(const struct kernel_code *kernel, struct step *step)
{
	bool is_call = step->instruction.operation == OP_CALL;
	uint64_t target = step->instruction.first.number;
	const struct symbol *function =
		is_call ? called_function(kernel, target) : function_holding(kernel, target);

	step->callee = callee_of(function);
	step->target = function && function->address > target ? function->address : target;
	if (is_call && step->callee == CALLEE_OTHER && is_ftrace_site(step))
		step->callee = CALLEE_KEEPS_REGISTERS;
}

/* Returns NULL past the function's end, where a call that never returns can lead. */
static struct step *step_at(struct dispatch *dispatch, struct function *function, uint64_t address)
{
	if (!function || !holds(function->symbol, address))
		return NULL;

	uint64_t offset = address - function->symbol->address;

	if (function->steps[offset])
		return function->steps[offset];

	struct step *step = allocated(calloc(1, sizeof(*step)));

	step->function = function;
	step->address = address;
	step->instruction = decode_instruction(function->bytes + offset,
					       function->symbol->size - offset, address);
	if (is_branch(&step->instruction) && step->instruction.first.type == OPERAND_NUMBER)
		resolve_target(dispatch->given.kernel, step);
	return function->steps[offset] = step;
}

static void join(struct dispatch *dispatch, uint64_t address, const struct machine *machine)
{
	struct step *step = step_at(dispatch, function_at(dispatch, address), address);

	if (!step)
		return;
	if (!step->joined)
		step->joined = allocated(malloc(sizeof(*step->joined)));
	if (step->joined_in != dispatch->walks) {
		step->joined_in = dispatch->walks;
		step->is_queued = false;
		*step->joined = *machine;
	} else if (!machine_meet(step->joined, machine)) {
		return;
	}
	if (!step->is_queued)
		*vec_push(dispatch->queue) = step;
	step->is_queued = true;
}

/* The result's address is 0 unless the step branches to the handler. */
static struct table_branch as_table_branch(struct dispatch *dispatch, struct step *step,
					   const struct machine *machine)
{
	struct table_branch branch = { .kind = BRANCH_PLAIN };
	struct value target = { 0 };

	if (step->instruction.first.type != OPERAND_NUMBER) {
		target = machine_read(machine, &dispatch->given, &step->instruction.first);
	} else if (step->callee == CALLEE_OTHER && machine_holds_handler(machine)) {
		if (!step->thunk_is_read)
			step->thunk =
				thunk_at(dispatch->given.kernel, step->instruction.first.number);
		step->thunk_is_read = true;
		branch.kind = step->thunk.kind;
		if (branch.kind != BRANCH_UNKNOWN)
			target = machine->registers[step->thunk.target];
	}
	if (target.kind == VALUE_HANDLER) {
		branch.address = step->address;
		branch.table = target.bits;
	}
	return branch;
}

static void reach_table(struct dispatch *dispatch, struct table_branch branch)
{
	if (dispatch->walk.branch.address && dispatch->walk.branch.address != branch.address)
		give_up(dispatch, "more than one branch goes through a table");
	dispatch->walk.branch = branch;
}

/*
 * A kprobe replaces only an instruction's first byte. The handler may be loaded well before its
 * branch, so the probe is on the branch only if some first byte makes the rest a branch to the
 * handler.
 */
static bool uncover_branch(struct dispatch *dispatch, struct step *step,
			   const struct machine *machine)
{
	static const uint8_t first_bytes[] = { 0xe8, 0xff, 0x41, 0x2e, 0x3e, 0x0f };
	uint64_t offset = step->address - step->function->symbol->address;
	size_t size = step->function->symbol->size - offset;
	uint8_t bytes[MAX_INSTRUCTION_SIZE];

	size = size < sizeof(bytes) ? size : sizeof(bytes);
	memcpy(bytes, step->function->bytes + offset, size);
	for (size_t i = 0; i < sizeof(first_bytes); i++) {
		struct step trial = *step;

		bytes[0] = first_bytes[i];
		trial.instruction = decode_instruction(bytes, size, step->address);
		if (trial.instruction.operation == OP_LFENCE ||
		    (is_branch(&trial.instruction) &&
		     as_table_branch(dispatch, &trial, machine).address)) {
			step->instruction = trial.instruction;
			step->is_probed = true;
			return true;
		}
	}
	return false;
}

static void note_match(struct dispatch *dispatch, uint64_t address)
{
	struct walk *walk = &dispatch->walk;

	for (size_t i = 0; i < walk->match_count; i++)
		if (walk->matches[i] == address)
			return;
	if (walk->match_count == MAX_MATCHES)
		give_up(dispatch, "the dispatch code is too intricate");
	else
		walk->matches[walk->match_count++] = address;
}

static enum tristate is_taken(struct dispatch *dispatch, const struct step *step,
			      const struct machine *machine)
{
	unsigned condition = step->instruction.condition;

	if ((condition & ~1U) == IF_EQUAL && machine->flags.from_code &&
	    machine_decide(machine, IF_EQUAL) == TRISTATE_YES) {
		note_match(dispatch, step->address);
		condition ^= step->address == dispatch->denied;
	}
	return machine_decide(machine, condition);
}

/* Returns true if the step is the table's branch, after which nothing matters. */
static bool take_branch(struct dispatch *dispatch, struct step *step, const struct machine *machine)
{
	if (step->callee == CALLEE_DISPATCH && step->instruction.operation == OP_CALL) {
		struct machine inside = *machine;

		machine_enter_call(&inside);
		join(dispatch, step->target, &inside);
		return false;
	}
	if (step->callee == CALLEE_DISPATCH) {
		join(dispatch, step->target, machine);
		return false;
	}

	struct table_branch branch = as_table_branch(dispatch, step, machine);

	if (step->is_probed)
		branch.kind = BRANCH_UNKNOWN;
	if (branch.address)
		reach_table(dispatch, branch);
	return branch.address;
}

/* Returns true if the next instruction runs. */
static bool take_step(struct dispatch *dispatch, struct step *step, struct machine *machine)
{
	if (step->instruction.operation == OP_BREAKPOINT &&
	    !(machine_holds_handler(machine) && uncover_branch(dispatch, step, machine))) {
		give_up(dispatch, "another tool's probe hides part of the dispatch code");
		return false;
	}
	switch (step->instruction.operation) {
	case OP_INVALID:
		/* FineIBT fails its check of the handler by jumping into an instruction. */
		if (!machine_holds_handler(machine))
			give_up(dispatch, "the dispatch code has an unknown instruction");
		return false;
	case OP_END:
		return false;
	case OP_JUMP:
		take_branch(dispatch, step, machine);
		return false;
	case OP_JUMP_IF: {
		enum tristate taken = is_taken(dispatch, step, machine);

		if (step->instruction.condition == IF_OTHER)
			machine_execute(machine, &dispatch->given, &step->instruction);
		if (taken != TRISTATE_NO)
			take_branch(dispatch, step, machine);
		return taken != TRISTATE_YES;
	}
	case OP_CALL:
		if (take_branch(dispatch, step, machine) || step->callee == CALLEE_NEVER_RETURNS)
			return false;
		if (step->callee != CALLEE_KEEPS_REGISTERS)
			machine_skip_call(machine);
		return true;
	default:
		if (!machine_execute(machine, &dispatch->given, &step->instruction))
			give_up(dispatch, "the exit code cannot be followed through the dispatch");
		return true;
	}
}

static void run_from(struct dispatch *dispatch, struct step *step)
{
	struct machine machine = *step->joined;

	step->is_queued = false;
	while (step && !dispatch->walk.problem) {
		if (++dispatch->steps_taken > MAX_STEPS)
			give_up(dispatch, "the dispatch code is too intricate");
		step->passed_in = dispatch->walks;
		if (!take_step(dispatch, step, &machine))
			return;
		step = step_at(dispatch, step->function, step->address + step->instruction.length);
		if (step && step->joined) {
			join(dispatch, step->address, &machine);
			return;
		}
	}
}

/* The lowest address first, which mostly finishes the paths into a join before those out of it. */
static struct step *dequeue(struct dispatch *dispatch)
{
	struct step **lowest = dispatch->queue.items;

	vec_each(step, dispatch->queue)
		if ((*step)->address < (*lowest)->address)
			lowest = step;

	struct step *next = *lowest;

	*lowest = dispatch->queue.items[--dispatch->queue.count];
	return next;
}

struct walk dispatch_walk(struct dispatch *dispatch, uint64_t code, uint64_t denied)
{
	struct machine machine = machine_at_entry();

	dispatch->given.code = code;
	dispatch->denied = denied;
	dispatch->walk = (struct walk){ 0 };
	dispatch->walks++;
	dispatch->queue.count = 0;
	join(dispatch, dispatch->entry, &machine);
	while (dispatch->queue.items && dispatch->queue.count && !dispatch->walk.problem)
		run_from(dispatch, dequeue(dispatch));
	return dispatch->walk;
}

bool dispatch_passed(struct dispatch *dispatch, uint64_t address)
{
	const struct step *step = step_at(dispatch, function_at(dispatch, address), address);

	return step && step->passed_in == dispatch->walks;
}

struct dispatch *dispatch_open(const struct kernel_code *kernel, const struct symbol *entry)
{
	struct dispatch *dispatch = allocated(calloc(1, sizeof(*dispatch)));

	dispatch->given.kernel = kernel;
	dispatch->entry = entry->address;
	return dispatch;
}

void dispatch_close(struct dispatch *dispatch)
{
	for (size_t i = 0; i < dispatch->function_count; i++) {
		struct function *function = &dispatch->functions[i];

		for (size_t offset = 0; offset < function->symbol->size; offset++) {
			if (!function->steps[offset])
				continue;
			free(function->steps[offset]->joined);
			free(function->steps[offset]);
		}
		free(function->steps);
		free(function->bytes);
	}
	vec_free(dispatch->queue);
	free(dispatch);
}
