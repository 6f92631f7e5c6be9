#include "model/inventory.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/parse.h"

/* KVM's own boot options are left out, because they show up as module parameters. */
static const char *const boot_patterns[] = {
	"mitigations",
	"*spectre*",
	"spec_*",
	"nospec*",
	"retbleed",
	"l1tf",
	"mds",
	"tsx*",
	"mmio_stale_data",
	"srbds",
	"gather_data_sampling",
	"reg_file_data_sampling",
	"indirect_target_selection",
	"tsa",
	"vmscape",
	"*pti",
	"nosmt",
	"split_lock_detect",
	"isolcpus",
	"nohz*",
	"rcu_nocbs",
	"irqaffinity",
	"preempt",
	"idle",
	"*max_cstate",
	"*_pstate",
	"clocksource",
	"tsc",
	"*hugepage*",
	"*iommu",
	"numa_balancing",
	"clearcpuid",
	"kvm[-_]arm.*", /* these are no module parameters */
	"ssbd",
};

int inventory_order(const void *left, const void *right)
{
	return strcmp(((const struct inventory_item *)left)->name,
		      ((const struct inventory_item *)right)->name);
}

static void copy_printable(char *to, size_t size, const char *from)
{
	snprintf(to, size, "%.*s", (int)strcspn(from, "\n"), from);
	for (; *to; to++)
		if (*to < ' ' || *to > '~')
			*to = '?';
}

void inventory_set(struct inventory *inventory, const char *name, const char *value)
{
	struct inventory_item item = { 0 };
	size_t at = 0;

	copy_printable(item.name, sizeof(item.name), name);
	copy_printable(item.value, sizeof(item.value), value);
	while (at < inventory->items.count &&
	       inventory_order(&inventory->items.items[at], &item) < 0)
		at++;
	if (at == inventory->items.count || inventory_order(&inventory->items.items[at], &item))
		VEC_CALL(vec_insert_at, inventory->items, at);
	inventory->items.items[at] = item;
}

static bool affects_speed(const char *option)
{
	for (size_t i = 0; i < COUNT_OF(boot_patterns); i++)
		if (!fnmatch(boot_patterns[i], option, 0))
			return true;
	return false;
}

void inventory_add_boot_options(struct inventory *inventory, const char *cmdline)
{
	char *copy = allocated(strdup(cmdline)), *rest = copy;

	/* What follows "--" is for init. */
	for (char *value; (value = strsep(&rest, BLANKS)) && strcmp(value, "--") != 0;) {
		const char *option = strsep(&value, "=");
		char *name = format_text("boot.%s", option);

		if (affects_speed(option))
			inventory_set(inventory, name, value ?: "given");
		free(name);
	}
	free(copy);
}
