#include "arch/x86/dispatch/thunk_study.h"

#include <string.h>
#include <sys/param.h>

#include "arch/x86/dispatch/figures.h"

/* Sums the rows of one kind over the vCPUs and reasons that the filter takes. */
static struct vcpu sum_of_kind(const struct snapshot *snapshot, const struct filter *filter,
			       struct group_key within, enum code_kind kind)
{
	struct vcpu sum = { 0 };

	vec_each(vm, snapshot->vms)
		vec_each(vcpu, vm->vcpus) {
			if (!filter_takes_vm(filter, &vm->identity) ||
			    !filter_takes_vcpu(filter, vcpu->id) ||
			    (within.serial != ANY && within.serial != vm->serial) ||
			    (within.vcpu != ANY && within.vcpu != vcpu->id))
				continue;
			vec_each(row, vcpu->code)
				if (row->key.kind == kind && !(row->key.reason & KEY_NO_EXIT_YET) &&
				    filter_takes_reason(filter, snapshot->host.isa,
							row->key.reason))
					code_row_add(&sum, row);
		}
	return sum;
}

static int most_hits_first(const void *left, const void *right)
{
	const struct code_row *a = left, *b = right;

	return compare_one_word(&b->count, &a->count) ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static int by_site_and_target(const void *left, const void *right)
{
	const struct code_row *const *a = left, *const *b = right;

	int order = strcmp((*a)->key.place, (*b)->key.place);

	return order ?: strcmp((*a)->key.target, (*b)->key.target);
}

static int busiest_site_first(const void *left, const void *right)
{
	const struct ranked_site *a = left, *b = right;

	return compare_one_word(&b->hits, &a->hits) ?: strcmp(a->site, b->site);
}

struct reason_hits {
	uint64_t reason, hits;
};

/* Takes the rows of one site, by their targets. */
static struct ranked_site rank_site(const struct code_row *const *rows, size_t count)
{
	struct ranked_site site = { rows[0]->key.place };
	VEC(struct reason_hits) reasons = { 0 };
	uint64_t target_hits = 0, most = 0;

	for (size_t i = 0; i < count; i++) {
		const struct code_row *row = rows[i];
		uint64_t reason_hits = vec_get(reasons, row->key.reason)->hits += row->count;

		if (!i || strcmp(row->key.target, rows[i - 1]->key.target) != 0) {
			site.targets++;
			target_hits = 0;
		}
		site.hits += row->count;
		target_hits += row->count;
		if (target_hits >= site.top_hits) {
			site.top_hits = target_hits;
			site.top_target = row->key.target;
		}
		if (reason_hits >= most) {
			most = reason_hits;
			site.top_reason = row->key.reason;
		}
	}
	vec_free(reasons);
	return site;
}

static void rank_sites(struct thunk_study *study, const struct snapshot *snapshot,
		       const struct filter *filter, struct group_key within)
{
	struct vcpu hits = sum_of_kind(snapshot, filter, within, CODE_THUNK);
	VEC(const struct code_row *) rows = { 0 };

	vec_each(row, hits.code)
		*vec_push(study->rows) = *row;
	vec_free(hits.code);
	if (!study->rows.count)
		return;
	qsort(study->rows.items, study->rows.count, sizeof(struct code_row), most_hits_first);
	vec_each(row, study->rows)
		*vec_push(rows) = row;
	if (rows.count)
		qsort(rows.items, rows.count, sizeof(void *), by_site_and_target);
	for (size_t first = 0, end = 1; first < rows.count; end++)
		if (end == rows.count ||
		    strcmp(rows.items[end]->key.place, rows.items[first]->key.place) != 0) {
			*vec_push(study->sites) = rank_site(rows.items + first, end - first);
			first = end;
		}
	vec_free(rows);
}

static bool has_one_target(const struct ranked_site *site)
{
	return site->hits >= ONE_TARGET_HITS && strcmp(site->top_target, UNKNOWN_FUNCTION) != 0 &&
	       (unsigned __int128)site->top_hits * 100 >=
		       (unsigned __int128)site->hits * ONE_TARGET_PERCENT;
}

/* A patch changes a site for every VM and reason, so no filter applies to its targets. */
static void mark_sites(struct thunk_study *study, const struct snapshot *snapshot)
{
	struct thunk_study whole = { 0 };

	rank_sites(&whole, snapshot, &(struct filter){ 0 }, WHOLE_HOST);

	const struct ranked_site *same = whole.sites.items;

	/* Both lists are still in the order of their names. */
	vec_each(site, study->sites) {
		while (same && strcmp(same->site, site->site) != 0)
			same++;
		site->has_one_target =
			same && has_one_target(same) && !strcmp(same->top_target, site->top_target);
		study->hits += site->hits;
		study->one_target_hits += site->has_one_target ? site->top_hits : 0;
	}
	thunk_study_free(&whole);
}

void study_thunks(struct thunk_study *study, const struct snapshot *snapshot,
		  const struct filter *filter, struct group_key within)
{
	*study = (struct thunk_study){ counts_all_thunks(snapshot) };
	if (!study->is_known)
		return;

	struct vcpu missed = sum_of_kind(snapshot, filter, within, CODE_MISSED);

	vec_each(row, missed.code)
		*vec_push(study->missed) = *row;
	vec_free(missed.code);
	if (study->missed.count)
		qsort(study->missed.items, study->missed.count, sizeof(struct code_row),
		      most_hits_first);
	rank_sites(study, snapshot, filter, within);
	mark_sites(study, snapshot);
	if (study->sites.count)
		qsort(study->sites.items, study->sites.count, sizeof(struct ranked_site),
		      busiest_site_first);
}

void thunk_study_free(struct thunk_study *study)
{
	vec_free(study->rows);
	vec_free(study->missed);
	vec_free(study->sites);
}

uint64_t thunks_ns(const struct dispatch_facts *facts, uint64_t hits)
{
	return MIN((unsigned __int128)hits * facts->costs.table_ps / PS_PER_NS, INT64_MAX);
}

struct tally handler_times(const struct snapshot *snapshot, const struct filter *filter,
			   uint64_t reason)
{
	struct vcpu sum = sum_of_kind(snapshot, filter, WHOLE_HOST, CODE_HANDLER);
	struct tally times = { 0 };

	vec_each(row, sum.code)
		if (row->key.reason == reason) {
			histogram_count(&times.histogram, row->key.number, row->count);
			times.exits = times.timed += row->count;
			times.ns[PART_KERNEL] += row->ns;
			times.max_ns = bucket_floor(row->key.number + 1); /* the buckets rise */
		}
	vec_free(sum.code);
	return times;
}
