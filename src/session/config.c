#include "session/config.h"

#include <err.h>

#include "model/reasons.h"
#include "util/suggestion.h"

/* A class means the same on every ISA, so it can stand in for another ISA's name. */
static struct question suggest_class(const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct isa *const *isa = known_isas; *isa; isa++)
		for (const struct reason_entry *entry = (*isa)->reasons; entry->name; entry++)
			if (!strcasecmp(entry->name, name))
				suggestion.best = class_names[entry->class];
	return suggestion_question(&suggestion);
}

void require_reasons_of(const struct filter *filter, enum isa_id isa)
{
	vec_each(reason, filter->reasons) {
		if (!isa || reason_exists(isa, *reason))
			continue;
		if (!isa_is_known(isa))
			errx(STATUS_USAGE,
			     "--reason '%s': this release has no names for that CPU's exits; give a code",
			     *reason);
		errx(STATUS_USAGE,
		     "--reason '%s': that is another vendor's name; %s'kvmlens reasons' lists those of %s",
		     *reason, suggest_class(*reason).text, isa_of(isa)->module);
	}
}
