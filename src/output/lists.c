/* What `doctor` and `reasons` print. */
#include "output/listing.h"

void print_checkup(FILE *out, enum format format, const struct checkup *checkup,
		   const char *verdict)
{
	static const struct listed_field fields[] = {
		{ "name", "CHECK" }, { "status", "STATUS" }, { "detail", "DETAIL" }, { "fix" }
	};
	json_t *document = json_document();

	json_put(document, "ok", json_boolean(!checkup_failed(checkup)));

	struct listing checks = listing_new(format, document, "checks", fields);

	vec_each(check, checkup->checks) {
		listing_add(&checks, json_of_text(check->name),
			    json_of_text(verdict_names[check->verdict]),
			    json_of_text(check->detail), json_of_text(check->fix));
		if (check->fix && format == FORMAT_TABLE)
			listing_add(&checks, json_string(""), json_string(""),
				    json_of_format("Fix: %s", check->fix), NULL);
	}
	listing_print(out, &checks);
	if (format == FORMAT_TABLE)
		fprintf(out, "\n%s\n", verdict);
}

void print_reasons(FILE *out, enum format format, enum isa_id only)
{
	static const struct listed_field fields[] = {
		{ "vendor", "VENDOR" }, { "code" },           { NULL, "CODE" },
		{ "reason", "REASON" }, { "class", "CLASS" }, { "meaning", "MEANING" },
	};
	struct listing reasons = listing_new(format, json_document(), "reasons", fields);

	for (const struct isa *const *isa = known_isas; *isa; isa++) {
		if (isa_is_known(only) && (*isa)->id != only)
			continue;
		for (const struct reason_entry *entry = (*isa)->reasons; entry->name; entry++)
			listing_add(
				&reasons, json_of_text((*isa)->vendor), json_of_number(entry->code),
				json_of_format((*isa)->code_format, entry->code),
				json_of_text(entry->name), json_of_text(class_names[entry->class]),
				json_of_text(entry->meaning));
	}
	listing_print(out, &reasons);
}
