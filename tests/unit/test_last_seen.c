#include "collect/last_seen.h"
#include "support.h"

TEST(time_adds_up_though_its_split_is_revised)
{
	struct row_last_seen last_seen = { 0 };
	struct row_reading row = { .buckets = (uint32_t[BUCKETS]){ 0 } };
	struct row_delta delta;
	struct tally sum = { 0 };
	uint64_t total = 0;

	for (int reading = 0; reading < 20000; reading++) {
		uint64_t passed = random_magnitude(30), from = random_below(PARTS);
		uint64_t revised = random_below(row.ns[from] / 8 + 1);

		row.ns[from] -= revised;
		row.ns[random_below(PARTS)] += revised + passed;
		total += passed;
		take_row_delta(&last_seen, &row, &delta);
		for (int part = 0; part < PARTS; part++)
			assert_in_range(delta.tally.ns[part], 0, passed);
		tally_add(&sum, &delta.tally);
		assert_int_equal(tally_total_ns(&sum), total);
	}
	/* Once each part has caught up with what was reported of it, all are exact. */
	for (int part = 0; part < PARTS; part++)
		row.ns[part] += total;
	take_row_delta(&last_seen, &row, &delta);
	tally_add(&sum, &delta.tally);
	assert_memory_equal(sum.ns, row.ns, sizeof(sum.ns));
}

TEST(each_sample_is_reported_once_though_buckets_wrap_and_their_range_grows)
{
	for (int round = 0; round < 300; round++) {
		uint32_t buckets[BUCKETS] = { 0 };
		struct row_last_seen last_seen = { 0 };
		struct row_reading row = { .buckets = buckets };
		struct row_delta delta;
		unsigned usual = random_below(BUCKETS);

		for (int reading = 0; reading < 40; reading++) {
			uint64_t added[BUCKETS] = { 0 };

			for (uint64_t left = random_below(3); left; left--) {
				unsigned bucket = random_below(8) ? usual : random_below(BUCKETS);
				uint64_t count = 1 + random_magnitude(29);

				added[bucket] += count;
				buckets[bucket] += count;
				row.exits += count;
			}
			row.exits += !random_below(50); /* an exit that never ends */
			take_row_delta(&last_seen, &row, &delta);
			for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
				assert_int_equal(histogram_at(&delta.tally.histogram, bucket),
						 added[bucket]);
		}
		row_last_seen_free(&last_seen);
	}
}

TEST(the_maximum_is_exact_unless_it_belongs_to_another_reading)
{
	uint32_t buckets[BUCKETS] = { 0 };
	struct row_last_seen last_seen = { 0 };
	struct row_reading row = { .max_ns = 1234, .buckets = buckets };
	struct row_delta delta;

	buckets[bucket_of(1234)] = 1;
	take_row_delta(&last_seen, &row, &delta);
	assert_int_equal(delta.tally.max_ns, 1234);
	buckets[bucket_of(8000)] = 1;
	take_row_delta(&last_seen, &row, &delta);
	assert_in_range(delta.tally.max_ns, 7000, 9000);
	row_last_seen_free(&last_seen);
}

TEST(a_row_is_skipped_only_after_two_quiet_readings)
{
	struct row_last_seen last_seen = { 0 };
	uint64_t ns[PARTS] = { 0 };

	assert_false(row_is_settled(&last_seen, 0, ns));
	assert_true(row_is_settled(&last_seen, 0, ns));
	assert_false(row_is_settled(&last_seen, 1, ns));
}

TEST(an_open_halt_splits_into_kernel_poll_idle_and_runqueue)
{
	struct stats_head head = { .state = STATE_HALTED,
				   .since = 1000,
				   .open_ns[PART_KERNEL] = 250 };
	struct thread_sample sample = { .since = 1000, .waited_ns = 300, .polled_ns = 200 };
	struct open_time open = open_time_of(&head, &sample, 2000);
	uint64_t wanted[PARTS] = {
		[PART_KERNEL] = 50, [PART_POLL] = 200, [PART_IDLE] = 700, [PART_RUNQUEUE] = 300
	};

	assert_memory_equal(open.ns, wanted, sizeof(wanted));
	sample.since = 900;
	assert_int_equal(open_time_of(&head, &sample, 2000).ns[PART_IDLE], 1000);
}

static void assert_open(const struct stats_head *head, const struct thread_sample *sample,
			uint64_t vmm, uint64_t runqueue, enum part rest)
{
	struct open_time open = open_time_of(head, sample, head->since + 1000);
	uint64_t wanted[PARTS] = { [PART_VMM] = vmm, [PART_RUNQUEUE] = runqueue };

	wanted[rest] += 1000 - vmm - runqueue;
	assert_memory_equal(open.ns, wanted, sizeof(wanted));
}

TEST(a_sleep_ends_at_its_wake_up)
{
	struct stats_head head = { .state = STATE_HALTED, .since = 1000, .wake.at = 1600 };

	assert_open(&head, &(struct thread_sample){ .since = 1000 }, 0, 400, PART_IDLE);
	head.state = STATE_AWAITS_PAGE;
	assert_open(&head, NULL, 0, 400, PART_BLOCKED);
	head.wake.at = 900;
	assert_open(&head, NULL, 0, 0, PART_BLOCKED);
}

TEST(a_halt_in_the_vmm_is_idle_only_while_the_thread_sleeps)
{
	struct stats_head head = { .state = STATE_VMM_HALTED, .since = 1000 };
	struct thread_sample sample = { .since = 1000, .waited_ns = 100 };

	assert_open(&head, &sample, 900, 100, PART_IDLE);
	sample.asleep_since = 1700;
	assert_open(&head, &sample, 600, 100, PART_IDLE);
	head.wake = (struct wake_up){ .at = 1500, .slept_ns = 200 };
	assert_open(&head, &sample, 400, 100, PART_IDLE);
}

TEST(an_open_stop_is_stall_only_while_it_is_like_the_last_brief_one)
{
	struct stats_head head = { .state = STATE_INTERRUPTED, .since = 1000 };
	struct thread_sample sample = { .since = 1000, .asleep_since = 1000 };

	assert_open(&head, &sample, 0, 0, PART_STOPPED);
	head.last_stop_ns = 900;
	assert_open(&head, &sample, 1000, 0, PART_STOPPED);
	head.last_stop_ns = 400;
	assert_open(&head, &sample, 0, 0, PART_STOPPED);
	head.last_stop_ns = PAUSE_NS;
	assert_open(&head, &sample, 0, 0, PART_STOPPED);
}

static struct unfinished after(const struct stats_head *head, uint64_t seconds, uint64_t waited,
			       enum isa_id isa, uint64_t tsc)
{
	struct thread_sample sample = { .since = head->since, .waited_ns = waited * NS_PER_S };
	struct open_time open = open_time_of(head, &sample, head->since + seconds * NS_PER_S);
	struct hang stall = open_stall_of(head, &open, isa, tsc);

	return unfinished_of(&stall);
}

TEST(neither_a_throttle_nor_a_wait_after_a_spoilt_sleep_is_a_hang)
{
	struct stats_head throttled = { .state = STATE_KERNEL, .open_stop_ns = 1200 * NS_PER_MS };
	struct stats_head moved = { .state = STATE_VMM,
				    .wait_is_unknown = true,
				    .wake.at = NS_PER_MS };

	assert_int_equal(after(&throttled, 0, 0, ISA_SVM, 0).age_ns, 0);
	assert_int_equal(after(&moved, 3, 3, ISA_SVM, 0).part, PART_RUNQUEUE);
	moved.wake.at = 0;
	assert_int_equal(after(&moved, 3, 3, ISA_SVM, 0).part, PART_VMM);
}

TEST(only_stall_makes_an_exit_unfinished)
{
	struct stats_head halted = { .state = STATE_HALTED, .open_ns[PART_VMM] = 5 * NS_PER_S };

	assert_int_equal(after(&(struct stats_head){ .state = STATE_VMM }, 2, 0, ISA_SVM, 0).age_ns,
			 2 * NS_PER_S);
	assert_int_equal(after(&(struct stats_head){ .state = STATE_VMM }, 1, 0, ISA_SVM, 0).age_ns,
			 0);
	assert_int_equal(
		after(&(struct stats_head){ .state = STATE_STOPPED }, 60, 0, ISA_SVM, 0).age_ns, 0);
	assert_int_equal(
		after(&(struct stats_head){ .state = STATE_GUEST }, 60, 0, ISA_SVM, 0).age_ns, 0);
	assert_int_equal(after(&halted, 60, 0, ISA_SVM, 0).age_ns, 0);
	assert_int_equal(after(&halted, 60, 3, ISA_SVM, 0).age_ns, 3 * NS_PER_S);
	assert_int_equal(after(&halted, 60, 3, ISA_SVM, 0).part, PART_RUNQUEUE);
}

TEST(an_exit_from_before_the_start_is_dated_by_the_guests_clock)
{
	/* The host counts at 2 GHz and the guest at 1 GHz. The exit was at second 80 of 100. */
	struct stats_head head = {
		.state = STATE_VMM,
		.adopted = true,
		.born = 100 * NS_PER_S,
		.date = { .tsc = 80 * NS_PER_S, .ratio = 1ULL << 47, .khz = 1000000 }
	};

	assert_int_equal(after(&head, 0, 0, ISA_VMX, 200 * NS_PER_S).age_ns, 20 * NS_PER_S);
	head.date.ratio = 1ULL << 31;
	assert_int_equal(after(&head, 0, 0, ISA_SVM, 200 * NS_PER_S).age_ns, 20 * NS_PER_S);
	head.process_start = 90 * NS_PER_S;
	assert_int_equal(after(&head, 2, 0, ISA_SVM, 204 * NS_PER_S).age_ns, 2 * NS_PER_S);
}

RUN(T(time_adds_up_though_its_split_is_revised),
    T(each_sample_is_reported_once_though_buckets_wrap_and_their_range_grows),
    T(the_maximum_is_exact_unless_it_belongs_to_another_reading),
    T(a_row_is_skipped_only_after_two_quiet_readings),
    T(an_open_halt_splits_into_kernel_poll_idle_and_runqueue), T(a_sleep_ends_at_its_wake_up),
    T(a_halt_in_the_vmm_is_idle_only_while_the_thread_sleeps),
    T(an_open_stop_is_stall_only_while_it_is_like_the_last_brief_one),
    T(neither_a_throttle_nor_a_wait_after_a_spoilt_sleep_is_a_hang),
    T(only_stall_makes_an_exit_unfinished),
    T(an_exit_from_before_the_start_is_dated_by_the_guests_clock))
