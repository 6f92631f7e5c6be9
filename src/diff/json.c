/* A diff as JSON or CSV. */
#include <math.h>
#include <sys/param.h>

#include "diff/print.h"
#include "diff/words.h"
#include "output/listing.h"

#define LARGEST_INTEGER 9e18
#define LABELS 15                           /* the CSV columns before those of the measures */
#define CULPRIT_MEASURES (MEASURE_COST + 1) /* the percentiles share their CSV columns */
#define MEMBERS COUNT_OF(contrast_fields)

static const char *const contrast_fields[] = { "a",         "b",          "change",
					       "noise_low", "noise_high", "verdict" };

static json_t *json_of_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *json_of_measure(enum measure measure, double value)
{
	if (measure == MEASURE_RATE || is_per_exit(measure))
		return json_of_real(value);
	return fabs(value) < LARGEST_INTEGER ? json_integer(llround(value)) : json_null();
}

static struct phrase csv_column(const char *field, size_t member)
{
	struct phrase name;

	snprintf(name.text, sizeof(name.text), "%s_%s", field, contrast_fields[member]);
	return name;
}

/* JSON has an object for each measure, and CSV a column for each member of that object. */
static void put_contrast(json_t *row, enum format format, enum measure measure, const char *field,
			 const struct contrast *contrast)
{
	static const char *const verdicts[] = { [SHIFT_WITHIN_NOISE] = "within_noise",
						[SHIFT_LOWER] = "lower",
						[SHIFT_HIGHER] = "higher" };
	json_t *members = format == FORMAT_CSV ? row : json_object();
	json_t *values[MEMBERS] = {
		json_of_measure(measure, contrast->a),
		json_of_measure(measure, contrast->b),
		json_of_real(contrast->b / contrast->a - 1),
		json_of_measure(measure, contrast->low < 0 ? 0 : contrast->low),
		json_of_measure(measure, contrast->high),
		json_of_text(verdicts[contrast->shift]),
	};

	for (size_t i = 0; i < MEMBERS; i++)
		json_put(members,
			 format == FORMAT_CSV ? csv_column(field, i).text : contrast_fields[i],
			 values[i]);
	if (members != row)
		json_put(row, field, members);
}

static json_t *json_of_dimensions(unsigned by)
{
	static const char *const names[] = { "vm", "vcpu", "reason", "cause" };
	char text[32] = "";
	int used = 0;

	if (by & BY_CULPRIT)
		return json_of_text("vm,part,kind");
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (by >> i & 1)
			used += sprintf(text + used, "%s%s", used ? "," : "", names[i]);
	return json_of_text(by ? text : "total");
}

static void put_labels(json_t *object, const struct diff *diff, const struct diff_row *row)
{
	if (row->vm) {
		json_put(object, "vm", json_of_text(row->vm->identity->name));
		json_put(object, "vm_id", json_of_text(row->vm->identity->id));
	}
	if (row->by & BY_CULPRIT) {
		json_put(object, "part",
			 json_of_text(is_io_wait(row) ? NULL : parts[part_of_row(row)].name));
		json_put(object, "kind", json_of_text(culprit_kinds[kind_of_row(row)].name));
		json_put(object, "mostly_a", json_of_text(row->mostly[SIDE_A]));
		json_put(object, "mostly_b", json_of_text(row->mostly[SIDE_B]));
	}
	if (row->by & BY_VCPU)
		json_put(object, "vcpu", json_of_number(row->group_key.vcpu));
	if (row->by & BY_REASON) {
		struct reason reason = diff_reason(diff, row);

		json_put(object, "reason", json_of_text(diff->by_class ? NULL : reason.name));
		json_put(object, "class", json_of_text(reason.class));
		json_put(object, "nested", json_boolean(reason.nested));
	}
	if (row->by & BY_CAUSE) {
		struct cause_text cause = diff_cause(diff, row);

		json_put(object, "nested", json_boolean(row->group_key.cause_flags & KEY_NESTED));
		json_put(object, "cause_kind", json_of_text(cause.kind));
		json_put(object, "cause", json_of_text(cause.cause));
		json_put(object, "cause_name", json_of_text(cause.name));
		json_put(object, "access", json_of_text(cause.access));
		json_put(object, "detail", json_of_text(cause.detail));
	}
}

static json_t *row_object(enum format format, const struct diff *diff, const struct diff_row *row)
{
	json_t *object = json_object();
	bool is_evaluated = false;

	json_put(object, "by", json_of_dimensions(row->by));
	put_labels(object, diff, row);
	if (!(row->by & BY_CULPRIT)) {
		json_put(object, "exits_a", json_of_number(row->exits[SIDE_A]));
		json_put(object, "exits_b", json_of_number(row->exits[SIDE_B]));
	}
	for (enum measure measure = 0; measure < MEASURES && texts_of(row)[measure].field;
	     measure++) {
		put_contrast(object, format, measure, texts_of(row)[measure].field,
			     &row->contrasts[measure]);
		is_evaluated |= row->contrasts[measure].shift != SHIFT_UNKNOWN;
	}
	json_put(object, "changed",
		 is_evaluated ? json_boolean(diff_row_has_changed(row)) : json_null());
	return object;
}

static json_t *with_table(json_t *list, enum format format, const struct diff_page *page,
			  const struct diff_table *table)
{
	for (size_t i = 0; i < MIN(table->count, page->top); i++)
		json_push(list, row_object(format, page->diff, &table->rows[i]));
	return list;
}

static json_t *with_rows(json_t *list, enum format format, const struct diff_page *page)
{
	for (size_t table = 0; table < page->diff->table_count; table++)
		with_table(list, format, page, &page->diff->tables[table]);
	return list;
}

static json_t *side_object(const struct diff_page *page, enum side side)
{
	const struct run_metadata *recording = &page->diff->sides[side];
	json_t *object = json_of_span(&recording->span);

	json_object_del(object, "schema");
	json_put(object, "file", json_of_text(page->files[side]));
	json_put(object, "intervals", json_of_number(recording->intervals));
	json_put(object, "causes", json_boolean(recording->span.features & WITH_CAUSES));
	json_put(object, "culprits", json_boolean(recording->span.features & WITH_CULPRITS));
	json_put(object, "cut", json_boolean(page->is_cut[side]));
	return object;
}

static json_t *presence_object(const struct presence *side)
{
	if (!side->runs)
		return json_null();
	return json_pack("{so so so}", "runs", json_of_number(side->runs), "vcpus",
			 json_of_number(side->vcpus), "present_ns",
			 json_of_number(side->present_ns ?: UNKNOWN));
}

static json_t *vm_list(const struct pairing *pairing)
{
	static const char *const match_names[MATCHES] = {
		[MATCH_UUID] = "uuid",           [MATCH_NAME] = "name",
		[MATCH_PROCESS] = "process",     [MATCH_AMBIGUOUS] = "ambiguous",
		[MATCH_TOO_BRIEF] = "too_brief", [MATCH_ONLY_A] = "only_a",
		[MATCH_ONLY_B] = "only_b",
	};
	json_t *vms = json_array();

	vec_each(pair, pairing->pairs)
		json_push(vms, json_pack("{so so so ss sb so so}", "vm",
					 json_of_text(pair->identity->name), "vm_id",
					 json_of_text(pair->identity->id), "display_name",
					 json_of_text(pair->identity->display_name), "match",
					 match_names[pair->match], "compared", is_compared(pair),
					 "a", presence_object(&pair->sides[SIDE_A]), "b",
					 presence_object(&pair->sides[SIDE_B])));
	return vms;
}

static json_t *difference_list(const struct differences *differences)
{
	json_t *list = json_array();

	vec_each(item, differences->items)
		json_push(list, json_pack("{so so so}", "name", json_of_text(item->name), "a",
					  json_of_text(item->a), "b", json_of_text(item->b)));
	return list;
}

void json_print_diff(FILE *out, const struct diff_page *page)
{
	static const char *const outcomes[] = {
		[OUTCOME_NO_DIFFERENCE] = "no_difference",
		[OUTCOME_CHANGED] = "changed",
		[OUTCOME_BETTER] = "better",
		[OUTCOME_WORSE] = "worse",
		[OUTCOME_MIXED] = "mixed",
	};
	const struct diff *diff = page->diff;
	json_t *object = json_document();
	char *summary = diff_summary(diff);

	json_put(object, "verdict", json_of_text(outcomes[diff->outcome]));
	json_put(object, "summary", json_of_text(summary));
	json_put(object, "risk", json_real(DIFF_RISK));
	json_put(object, "tested", json_of_number(diff->tested));
	json_put(object, "a", side_object(page, SIDE_A));
	json_put(object, "b", side_object(page, SIDE_B));
	json_put(object, "differences", difference_list(&diff->differences));
	json_put(object, "vms", vm_list(&diff->pairing));
	json_put(object, "caveats", diff_caveats(diff));
	json_put(object, "total",
		 diff->pairing.compared ? row_object(FORMAT_JSON, diff, diff->total) : json_null());
	json_put(object, "rows", with_rows(json_array(), FORMAT_JSON, page));
	json_put(object, "culprits",
		 diff->has_culprits && !diff->has_reason_filter
			 ? with_table(json_array(), FORMAT_JSON, page, &diff->culprits)
			 : json_null());
	json_print_line(out, object);
	free(summary);
}

void csv_print_diff(FILE *out, const struct diff_page *page)
{
	static const char *const culprit_labels[] = { "part", "kind", "mostly_a", "mostly_b" };
	struct phrase names[(MEASURES + CULPRIT_MEASURES) * MEMBERS];
	size_t count = LABELS, named = 0;
	struct listed_field fields[LABELS + COUNT_OF(names) + COUNT_OF(culprit_labels)] = {
		{ "by" },     { "vm" },     { "vm_id" },      { "vcpu" },    { "reason" },
		{ "class" },  { "nested" }, { "cause_kind" }, { "cause" },   { "cause_name" },
		{ "access" }, { "detail" }, { "exits_a" },    { "exits_b" }, { "changed" },
	};
	struct listing list = listing_new(FORMAT_CSV, json_document(), "rows", fields);

	/* Later measures come last, so that no column moves. */
	for (size_t i = 0; i < MEASURES + CULPRIT_MEASURES; i++) {
		const char *field = i < FIRST_PROBED ? measure_texts[i].field
				    : i < FIRST_PROBED + CULPRIT_MEASURES
					    ? culprit_texts[i - FIRST_PROBED].field
					    : measure_texts[i - CULPRIT_MEASURES].field;

		for (size_t j = 0;
		     i == FIRST_PROBED + CULPRIT_MEASURES && j < COUNT_OF(culprit_labels); j++)
			fields[count++].name = culprit_labels[j];
		for (size_t member = 0; member < MEMBERS; member++) {
			names[named] = csv_column(field, member);
			fields[count++].name = names[named++].text;
		}
	}
	if (page->diff->pairing.compared)
		json_push(list.rows, row_object(FORMAT_CSV, page->diff, page->diff->total));
	with_rows(list.rows, FORMAT_CSV, page);
	with_table(list.rows, FORMAT_CSV, page, &page->diff->culprits);
	listing_print(out, &list);
}
