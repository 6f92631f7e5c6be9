#include "collect/slot_reader.h"

#include <string.h>
#include <sys/param.h>

#define MAX_TRIES 64

/* On x86, loads stay in order unless the compiler moves them. */
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* The head, and the times of the row that holds the open exit, as of one instant. */
struct instant {
	struct slot_head head;
	uint64_t row_ns[PARTS];
	struct open_time open;
	bool consistent;
};

static void catch_instant(struct instant *instant, const struct slot *slot)
{
	for (int tries = 0; tries < MAX_TRIES && !instant->consistent; tries++) {
		uint64_t since = slot->head.since;

		barrier();
		instant->head = slot->head;
		memcpy(instant->row_ns, slot->rows[instant->head.row % ROWS_PER_SLOT].ns,
		       sizeof(instant->row_ns));
		barrier();
		instant->consistent = since && since == slot->head.since;
	}
}

static bool has_news(const struct tally *news)
{
	return news->exits || news->timed || tally_total_ns(news);
}

static bool read_row(struct row_ledger *ledger, struct exit_row *live, const struct instant *open,
		     struct tally *news)
{
	uint64_t ns[PARTS];
	struct exit_row row;

	for (int part = 0; part < PARTS; part++)
		ns[part] = open ? open->row_ns[part] + open->open.ns[part] : live->ns[part];
	if (ledger_is_settled(ledger, live->exits, ns))
		return false;
	row = *live;
	barrier();
	row.max_ns = __atomic_exchange_n(&live->max_ns, 0, __ATOMIC_RELAXED);
	memcpy(row.ns, ns, sizeof(ns));
	ledger_take(ledger, &row, news);
	return has_news(news);
}

uint64_t slot_read(struct slot_reader *reader, struct slot *slot, uint64_t now,
		   struct snapshot *snapshot, struct vcpu *vcpu)
{
	struct instant instant = { 0 };
	const struct slot_head *head = &instant.head;

	/* A vCPU too busy to be caught has next to no open time; the next reading has it. */
	catch_instant(&instant, slot);
	vcpu->unfinished = (struct unfinished){ 0 };
	if (snapshot->timed && instant.consistent) {
		instant.open = open_time_of(head, &reader->sample, now);
		vcpu->unfinished = unfinished_of(head, &instant.open, snapshot->host.isa,
						 __builtin_ia32_rdtsc());
		vcpu->unfinished.key = slot->rows[head->row % ROWS_PER_SLOT].key;
	}
	vcpu->guest_ns += ledger_advance(&reader->guest_ns, head->guest_ns + instant.open.guest_ns);

	while (reader->rows.count < MIN(head->rows_used, ROWS_PER_SLOT))
		vec_push(reader->rows);
	for (size_t i = 0; i < reader->rows.count; i++) {
		struct exit_row *row = &slot->rows[i];
		struct tally news;

		if (!read_row(&reader->rows.items[i], row, i == head->row ? &instant : NULL, &news))
			continue;
		tally_add(&vec_get(vcpu->rows, row->key)->tally, &news);
		if (i == OTHER_ROW)
			snapshot->lost[LOST_REASON_LIMIT] += news.exits;
	}
	snapshot->unknown_waits += ledger_advance(&reader->unknown_waits, head->unknown_waits);
	snapshot->hook_ns += ledger_advance(&reader->hook_ns, head->hook_ns);
	snapshot->hook_samples += ledger_advance(&reader->hook_samples, head->hook_samples);
	return ledger_advance(&reader->cpu_ns, head->cpu_ns);
}

void slot_reader_reset(struct slot_reader *reader)
{
	vec_free(reader->rows);
	*reader = (struct slot_reader){ 0 };
}
