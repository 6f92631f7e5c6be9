#include "collect/stats_reader.h"
#include "support.h"

#define ROWS 6

static struct vcpu_stats stats;

/* Ends the open halt, and begins another on any row. */
static void run_hooks(uint64_t now)
{
	struct exit_row *open = &stats.rows[stats.head.row];

	open->ns[PART_IDLE] += now - stats.head.since;
	open->buckets[random_below(BUCKETS)]++;
	stats.head.row = 1 + random_below(ROWS - 1);
	stats.head.since = now;
	stats.rows[stats.head.row].exits++;
}

static void assert_all_reported(const struct vcpu *vcpu, uint64_t now)
{
	vec_each(row, vcpu->rows) {
		const struct exit_row *live = &stats.rows[row->key];
		uint64_t open_ns = row->key == stats.head.row ? now - stats.head.since : 0;

		assert_int_equal(row->tally.exits, live->exits);
		assert_int_equal(row->tally.ns[PART_IDLE], live->ns[PART_IDLE] + open_ns);
		for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
			assert_int_equal(histogram_at(&row->tally.histogram, bucket),
					 live->buckets[bucket]);
	}
}

TEST(readings_add_up_to_the_stats_through_rests_and_bursts)
{
	struct stats_reader reader = { 0 };
	struct snapshot sum = { 0 }, interval = { .timed = true, .host.isa = ISA_SVM };
	uint64_t now = 1;

	stats.head = (struct stats_head){
		.state = STATE_HALTED, .since = now, .row = 1, .rows_used = ROWS
	};
	for (unsigned row = 0; row < ROWS; row++)
		stats.rows[row].key = row;
	stats.rows[1].exits = 1;
	for (int reading = 0; reading < 3000; reading++) {
		for (uint64_t left = random_below(4) ? 0 : random_below(20); left; left--)
			run_hooks(now += 1000);
		stats_read(&reader, &stats, NULL, now += 1000, &interval, vec_get(interval.vms, 1));
		/* Or else the next reading extends the same interval. */
		if (random_below(3)) {
			snapshot_add(&sum, &interval);
			snapshot_clear(&interval);
			assert_all_reported(sum.vms.items->vcpus.items, now);
		}
	}
	assert_int_equal(sum.vms.items->vcpus.items->rows.count, ROWS - 1);
	snapshot_clear(&interval);
	snapshot_clear(&sum);
	stats_reader_reset(&reader);
}

RUN(T(readings_add_up_to_the_stats_through_rests_and_bursts))
