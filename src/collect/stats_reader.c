#include "collect/stats_reader.h"

#include <string.h>
#include <sys/param.h>

#include "collect/arch/arch.h"
#include "model/reasons.h"
#include "util/units.h"

#define MAX_TRIES 64
#define BUCKETS_PER_LINE (CACHE_LINE / sizeof(uint32_t))

/* No load before this changes places with an access after it. It pairs with memory_barrier(). */
#define barrier() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* The head, and the times of the row that holds the open exit, as of one instant. */
struct instant {
	struct stats_head head;
	uint64_t row_ns[PARTS];
	struct open_time open;
	uint32_t open_row; /* NO_ROW while the exit has not been attributed */
	bool consistent;
};

struct reading {
	struct stats_reader *reader;
	struct vcpu_stats *stats;
	struct cause_table *cause_table;
	struct snapshot *snapshot;
	const struct vm *vm;
	struct vcpu *vcpu;
	struct row_delta *deltas; /* of the reasons; their histograms lie here until vcpu_pack() */
	struct instant instant;
};

static void copy_open_row(struct instant *instant, const struct vcpu_stats *stats,
			  const struct cause_table *cause_table)
{
	bool is_pending = instant->head.row == PENDING_ROW;
	uint32_t index = is_pending ? instant->head.pending.row : instant->head.row;
	const struct exit_row *row = &stats->rows[index % ROWS_PER_VCPU];

	if (cause_table && index >= FIRST_CAUSE_ROW)
		row = &cause_table->causes[(index - FIRST_CAUSE_ROW) % CAUSE_ROWS].row;
	instant->open_row = index;
	for (int part = 0; part < PARTS; part++)
		instant->row_ns[part] =
			row->ns[part] + (is_pending ? stats->rows[PENDING_ROW].ns[part] : 0);
}

static void catch_instant(struct instant *instant, const struct vcpu_stats *stats,
			  const struct cause_table *cause_table)
{
	for (int tries = 0; tries < MAX_TRIES && !instant->consistent; tries++) {
		uint64_t since = stats->head.since;

		barrier();
		instant->head = stats->head;
		copy_open_row(instant, stats, cause_table);
		barrier();
		instant->consistent = since && since == stats->head.since;
	}
	if (!instant->consistent)
		instant->open_row = NO_ROW;
}

static void read_times(const struct instant *instant, const struct exit_row *live, uint32_t index,
		       uint64_t ns[PARTS])
{
	for (int part = 0; part < PARTS; part++)
		ns[part] = index == instant->open_row
				   ? instant->row_ns[part] + instant->open.ns[part]
				   : live->ns[part];
}

/* Returns whether the row has anything new. */
static bool take_delta(struct row_last_seen *last_seen, struct exit_row *live,
		       const uint64_t ns[PARTS], struct row_delta *delta)
{
	struct row_reading row = { live->exits, .buckets = live->buckets };

	barrier();
	row.max_ns = __atomic_exchange_n(&live->max_ns, 0, __ATOMIC_RELAXED);
	memcpy(row.ns, ns, sizeof(row.ns));
	take_row_delta(last_seen, &row, delta);
	return delta->tally.exits || delta->tally.timed || tally_total_ns(&delta->tally);
}

static void add_delta(struct reading *reading, struct cause_key cause, const struct tally *delta)
{
	tally_add(&vec_get(reading->vcpu->rows, reason_key(cause))->tally, delta);
	if (reading->snapshot->features & WITH_CAUSES)
		cause_rows_add(&reading->vcpu->causes, cause, delta, reading->vm->vcpus.count);
}

/* A reason's own row has the exits that were never pending or found no cause row. */
static struct cause_key cause_of_reason(const struct snapshot *snapshot, uint64_t key)
{
	bool has_causes = key & KEY_OTHER || reason_has_causes(snapshot->host.isa, key);

	if (has_causes || (snapshot->features & WITH_RIPS && !(key & KEY_NO_EXIT_YET)))
		return other_cause(key);
	return (struct cause_key){ key, 0, NO_RIP };
}

/* No hook has run for two readings, as in row_is_settled(), so only the open exit has a delta. */
static bool is_at_rest(struct reading *reading)
{
	struct stats_reader *reader = reading->reader;
	const struct instant *instant = &reading->instant;
	bool was_at_rest = reader->at_rest;

	reader->at_rest = reading->snapshot->timed && instant->consistent &&
			  instant->head.since == reader->since && instant->head.state != STATE_GONE;
	reader->since = instant->consistent ? instant->head.since : 0;
	return reader->at_rest && was_at_rest;
}

static void list_new_rows(struct stats_reader *reader, const struct vcpu_stats *stats, size_t count)
{
	vec_reserve(reader->rows, count);
	while (reader->rows.count < count) {
		size_t index = reader->rows.count, at = index;

		for (; at && stats->rows[reader->by_key[at - 1]].key > stats->rows[index].key; at--)
			reader->by_key[at] = reader->by_key[at - 1];
		reader->by_key[at] = index;
		vec_push(reader->rows);
	}
}

static void read_reason(struct reading *reading, size_t index)
{
	struct stats_reader *reader = reading->reader;
	struct exit_row *live = &reading->stats->rows[index];
	struct row_delta *delta = &reading->deltas[index];
	uint64_t ns[PARTS];

	read_times(&reading->instant, live, index, ns);
	if (row_is_settled(&reader->rows.items[index], live->exits, ns) ||
	    !take_delta(&reader->rows.items[index], live, ns, delta))
		return;

	struct tally *tally = &vec_get(reading->vcpu->rows, live->key)->tally;

	if (tally->histogram.counts) {
		tally_add(tally, &delta->tally);
	} else {
		tally_add_sums(tally, &delta->tally);
		tally->histogram = delta->tally.histogram;
	}
	if (reading->snapshot->features & WITH_CAUSES)
		cause_rows_add(&reading->vcpu->causes,
			       cause_of_reason(reading->snapshot, live->key), &delta->tally,
			       reading->vm->vcpus.count);
	reader->rows_with_delta++;
	if (index == OTHER_ROW)
		reading->snapshot->lost[LOST_REASON_LIMIT] += delta->tally.exits;
}

static void read_reasons(struct reading *reading)
{
	struct stats_reader *reader = reading->reader;
	size_t count = MIN(reading->instant.head.rows_used, ROWS_PER_VCPU);

	list_new_rows(reader, reading->stats, count);
	if (is_at_rest(reading)) {
		reader->rows_with_delta = 0;
		if (reading->instant.open_row < count)
			read_reason(reading, reading->instant.open_row);
		return;
	}
	/* The rows are cold, and memory serves many lines at once as fast as one. */
	for (size_t i = 0; i < reader->rows.count; i++) {
		const struct row_last_seen *seen = &reader->rows.items[i];

		__builtin_prefetch(&reading->stats->rows[i], 1);
		__builtin_prefetch(&reading->stats->rows[i].ns[PARTS - 1]);
		for (unsigned at = seen->first; !seen->at_rest && at < seen->end;
		     at += BUCKETS_PER_LINE) {
			__builtin_prefetch(&reading->stats->rows[i].buckets[at]);
			__builtin_prefetch(&seen->buckets[at - seen->first], 1);
		}
	}
	vec_reserve(reading->vcpu->rows, reader->rows_with_delta);
	reader->rows_with_delta = 0;
	for (size_t i = 0; i < reader->rows.count; i++)
		read_reason(reading, reader->by_key[i]);
}

/* A row that has an unreleased exit keeps its cause. Returns whether the row is now released. */
static bool read_cause(struct reading *reading, uint32_t index, uint64_t exits_before)
{
	const struct instant *instant = &reading->instant;
	struct cause_row *live = &reading->cause_table->causes[index];
	uint64_t ns[PARTS];
	struct row_delta delta;

	if (live->row.exits == live->released_at)
		return true;
	barrier();

	struct row_last_seen *last_seen = &vec_get(reading->reader->causes, index)->last_seen;
	struct cause_key cause = { live->row.key, live->operand, live->rip };

	read_times(instant, &live->row, FIRST_CAUSE_ROW + index, ns);
	if (take_delta(last_seen, &live->row, ns, &delta))
		add_delta(reading, with_role(reading->reader->doorbells, cause), &delta.tally);
	/* Except for the open exit, all that were counted before the instant had ended by then. */
	if (!instant->consistent || instant->open_row == FIRST_CAUSE_ROW + index ||
	    last_seen->exits != exits_before)
		return false;
	__atomic_store_n(&live->released_at, exits_before, __ATOMIC_RELEASE);
	return true;
}

static void read_causes(struct reading *reading, const uint64_t exits_before[CAUSE_ROWS])
{
	const struct stats_head *head = &reading->instant.head;
	bool released_all = reading->instant.consistent && head->row != PENDING_ROW;

	reading->cause_table->pressure = 0;
	for (uint32_t index = 0; index < CAUSE_ROWS; index++)
		released_all &= read_cause(reading, index, exits_before[index]);
	if (released_all)
		reading->reader->released_all_at = head->pending.count;
}

static void read_probes(struct reading *reading)
{
	struct stats_reader *reader = reading->reader;
	struct snapshot *snapshot = reading->snapshot;

	while (reader->probed.count < reader->rows.count)
		vec_push(reader->probed);
	for (size_t i = 0; i < reader->probed.count; i++) {
		uint64_t key = reading->stats->rows[i].key;
		struct probe_counts live = reading->cause_table->probed[i], delta;

		live.walks = reading->stats->walks[i];
		if (!take_probes_delta(&reader->probed.items[i], &live, &delta))
			continue;
		probe_counts_add(&vec_get(reading->vcpu->rows, key)->probed, &delta);
		/* An exit that no probe saw looks fast. */
		if (snapshot->features & WITH_PROBES &&
		    snapshot->dispatch->probes & PROBE_SLOW_PATH &&
		    !reason_has_fast_path(snapshot->host.isa, key))
			snapshot->probe_misses += delta.exits[WAY_FAST];
	}
}

static void take_hang(struct reading *reading)
{
	struct hung_exit seen = reading->instant.head.hang;
	struct hang hang = { .key = seen.key };

	if (!seen.ns)
		return;
	memcpy(hang.ns, seen.parts, sizeof(hang.ns));
	hang_keep_longer(&reading->vcpu->hang, &hang);
	/* A longer one that has ended meanwhile stays for the next reading. */
	__sync_bool_compare_and_swap(&reading->stats->head.hang.ns, seen.ns, 0);
}

static void read_open_exit(struct reading *reading, uint64_t now)
{
	struct instant *instant = &reading->instant;
	const struct stats_head *head = &instant->head;
	struct vcpu *vcpu = reading->vcpu;

	/* A vCPU too busy to be caught has next to no open time; the next reading has it. */
	catch_instant(instant, reading->stats, reading->cause_table);
	vcpu->unfinished = (struct unfinished){ 0 };
	vcpu->hang.is_open = false;
	if (!reading->snapshot->timed || !instant->consistent)
		return;
	take_hang(reading);
	instant->open = open_time_of(head, &reading->reader->sample, now);

	uint32_t reason_row = head->row == PENDING_ROW ? head->pending.reason_row : head->row;
	struct hang stall =
		open_stall_of(head, &instant->open, reading->snapshot->host.isa, arch_read_clock());

	stall.key = reading->stats->rows[reason_row % ROWS_PER_VCPU].key;
	vcpu->unfinished = unfinished_of(&stall);
	hang_keep_longer(&vcpu->hang, &stall);
}

uint64_t stats_read(struct stats_reader *reader, struct vcpu_stats *stats,
		    struct cause_table *cause_table, uint64_t now, struct snapshot *snapshot,
		    struct vm *vm)
{
	struct vcpu *vcpu = vec_get(vm->vcpus, stats->head.vcpu_id);
	struct row_delta deltas[ROWS_PER_VCPU];
	struct reading reading = { reader, stats, cause_table, snapshot, vm, vcpu, deltas };
	const struct stats_head *head = &reading.instant.head;
	bool has_cause_rows = cause_table && stats->head.pending.count != reader->released_all_at;
	uint64_t exits_before[CAUSE_ROWS];

	for (uint32_t index = 0; has_cause_rows && index < CAUSE_ROWS; index++)
		exits_before[index] = cause_table->causes[index].row.exits;
	barrier();
	read_open_exit(&reading, now);
	read_reasons(&reading);
	if (has_cause_rows) {
		read_causes(&reading, exits_before);
		read_probes(&reading);
	}
	vcpu_pack(vcpu);
	vcpu->guest_ns +=
		advance_total(&reader->guest_ns, head->guest_ns + reading.instant.open.guest_ns);
	for (int id = 0; id < COUNTERS; id++)
		vcpu->counters[id] += advance_total(&reader->counters[id], head->counters[id]);
	snapshot->unknown_waits += advance_total(&reader->unknown_waits, head->unknown_waits);
	snapshot->hook_ns += advance_total(&reader->hook_ns, head->hook_ns);
	snapshot->hook_samples += advance_total(&reader->hook_samples, head->hook_samples);
	return advance_total(&reader->cpu_ns, head->cpu_ns);
}

static enum tristate tristate_of(uint64_t flag)
{
	if (flag == UNKNOWN)
		return TRISTATE_UNKNOWN;
	return flag ? TRISTATE_YES : TRISTATE_NO;
}

void stats_read_config(struct stats_reader *reader, const struct vcpu_config *config, bool has_all,
		       struct vm *vm, struct vcpu *vcpu)
{
	const uint64_t cr0_wp = 1 << 16, x2apic_enabled = 1 << 10;
	struct kvm_config *own = &vm->config;

	if (!config->known)
		return;
	own->inhibits_known = config->apicv_inhibits != UNKNOWN;
	/* While the first one is set, KVM does not keep the others up to date. */
	if (own->inhibits_known)
		own->apicv_inhibits = config->apicv_inhibits & 1 ?: config->apicv_inhibits;
	own->has_own_halt_poll = tristate_of(config->has_own_halt_poll);
	own->halt_poll_ns = config->halt_poll_ns;
	own->logs_dirty_pages = MAX(own->logs_dirty_pages, tristate_of(config->logs_dirty_pages));
	if (!has_all)
		return;
	own->lstar = config->lstar ?: own->lstar;
	own->owns_cr0_wp = tristate_of(config->cr0_owned & cr0_wp);
	own->toggles_fb_clear = tristate_of(config->toggles_fb_clear);
	own->uses_x2apic |= !!(config->apic_base & x2apic_enabled);
	own->polls_by_itself |= !(config->poll_control & 1);
	vcpu->quota_group = config->quota_group;
	if (config->period_ns)
		own->quota_share = share_of(config->quota_ns, config->period_ns);

	uint64_t throttled_ns = config->throttled_ns;
	uint64_t before_ns = reader->has_config ? reader->throttled_ns : config->first_throttled_ns;

	/* The total goes back when the thread is moved to another cgroup. */
	if (throttled_ns > before_ns)
		vcpu->throttled_ns += throttled_ns - before_ns;
	reader->throttled_ns = throttled_ns;
	reader->has_config = true;
}

void stats_reader_reset(struct stats_reader *reader)
{
	vec_each(row, reader->rows)
		row_last_seen_free(row);
	vec_each(cause, reader->causes)
		row_last_seen_free(&cause->last_seen);
	vec_each(culprit, reader->culprits.rows)
		row_last_seen_free(&culprit->counts);
	vec_free(reader->rows);
	vec_free(reader->causes);
	vec_free(reader->probed);
	vec_free(reader->culprits.rows);
	*reader = (struct stats_reader){ 0 };
}
