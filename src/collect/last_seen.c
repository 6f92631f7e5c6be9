#include "collect/last_seen.h"

#include <string.h>
#include <sys/param.h>

#include "model/isa.h"

#define BUCKETS_AT_ONCE 4
_Static_assert(BUCKETS % BUCKETS_AT_ONCE == 0, "no bucket is left over");

typedef uint32_t some_buckets __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint64_t some_counts __attribute__((vector_size(32), aligned(8), may_alias));

/* The sleep so far of a thread that rests in its VMM. Without a sample, all is taken for sleep. */
static uint64_t slept_ns(const struct stats_head *head, const struct thread_sample *sample,
			 uint64_t now_ns)
{
	if (!sample)
		return UINT64_MAX;
	if (!sample->asleep_since || sample->asleep_since < head->wake.at)
		return head->wake.slept_ns;
	return head->wake.slept_ns + now_ns - MIN(sample->asleep_since, now_ns);
}

/* Only its end shows whether a stop is a pause. A stop like the last is taken for a throttle's. */
static bool looks_throttled(const struct stats_head *head, uint64_t slept)
{
	return head->state == STATE_INTERRUPTED && head->last_stop_ns < PAUSE_NS &&
	       slept < MIN(2 * head->last_stop_ns, PAUSE_NS);
}

struct open_time open_time_of(const struct stats_head *head, const struct thread_sample *sample,
			      uint64_t now_ns)
{
	uint64_t elapsed = now_ns > head->since ? now_ns - head->since : 0, waited = 0;
	struct open_time open = { .ns = { [PART_KERNEL] = head->open_ns[PART_KERNEL],
					  [PART_VMM] = head->open_stop_ns },
				  .stop_ns = head->open_stop_ns,
				  .part = part_of_state(head->state) };

	if (head->state == STATE_GONE)
		return open;
	if (head->state == STATE_GUEST) {
		open.guest_ns = elapsed;
		return open;
	}
	if (sample && sample->since != head->since)
		sample = NULL;
	if (head->state >= FIRST_ASLEEP_STATE && head->wake.at > head->since)
		waited = now_ns - MIN(head->wake.at, now_ns);
	else if (sample && head->wait_is_unknown)
		waited = wait_after_wake_up(MIN(sample->waited_ns, elapsed), head->since,
					    head->wake.at);
	else if (sample)
		waited = MIN(sample->waited_ns, elapsed);
	open.ns[PART_RUNQUEUE] += waited;
	elapsed -= waited;
	if (rests_in_vmm(head->state)) {
		uint64_t slept = MIN(slept_ns(head, sample, now_ns), elapsed);

		open.ns[PART_VMM] += elapsed - slept;
		open.ns[looks_throttled(head, slept) ? PART_VMM : open.part] += slept;
		open.stop_ns += looks_throttled(head, slept) ? slept : 0;
		if (sample && !sample->asleep_since)
			open.part = PART_VMM;
	} else {
		open.ns[open.part] += elapsed;
		if (waited && open.part > LAST_STALL_PART && head->state != STATE_STOPPED)
			open.part = PART_RUNQUEUE;
	}
	open.ns[PART_POLL] = sample ? MIN(sample->polled_ns, open.ns[PART_KERNEL]) : 0;
	open.ns[PART_KERNEL] -= open.ns[PART_POLL];
	return open;
}

/* KVM notes the guest's TSC at each exit. Returns 0 if that tells nothing. */
static uint64_t age_by_tsc(const struct stats_head *head, enum isa_id isa, uint64_t tsc)
{
	const struct exit_date *date = &head->date;

	if (!date->khz)
		return 0;
	if (date->ratio > 1)
		tsc = (unsigned __int128)tsc * date->ratio >> isa_of(isa)->tsc_ratio_shift;
	if (tsc < date->tsc)
		return 0;
	return (unsigned __int128)(tsc - date->tsc) * NS_PER_MS / date->khz;
}

struct hang open_stall_of(const struct stats_head *head, const struct open_time *open,
			  enum isa_id isa, uint64_t tsc)
{
	struct hang exit = { .is_open = true, .began_unseen = head->adopted };
	uint64_t stall = 0;

	if (head->state == STATE_GONE || head->state == STATE_GUEST || open->part > LAST_STALL_PART)
		return exit;
	for (int part = 0; part < STALL_PARTS; part++) {
		/* After a rest, what came before it is no part of this wait. */
		bool counts = part != PART_KERNEL && part_of_state(head->state) <= LAST_STALL_PART;

		exit.ns[part] = open->ns[part] + (counts ? head->open_ns[part] : 0);
		stall += exit.ns[part];
	}
	exit.ns[PART_VMM] -= open->stop_ns;

	uint64_t age = head->adopted ? age_by_tsc(head, isa, tsc) : 0;

	/* An exit older than its process shows that someone set the guest's clock. */
	if (age > stall && age - stall <= head->born - head->process_start &&
	    part_of_state(head->state) <= LAST_STALL_PART)
		exit.ns[open->part] += age - stall;
	return exit;
}

struct unfinished unfinished_of(const struct hang *stall)
{
	uint64_t age_ns = hang_ns(stall) + stall->ns[PART_RUNQUEUE];

	if (age_ns <= UNFINISHED_AFTER_NS)
		return (struct unfinished){ 0 };
	return (struct unfinished){ age_ns, stall->key, largest_part(stall->ns, STALL_PARTS),
				    stall->began_unseen };
}

/* How much more time there is than has been reported. */
static uint64_t unreported_ns(const struct row_last_seen *last_seen, const uint64_t ns[PARTS])
{
	uint64_t reported = sum_of_parts(last_seen->ns, PARTS);

	return advance_total(&reported, sum_of_parts(ns, PARTS));
}

bool row_is_settled(struct row_last_seen *last_seen, uint64_t exits, const uint64_t ns[PARTS])
{
	bool was_at_rest = last_seen->at_rest;

	/* Twice in a row, since the histogram is written just after the times. */
	last_seen->at_rest = exits == last_seen->exits && !unreported_ns(last_seen, ns);
	return last_seen->at_rest && was_at_rest;
}

uint64_t advance_total(uint64_t *reported, uint64_t total)
{
	uint64_t delta = total > *reported ? total - *reported : 0;

	*reported += delta;
	return delta;
}

static void take_times(struct row_last_seen *last_seen, const uint64_t ns[PARTS],
		       struct tally *delta)
{
	uint64_t elapsed = unreported_ns(last_seen, ns);

#pragma GCC unroll 8
	for (int part = 0; part < PARTS; part++) {
		delta->ns[part] = MIN(ns[part] - MIN(ns[part], last_seen->ns[part]), elapsed);
		last_seen->ns[part] += delta->ns[part];
		elapsed -= delta->ns[part];
	}
}

static bool are_empty(const uint32_t *buckets)
{
	return !(buckets[0] | buckets[1] | buckets[2] | buckets[3]);
}

/* Widens the range to all buckets that have counted. Returns whether it has grown. */
static bool cover_used_buckets(struct row_last_seen *last_seen, const uint32_t *buckets)
{
	unsigned first = 0, end = BUCKETS, old = last_seen->end - last_seen->first;

	while (first < (old ? last_seen->first : end) && are_empty(buckets + first))
		first += BUCKETS_AT_ONCE;
	while (end > (old ? last_seen->end : first) && are_empty(buckets + end - BUCKETS_AT_ONCE))
		end -= BUCKETS_AT_ONCE;
	if (end - first == old)
		return false;

	uint32_t *wider = allocated(calloc(end - first, sizeof(*wider)));

	if (old)
		memcpy(wider + (last_seen->first - first), last_seen->buckets,
		       old * sizeof(*wider));
	free(last_seen->buckets);
	last_seen->buckets = wider;
	last_seen->first = first;
	last_seen->end = end;
	return true;
}

/* Puts the new counts of a range of buckets into the delta, and returns their sum. */
static uint64_t take_range(struct row_last_seen *last_seen, const uint32_t *buckets, unsigned first,
			   unsigned end, uint64_t counts[BUCKETS])
{
	some_counts sums = { 0 };

	for (unsigned at = first; at < end; at += BUCKETS_AT_ONCE) {
		some_buckets *seen = (void *)(last_seen->buckets + (at - last_seen->first));
		some_buckets now = *(const volatile some_buckets *)(buckets + at);
		some_counts more = __builtin_convertvector(now - *seen, some_counts);

		*(some_counts *)(counts + at) = more;
		sums += more;
		*seen = now;
	}
	return sums[0] + sums[1] + sums[2] + sums[3];
}

/* No sample comes without its exit. So if the buckets in use have every exit, the others are empty.
 */
static void take_buckets(struct row_last_seen *last_seen, const struct row_reading *row,
			 struct row_delta *delta)
{
	unsigned first = last_seen->first, end = last_seen->end;
	uint64_t timed = take_range(last_seen, row->buckets, first, end, delta->counts);

	if ((!timed || last_seen->timed + timed != row->exits || bucket_of(row->max_ns) >= end) &&
	    cover_used_buckets(last_seen, row->buckets)) {
		if (first == end)
			first = end = last_seen->first;
		timed +=
			take_range(last_seen, row->buckets, last_seen->first, first, delta->counts);
		timed += take_range(last_seen, row->buckets, end, last_seen->end, delta->counts);
	}
	last_seen->timed += timed;
	delta->tally.timed = timed;
	delta->tally.histogram = histogram_trimmed(&(struct histogram){
		delta->counts + last_seen->first, last_seen->first, last_seen->end, false });
}

void take_row_delta(struct row_last_seen *last_seen, const struct row_reading *row,
		    struct row_delta *delta)
{
	struct tally *tally = &delta->tally;

	tally->exits = advance_total(&last_seen->exits, row->exits);
	take_times(last_seen, row->ns, tally);
	take_buckets(last_seen, row, delta);

	unsigned highest = MAX(tally->histogram.end, 1) - 1;

	/* An exit that ends just now can give this reading its maximum, and the next its count. */
	if (!tally->timed)
		tally->max_ns = 0;
	else if (bucket_of(row->max_ns) == highest)
		tally->max_ns = row->max_ns;
	else
		tally->max_ns = (bucket_floor(highest) + bucket_floor(highest + 1)) / 2;
}

void row_last_seen_free(struct row_last_seen *last_seen)
{
	free(last_seen->buckets);
}

bool take_probes_delta(struct probe_counts *reported, const struct probe_counts *live,
		       struct probe_counts *delta)
{
	struct probe_counts now = *live;

	now.handler_since = 0;
	if (!memcmp(&now, reported, sizeof(now)))
		return false;
	for (int way = 0; way < WAYS; way++)
		delta->exits[way] = now.exits[way] - reported->exits[way];
	delta->handler_calls = now.handler_calls - reported->handler_calls;
	delta->handler_ns = now.handler_ns - reported->handler_ns;
	delta->walks = now.walks - reported->walks;
	delta->thunk_hits = now.thunk_hits - reported->thunk_hits;
	delta->missed_calls = now.missed_calls - reported->missed_calls;
	*reported = now;
	return true;
}
