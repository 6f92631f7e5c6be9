#include "model/sites.h"

#include <sys/param.h>

/* So that a rare exit that stalls for long counts too. */
#define NS_PER_WEIGHT 10000
/* A single access that fails can be what killed a guest. */
#define RARE_SITES_KEPT 16

struct site other_site(uint64_t key)
{
	return (struct site){ (key & ~CAUSE_TRAITS) | traits_of_kind(CAUSE_OTHER), 0, NO_RIP };
}

static uint64_t weight_of(const struct site_tally *row)
{
	return row->head_start + row->tally.exits + tally_stall_ns(&row->tally) / NS_PER_WEIGHT;
}

static uint64_t median_weight(const struct sites *sites)
{
	uint64_t weights[MAX_SITES] = { 0 };
	size_t count = MIN(sites->rows.count, MAX_SITES);

	for (size_t i = 0; i < count; i++)
		weights[i] = weight_of(&sites->rows.items[i]);
	qsort(weights, count, sizeof(*weights), compare_one_word);
	return weights[count / 2];
}

struct folding {
	uint64_t limit;
	struct sites others;
};

static bool stays(struct site_tally *row, struct folding *folding)
{
	struct site other = other_site(row->site.key);

	if (kind_of_traits(row->site.key) != CAUSE_OTHER &&
	    (row->is_kept || weight_of(row) > folding->limit))
		return true;
	tally_add(&vec_get_wide(folding->others.rows, other)->tally, &row->tally);
	tally_free(&row->tally);
	return false;
}

static void fold(struct sites *sites)
{
	struct folding folding = { .limit = median_weight(sites) };

	vec_filter(sites->rows, stays, &folding);
	vec_each(other, folding.others.rows)
		*vec_get_wide(sites->rows, other->site) = *other;
	vec_free(folding.others.rows);
	sites->folded_weight = MAX(sites->folded_weight, folding.limit);
}

void sites_add(struct sites *sites, struct site site, const struct tally *more, size_t vcpus)
{
	size_t before = sites->rows.count;
	struct site_tally *row = vec_get_wide(sites->rows, site);

	tally_add(&row->tally, more);
	if (sites->rows.count == before || kind_of_traits(site.key) == CAUSE_OTHER)
		return;
	row->head_start = sites->folded_weight;
	row->is_kept = site.key & (CAUSE_FAILED | CAUSE_IGNORED) && sites->kept < RARE_SITES_KEPT;
	sites->kept += row->is_kept;
	if (sites->rows.count >= MAX(MIN(SITES_PER_VM / vcpus, MAX_SITES), SITE_ROWS))
		fold(sites);
}

void sites_free(struct sites *sites)
{
	vec_each(row, sites->rows)
		tally_free(&row->tally);
	vec_free(sites->rows);
}
