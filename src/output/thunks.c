#include "output/thunks.h"

#include <string.h>
#include <sys/param.h>

#include "output/dispatch_words.h"
#include "output/listing.h"
#include "util/text.h"
#include "util/units.h"

#define SITES_SHOWN 12
#define NAMES_SHOWN 4

static json_t *json_of_reason(const struct snapshot *snapshot, uint64_t key)
{
	return json_of_text(reason_of(snapshot->host.isa, key).name);
}

static void print_ranking(FILE *out, const struct page *page)
{
	static const struct listed_field fields[] = {
		{ NULL, "THUNK SITE" }, { NULL, "HITS", true }, { NULL, "EST-TIME", true },
		{ NULL, "MOSTLY IN" },  { NULL, "TOP TARGET" }, { NULL, "SHARE", true },
	};
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct thunk_study *study = page->thunks;
	struct listing table = listing_new(FORMAT_TABLE, json_document(), "sites", fields);
	size_t shown = MIN(study->sites.count, page->top == SIZE_MAX ? SITES_SHOWN : page->top);

	for (size_t i = 0; i < shown; i++) {
		const struct ranked_site *site = &study->sites.items[i];

		listing_add(
			&table, json_of_text(site->site), json_of_text(say_count(site->hits).text),
			json_of_text(say_duration(thunks_ns(snapshot->dispatch, site->hits)).text),
			json_of_reason(snapshot, site->top_reason), json_of_text(site->top_target),
			json_of_format("%s%s", say_share(share_of(site->top_hits, site->hits)).text,
				       site->has_one_target ? "*" : " "));
	}
	fputc('\n', out);
	listing_print(out, &table);
	if (shown < study->sites.count)
		fprintf(out, "%zu more sites were hit; --top N and JSON list them.\n",
			study->sites.count - shown);
	fprintf(out,
		"*: nearly always one target over all VMs and reasons, so a direct or static call would serve the site.\n");
}

static void print_name(FILE *out, size_t index, const char *name)
{
	char *safe = text_for_terminal(name);

	if (index < NAMES_SHOWN)
		fprintf(out, "%s%s", index ? ", " : " ", safe);
	else if (index == NAMES_SHOWN)
		fputs(" and more", out);
	free(safe);
}

/* What the count leaves out. */
static void print_limits(FILE *out, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct thunk_facts *facts = &snapshot->dispatch->thunks;
	uint64_t missed = 0, others = snapshot->code_rests[REST_NO_VCPU];

	if (facts->refused) {
		fprintf(out,
			"Any hits at %s sites are missing, as they could not be probed. They are in",
			say_count(facts->refused).text);
		for (size_t i = 0, shown = 0;
		     i < MIN(facts->refused, COUNT_OF(facts->refused_sites)); i++) {
			const char *site = facts->refused_sites[i];
			char *function = format_text("%.*s", (int)strcspn(site, "+"), site);

			if (!i ||
			    strncmp(facts->refused_sites[i - 1], site, strlen(function) + 1) != 0)
				print_name(out, shown++, function);
			free(function);
		}
		fputs(".\n", out);
	}
	vec_each(row, page->thunks->missed)
		missed += row->count;
	if (missed) {
		fprintf(out,
			"Hits may have been missed in %s calls of functions that had no probes yet:",
			say_count(missed).text);
		vec_each(row, page->thunks->missed)
			print_name(out, row - page->thunks->missed.items, row->key.place);
		fputs(".\n", out);
	}
	if (is_loss(snapshot->code_rests[REST_DROPPED]))
		fprintf(out,
			"%s hits are in THUNKS but under no site, as they could not be kept.\n",
			say_count(snapshot->code_rests[REST_DROPPED]).text);
	if (is_loss(snapshot->code_rests[REST_SKIPPED]))
		fprintf(out, "%s hits came while another probe ran, and are not counted.\n",
			say_count(snapshot->code_rests[REST_SKIPPED]).text);
	if (is_loss(others))
		fprintf(out, "Threads that run no vCPU had %s more hits.\n",
			say_count(others).text);
	fputs("Thunks outside KVM's modules, as in the scheduler, timers and eventfds, are not counted.\n",
	      out);
}

void table_print_thunks(FILE *out, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;
	char *sites = text_for_terminal(say_sites(snapshot).text);

	if (page->thunks->sites.count)
		print_ranking(out, page);
	fprintf(out, "%s\n", sites);
	free(sites);
	if (page->thunks->is_known && snapshot->dispatch->thunks.sites)
		print_limits(out, page);
}

static json_t *json_of_rows(const struct snapshot *snapshot, const struct thunk_study *study)
{
	json_t *rows = json_array();

	vec_each(row, study->rows)
		json_push(rows, json_pack("{so sb so so so}", "reason",
					  json_of_reason(snapshot, row->key.reason), "nested",
					  reason_of(snapshot->host.isa, row->key.reason).nested,
					  "site", json_of_text(row->key.place), "target",
					  json_of_text(row->key.target), "hits",
					  json_of_number(row->count)));
	return rows;
}

static json_t *json_of_ranking(const struct snapshot *snapshot, const struct thunk_study *study)
{
	json_t *sites = json_array();

	vec_each(site, study->sites)
		json_push(sites,
			  json_pack("{so so so so so so sb}", "site", json_of_text(site->site),
				    "hits", json_of_number(site->hits), "estimated_ns",
				    json_of_number(thunks_ns(snapshot->dispatch, site->hits)),
				    "targets", json_of_number(site->targets), "top_target",
				    json_of_text(site->top_target), "top_target_hits",
				    json_of_number(site->top_hits), "has_one_target",
				    site->has_one_target));
	return sites;
}

static json_t *json_of_coverage(const struct snapshot *snapshot, const struct thunk_study *study)
{
	const struct thunk_facts *facts = &snapshot->dispatch->thunks;
	json_t *refused = json_array(), *missed = json_array();

	for (size_t i = 0; i < MIN(facts->refused, COUNT_OF(facts->refused_sites)); i++)
		json_push(refused, json_of_text(facts->refused_sites[i]));
	vec_each(row, study->missed)
		json_push(missed, json_pack("{so so so}", "reason",
					    json_of_reason(snapshot, row->key.reason), "function",
					    json_of_text(row->key.place), "calls",
					    json_of_number(row->count)));
	return json_pack("{so so so so so so so so}", "sites", json_of_number(facts->sites),
			 "probed", json_of_number(facts->probed), "refused",
			 json_of_number(facts->refused), "refused_sites", refused, "missed", missed,
			 "dropped_hits", json_of_number(snapshot->code_rests[REST_DROPPED]),
			 "skipped_hits", json_of_number(snapshot->code_rests[REST_SKIPPED]),
			 "other_threads_hits", json_of_number(snapshot->code_rests[REST_NO_VCPU]));
}

void json_put_thunks(json_t *document, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;
	const struct thunk_study *study = page->thunks;

	json_put(document, "thunk_sites",
		 study->is_known ? json_of_rows(snapshot, study) : json_null());
	json_put(document, "thunk_ranking",
		 study->is_known ? json_of_ranking(snapshot, study) : json_null());
	json_put(document, "thunk_coverage",
		 study->is_known ? json_of_coverage(snapshot, study) : json_null());
	json_put(document, "thunks_unknown",
		 json_of_text(study->is_known ? NULL : say_sites(snapshot).text));
}

static bool has_handler_times(const struct snapshot *snapshot)
{
	return snapshot->features & WITH_HANDLERS && working_probes(snapshot) & PROBE_HANDLERS;
}

/* The kernel follows only so many calls at once. A call at the span's edge can count here too. */
static uint64_t untimed_calls(const struct snapshot *snapshot, const struct group *group,
			      const struct tally *times)
{
	const __u64 *ways = group->probed.exits;
	uint64_t calls = working_probes(snapshot) & PROBE_SLOW_PATH
				 ? ways[WAY_TABLE] + ways[WAY_ELSE]
				 : group->probed.handler_calls;

	return calls - MIN(times->timed, calls);
}

/* A bar for each doubling of the time. */
static void print_histogram(FILE *out, const struct tally *times)
{
	const struct histogram *histogram = &times->histogram;

	for (unsigned first = histogram->first & ~3U; first < histogram->end; first += 4) {
		uint64_t count = 0;

		for (unsigned bucket = first; bucket < first + 4; bucket++)
			count += histogram_at(histogram, bucket);
		if (count)
			fprintf(out, "  from %8s %12s %.*s\n",
				say_duration(bucket_floor(first)).text, say_count(count).text,
				(int)(share_of(count, times->timed) / (WHOLE_SHARE / 40)),
				"########################################");
	}
}

void table_print_handler_times(FILE *out, const struct page *page)
{
	const struct snapshot *snapshot = page->rows->snapshot;

	if (!has_handler_times(snapshot))
		return;
	for (size_t i = 0; i < rows_shown(page, page->rows); i++) {
		const struct group *group = &page->rows->groups.items[i];
		struct tally times = handler_times(snapshot, page->filter, group->group_key.key);

		if (times.timed) {
			fprintf(out, "\nThe handler of %s%s: %s calls, P50 %s, P99 %s, mean %s\n",
				group->reason.name, group->nested ? " (L2)" : "",
				say_count(times.timed).text,
				say_duration(tally_percentile(&times, 50)).text,
				say_duration(tally_percentile(&times, 99)).text,
				say_duration(times.ns[PART_KERNEL] / times.timed).text);
			print_histogram(out, &times);
		}
		if (untimed_calls(snapshot, group, &times) > group->vcpus)
			fprintf(out, "%s calls of the handler of %s could not be timed.\n",
				say_count(untimed_calls(snapshot, group, &times)).text,
				group->reason.name);
		tally_free(&times);
	}
	fprintf(out,
		"\nEach time includes about %s for its two probes, as measured on an empty function.\n",
		say_duration(snapshot->dispatch->timing_ns ?: UNKNOWN).text);
}

json_t *json_of_handler_times(const struct page *page, const struct group *group)
{
	const struct snapshot *snapshot = page->rows->snapshot;

	if (!has_handler_times(snapshot))
		return json_null();

	struct tally times = handler_times(snapshot, page->filter, group->group_key.key);
	json_t *buckets = json_array();

	for (unsigned bucket = times.histogram.first; bucket < times.histogram.end; bucket++)
		if (histogram_at(&times.histogram, bucket))
			json_push(buckets, json_pack("{so so}", "from_ns",
						     json_of_number(bucket_floor(bucket)), "calls",
						     json_of_number(histogram_at(&times.histogram,
										 bucket))));

	json_t *object = json_pack("{so so so so so}", "untimed_calls",
				   json_of_number(untimed_calls(snapshot, group, &times)), "p50_ns",
				   json_of_number(tally_percentile(&times, 50)), "p99_ns",
				   json_of_number(tally_percentile(&times, 99)), "probe_ns",
				   json_of_number(snapshot->dispatch->timing_ns ?: UNKNOWN),
				   "histogram", buckets);

	tally_free(&times);
	return object;
}
