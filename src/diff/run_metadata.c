#include "diff/run_metadata.h"

#include <stdio.h>
#include <string.h>

#include "arch/x86/dispatch/figures.h"

#define MAX_CHANGED 16

static void compare(struct differences *differences, const char *name, const char *a, const char *b)
{
	if (!strcmp(a, b))
		return;

	struct difference *difference = vec_push(differences->items);

	snprintf(difference->name, sizeof(difference->name), "%s", name);
	snprintf(difference->a, sizeof(difference->a), "%s", a);
	snprintf(difference->b, sizeof(difference->b), "%s", b);
}

static void compare_inventories(struct differences *differences, const struct inventory *a,
				const struct inventory *b)
{
	const struct inventory_item *left = a->items.items, *right = b->items.items;

	for (size_t i = 0, j = 0; i < a->items.count || j < b->items.count;) {
		int order = i == a->items.count   ? 1
			    : j == b->items.count ? -1
						  : strcmp(left[i].name, right[j].name);

		compare(differences, order <= 0 ? left[i].name : right[j].name,
			order <= 0 ? left[i].value : "", order >= 0 ? right[j].value : "");
		i += order <= 0;
		j += order >= 0;
	}
}

void differences_find(struct differences *differences, const struct run_metadata *a,
		      const struct run_metadata *b)
{
	char a_cpus[16], b_cpus[16];

	snprintf(a_cpus, sizeof(a_cpus), "%u", a->span.host.cpus);
	snprintf(b_cpus, sizeof(b_cpus), "%u", b->span.host.cpus);
	compare(differences, "host", a->span.host.name, b->span.host.name);
	compare(differences, "kernel", a->span.host.kernel, b->span.host.kernel);
	compare(differences, "vendor", isa_of(a->span.host.isa)->vendor,
		isa_of(b->span.host.isa)->vendor);
	compare(differences, "cpu_model", a->span.host.cpu_model, b->span.host.cpu_model);
	compare(differences, "cpus", a_cpus, b_cpus);
	compare_inventories(differences, &a->inventory, &b->inventory);
}

static void note_change(struct inventory *changed, const char *name)
{
	vec_each(item, changed->items)
		if (!strcmp(item->name, name))
			return;
	if (changed->items.count < MAX_CHANGED)
		memcpy(vec_push(changed->items)->name, name, sizeof(changed->items.items->name));
}

void run_metadata_add(struct run_metadata *sum, const struct snapshot *interval,
		      const struct inventory *inventory)
{
	struct snapshot *span = &sum->span;
	struct differences changes = { 0 };

	if (sum->intervals++)
		compare_inventories(&changes, &sum->inventory, inventory);
	else
		*sum = (struct run_metadata){
			.span = { .start_ns = interval->start_ns, .timed = true, .features = ~0U },
			.intervals = 1,
			.probes = ~0U
		};
	vec_each(change, changes.items)
		note_change(&sum->changed, change->name);
	if (changes.items.count || sum->intervals == 1) {
		sum->inventory.items.count = 0;
		vec_each(item, inventory->items)
			*vec_push(sum->inventory.items) = *item;
	}
	vec_free(changes.items);
	span->host = interval->host;
	span->duration_ns += interval->duration_ns;
	span->timed &= interval->timed;
	span->gaps |= interval->gaps;
	span->features &= interval->features;
	sum->probes &= true_probes(interval);
	sum->refused_sites = sum->probes ? interval->dispatch->thunks.refused : 0;
	sum->features_at_times |= interval->features;
	for (int why = 0; why < SHOWN_LOSSES; why++)
		span->lost[why] = add_known(span->lost[why], interval->lost[why]);
}

void run_metadata_free(struct run_metadata *sum)
{
	vec_free(sum->inventory.items);
	vec_free(sum->changed.items);
}
