#include "output/columns.h"
#include "output/dispatch_words.h"
#include "output/json_values.h"
#include "output/thunks.h"
#include "util/units.h"

static json_t *row_object(const struct page *page, const struct group *group)
{
	const struct report *report = page->rows;
	json_t *row = json_of_row(report, group), *sources = json_object();

	for (enum column_id id = COLUMN_FIGURES; id < COLUMN_HANDLER; id++)
		json_put(sources, columns[id].field,
			 json_of_text(source_names[column_cell(id, report, group).source]));
	json_put(sources, "handler",
		 json_of_text(column_cell(COLUMN_HANDLER, report, group).text
				      ? source_names[SOURCE_DECODED]
				      : NULL));
	json_put(row, "handler_times", json_of_handler_times(page, group));
	json_put(row, "source", sources);
	return row;
}

static json_t *vm_object(const struct report *vms, const struct group *group)
{
	const struct vm *vm = group->vm;
	uint64_t rate = column_cell(COLUMN_FB_CLEAR_RATE, vms, group).number;
	json_t *object = json_of_vm(vm);

	json_put(object, "owns_cr0_wp", json_of_tristate(vm->config.owns_cr0_wp));
	json_put(object, "fb_clear_toggle", json_of_tristate(vm->config.toggles_fb_clear));
	json_put(object, "fb_clear_msr_accesses_per_s",
		 rate == UNKNOWN ? json_null() : json_real((double)rate / RATE_SCALE));
	json_put(object, "apicv_inhibits", json_of_inhibits(&vms->snapshot->host, vm));
	return object;
}

static json_t *reason_name(enum isa_id isa, uint64_t code)
{
	return json_of_text(reason_of(isa, code).name);
}

static json_t *ladder_array(enum isa_id isa, const struct routes *routes)
{
	json_t *ladder = routes->problem ? json_null() : json_array();

	for (unsigned rung = 1; rung <= routes->by_code.count; rung++)
		vec_each(route, routes->by_code)
			if (route->rung == rung)
				json_push(ladder, reason_name(isa, route->code));
	return ladder;
}

static json_t *what_if_object(enum isa_id isa, const struct ladder_study *study)
{
	const struct what_if *what_if = &study->what_if;

	if (!study->is_known)
		return json_null();

	json_t *candidates = json_array(), *best = json_array();

	vec_each(candidate, what_if->candidates)
		json_push(candidates,
			  json_pack("{so sI sI sI}", "reason", reason_name(isa, candidate->code),
				    "branches_saved", (json_int_t)candidate->branches_saved,
				    "compares_added", (json_int_t)candidate->compares_added,
				    "saved_ns", (json_int_t)candidate->saved_ns));
	vec_each(code, what_if->best_ladder)
		json_push(best, reason_name(isa, *code));
	return json_pack("{sb sI sI so so so sI ss}", "estimate", true, "branch_ps",
			 (json_int_t)what_if->costs.table_ps, "compare_ps",
			 (json_int_t)what_if->costs.compare_ps, "busy_ns",
			 json_of_number(study->busy_ns), "candidates", candidates, "best_ladder",
			 best, "best_saved_ns", (json_int_t)what_if->best_saved_ns, "verdict",
			 say_ladder_verdict(study).text);
}

void json_print_dispatch(FILE *out, const struct page *page)
{
	static const char *const branches[] = { NULL, "plain", "retpoline", "jump_thunk" };
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct dispatch_facts *facts = snapshot->dispatch;
	json_t *object = json_of_span(snapshot), *vms = json_array(), *rows = json_array();

	vec_each(group, page->vms->groups)
		json_push(vms, vm_object(page->vms, group));
	for (size_t i = 0; i < rows_shown(page, page->rows); i++)
		json_push(rows, row_object(page, &page->rows->groups.items[i]));

	json_put(object, "mitigation", json_of_text(facts->mitigation));
	json_put(object, "thunks_active", json_of_tristate(thunks_are_active(facts)));
	json_put(object, "branch", json_of_text(branches[branch_of(facts)]));
	json_put(object, "branch_at",
		 facts->routes.problem ? json_null()
				       : json_sprintf("%s+%#lx", facts->routes.branch_function,
						      facts->routes.branch_offset));
	json_put(object, "ladder", ladder_array(snapshot->host.isa, &facts->routes));
	json_put(object, "undecoded", json_of_text(facts->routes.problem));
	json_put(object, "probe_misses", json_of_number(snapshot->probe_misses));
	json_put(object, "walker_fenced", json_of_tristate(facts->routes.walker_is_fenced));
	json_put(object, "vms", vms);
	json_put(object, "rows", rows);
	json_put_thunks(object, page);

	json_t *what_if = what_if_object(snapshot->host.isa, page->ladder);
	const struct thunk_study *thunks = page->thunks;

	if (json_is_object(what_if)) {
		json_put(what_if, "all_thunks_ns",
			 json_of_number(thunks->is_known ? thunks_ns(facts, thunks->hits)
							 : UNKNOWN));
		json_put(what_if, "one_target_saved_ns",
			 json_of_number(thunks->is_known ? thunks_ns(facts, thunks->one_target_hits)
							 : UNKNOWN));
	}
	json_put(object, "what_if", what_if);
	json_print_line(out, object);
}
