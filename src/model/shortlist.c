#include "model/shortlist.h"

/* Newcomers wait unsorted until there are this many more of them than of the settled. */
#define SLACK 256

static int heaviest_first(const void *left, const void *right)
{
	const struct contender *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight) ?: compare_places(a, b);
}

void shortlist_settle(struct shortlist *list)
{
	struct contender *all = list->contenders.items;
	size_t count = 0;

	if (!all)
		return;
	qsort(all, list->contenders.count, sizeof(*all), compare_places);
	vec_each(contender, list->contenders)
		if (count && same_place(all[count - 1].place, contender->place))
			all[count - 1].weight += contender->weight;
		else
			all[count++] = *contender;
	if (count > list->limit) {
		qsort(all, count, sizeof(*all), heaviest_first);
		count = list->limit;
		qsort(all, count, sizeof(*all), compare_places);
		list->has_dropped = true;
	}
	list->contenders.count = list->settled = count;
}

void shortlist_add(struct shortlist *list, struct place place, double weight)
{
	struct contender *known = list->settled
					  ? bsearch(&place, list->contenders.items, list->settled,
						    sizeof(*known), compare_places)
					  : NULL;

	if (known) {
		known->weight += weight;
		return;
	}
	*vec_push(list->contenders) = (struct contender){ place, weight };
	if (list->contenders.count > 2 * list->settled + SLACK)
		shortlist_settle(list);
}
