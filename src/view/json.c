#include <jansson.h>

#include "view/columns.h"
#include "view/output.h"
#include "view/text.h"
#include "view/units.h"

static json_t *number(uint64_t value)
{
	return value == UNKNOWN ? json_null() : json_integer((json_int_t)value);
}

/* JSON holds only UTF-8, so other bytes are spelled out. */
static json_t *text(const char *raw)
{
	if (!raw || !*raw)
		return json_null();

	json_t *string = json_string(raw);

	if (!string) {
		char *safe = text_for_file(raw);

		string = json_string(safe);
		free(safe);
	}
	return string;
}

static void put(json_t *object, const char *key, json_t *value)
{
	allocated(json_object_set_new_nocheck(object, key, value) ? NULL : object);
}

static void append(json_t *array, json_t *value)
{
	allocated(json_array_append_new(array, value) ? NULL : array);
}

/* ASCII only, so that nothing in a name acts on a terminal. */
static void print_line(FILE *out, json_t *object)
{
	json_dumpf(object, out, JSON_COMPACT | JSON_ENSURE_ASCII);
	fputc('\n', out);
	json_decref(object);
}

static json_t *host_object(const struct host_facts *host)
{
	return json_pack("{so so so ss ss si}", "name", text(host->name), "kernel",
			 text(host->kernel), "cpu_model", text(host->cpu_model), "vendor",
			 isa_vendor(host->isa), "module", isa_module(host->isa), "cpus",
			 host->cpus);
}

static json_t *lost_object(const struct snapshot *snapshot)
{
	json_t *lost = json_object();

	put(lost, "total", number(snapshot_lost(snapshot)));
	for (int why = 0; why < LOSSES; why++)
		put(lost, loss_texts[why].name, number(snapshot->lost[why]));
	return lost;
}

static json_t *vm_reference(const struct vm *vm)
{
	return json_pack("{so so so}", "vm", text(vm->identity.name), "vm_id",
			 text(vm->identity.id), "pid", number(vm->identity.pid));
}

static json_t *vm_object(const struct snapshot *snapshot, const struct vm *vm)
{
	const struct vm_identity *identity = &vm->identity;
	const char *const optional[][2] = { { "uuid", identity->uuid },
					    { "display_name", identity->display_name },
					    { "tenant", identity->tenant },
					    { "platform", identity->platform },
					    { "platform_id", identity->platform_id } };
	json_t *object = vm_reference(vm);

	put(object, "vmm", text(identity->vmm));
	put(object, "vcpus", number(vm->vcpus.count));
	put(object, "guest_ns", number(snapshot->timed ? vm_guest_ns(vm) : UNKNOWN));
	put(object, "vcpu_cpu_ns", number(vm_vcpu_cpu_ns(vm)));
	put(object, "other_cpu_ns", number(vm->other_cpu_ns));
	put(object, "ended", json_boolean(vm->ended));
	for (size_t i = 0; i < COUNT_OF(optional); i++)
		if (*optional[i][1])
			put(object, optional[i][0], text(optional[i][1]));
	return object;
}

static json_t *unfinished_object(enum isa isa, const struct stuck_vcpu *stuck)
{
	const struct unfinished *exit = &stuck->vcpu->unfinished;
	json_t *object = vm_reference(stuck->vm);

	put(object, "vcpu", number(stuck->vcpu->id));
	put(object, "reason", text(reason_of(isa, exit->key).name));
	put(object, "part", text(part_names[exit->part]));
	put(object, "age_ns", number(exit->age_ns));
	put(object, "age_estimated", json_boolean(exit->began_unseen));
	return object;
}

static json_t *row_object(const struct report *report, const struct group *group)
{
	json_t *row = json_object();

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!column_is_field(id, report->by))
			continue;

		struct cell cell = column_cell(id, report, group);

		if (columns[id].style == STYLE_TEXT)
			put(row, columns[id].field, text(cell.text));
		else if (columns[id].style == STYLE_FLAG)
			put(row, columns[id].field, json_boolean(cell.number));
		else
			put(row, columns[id].field, number(cell.number));
	}
	return row;
}

void json_print(FILE *out, const struct page *page)
{
	const struct report *report = page->rows;
	const struct snapshot *snapshot = report->snapshot;
	json_t *object = json_object(), *vms = json_array(), *unfinished = json_array(),
	       *rows = json_array();

	vec_each(group, page->vms->groups)
		append(vms, vm_object(snapshot, group->vm));
	vec_each(stuck, report->unfinished)
		append(unfinished, unfinished_object(snapshot->host.isa, stuck));
	for (size_t i = 0; i < rows_shown(page, report); i++)
		append(rows, row_object(report, &report->groups.items[i]));
	if (!snapshot->timed) {
		json_decref(unfinished);
		unfinished = json_null();
	}

	put(object, "schema", number(JSON_SCHEMA));
	put(object, "start", text(say_instant(snapshot->start_ns).text));
	put(object, "duration_ns", number(snapshot->duration_ns));
	put(object, "counts_only", json_boolean(!snapshot->timed));
	put(object, "host", host_object(&snapshot->host));
	put(object, "lost", lost_object(snapshot));
	put(object, "unknown_waits", number(snapshot->timed ? snapshot->unknown_waits : UNKNOWN));
	put(object, "vms", vms);
	put(object, "unfinished", unfinished);
	put(object, "rows", rows);
	print_line(out, object);
}

void json_print_checkup(FILE *out, const struct checkup *checkup)
{
	json_t *checks = json_array();

	vec_each(check, checkup->checks)
		append(checks, json_pack("{ss ss so so}", "name", check->name, "status",
					 verdict_names[check->verdict], "detail",
					 text(check->detail), "fix", text(check->fix)));
	print_line(out, allocated(json_pack("{si sb so}", "schema", JSON_SCHEMA, "ok",
					    !checkup_failed(checkup), "checks", checks)));
}
