#include "model/causes.h"

#include <stdio.h>
#include <string.h>

#include "util/vec.h"

static const struct {
	const char *name;
	const char *unique_name; /* for metrics, if several kinds share the name */
	bool is_brief; /* in_full leaves out the kind and the name, which would repeat the cause */
	bool goes_by_name; /* in_full has the name in place of the cause, if there is one */
} kinds[CAUSE_KINDS] = {
#define KIND_ROW(id, ...) { __VA_ARGS__ },
	EACH_CAUSE_KIND(KIND_ROW)
};

static const char *name_of_role(uint64_t cause_flags)
{
	if (cause_flags & CAUSE_DOORBELL)
		return cause_flags & CAUSE_VIRTIO_NOTIFY ? "virtio doorbell" : "doorbell";
	if (cause_flags & CAUSE_VIRTIO_STATUS)
		return "virtio status";
	return cause_flags & CAUSE_VIRTIO_ISR ? "virtio interrupt status"
					      : "virtio interrupt acknowledge";
}

static void join_words(struct cause_text *text, bool is_brief, bool by_name)
{
	const char *words[] = { is_brief ? NULL : text->kind, by_name ? text->name : text->cause,
				text->access, is_brief || by_name ? NULL : text->name,
				text->detail };
	char joined[sizeof(*text)] = "", *end = joined;

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (words[i] && *words[i])
			end = stpcpy(stpcpy(end, end == joined ? "" : " "), words[i]);
	snprintf(text->in_full, sizeof(text->in_full), "%.*s", (int)sizeof(text->in_full) - 1,
		 joined);
}

struct cause_text describe_cause(enum isa_id isa, uint64_t cause_flags, uint64_t operand)
{
	enum cause_kind kind = kind_of_flags(cause_flags);
	struct cause_text text = { 0 };

	if (kind >= CAUSE_KINDS)
		return text;
	if (kind == CAUSE_OTHER)
		text = (struct cause_text){ .cause = "other" };
	else if (kind == CAUSE_RAM)
		text = (struct cause_text){ .cause = "ram", .name = "guest RAM" };
	else if (kinds[kind].name)
		snprintf(text.cause, sizeof(text.cause), "0x%lx", operand);
	if (isa_is_known(isa))
		isa_of(isa)->name_cause(&text, kind, operand);
	if (cause_flags & CAUSE_ROLES)
		snprintf(text.name, sizeof(text.name), "%s", name_of_role(cause_flags));
	text.kind = kinds[kind].name;
	text.unique_kind = kinds[kind].unique_name ?: text.kind;
	if (cause_flags & (CAUSE_READ | CAUSE_WRITE))
		text.access = cause_flags & CAUSE_WRITE ? "write" : "read";
	if (cause_flags & (CAUSE_FAILED | CAUSE_IGNORED))
		snprintf(text.detail, sizeof(text.detail), "%s",
			 cause_flags & CAUSE_FAILED ? "failed" : "ignored");
	/* A bare number does not tell its kind. */
	join_words(&text, kinds[kind].is_brief && (kind == CAUSE_RAM || isa_is_known(isa)),
		   kinds[kind].goes_by_name && *text.name);
	return text;
}
