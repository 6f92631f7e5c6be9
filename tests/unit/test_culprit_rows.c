/* The table of culprits: by itself, summed, pruned and through a recording. */
#include "handmade_recording.h"
#include "model/prune.h"
#include "model/why.h"
#include "record/reader.h"
#include "util/parse.h"

#define MOST_ROWS (MAX_ROWS_BY_REASON + MAX_CULPRITS + PARTS * CULPRIT_KINDS)
#define STEADY_PID 7

static const struct filter everything;

static struct culprit_row row_of(enum part part, uint64_t kind, uint64_t pid, uint64_t ns)
{
	struct culprit_row row = { { part, kind, 0, pid }, .tally = { .exits = 1 } };

	if (pid)
		snprintf(row.key.name, sizeof(row.key.name), "\033%lu", pid);
	row.tally.ns[part] = ns;
	return row;
}

static struct culprit_row random_row(void)
{
	struct culprit_row row = row_of(random_below(PARTS), random_below(CULPRIT_KINDS),
					random_magnitude(12), random_magnitude(30));

	row.key.reason = random_magnitude(20);
	return row;
}

static void assert_sound(const struct culprit_rows *culprits)
{
	size_t named = 0;

	vec_each(row, culprits->rows) {
		named += row->key.pid || *row->key.name;
		assert_true(row->key.part < PARTS && row->key.kind < CULPRIT_KINDS);
		assert_int_equal(tally_total_ns(&row->tally), row->tally.ns[row->key.part]);
		if (row > culprits->rows.items)
			assert_true(compare_words(row - 1, row, sizeof(row->key) / 8) < 0);
	}
	assert_in_range(named, 0, MAX_CULPRITS - 1);
	assert_in_range(culprits->rows.count, 0, MOST_ROWS);
}

TEST(each_kind_keeps_its_sum_and_the_table_its_bounds)
{
	for (int round = 0; round < 20; round++) {
		uint64_t left_ns[PARTS][CULPRIT_KINDS] = { 0 }, none[PARTS][CULPRIT_KINDS] = { 0 };
		uint64_t count = random_magnitude(13);
		struct culprit_rows culprits = { 0 };

		for (uint64_t i = 0; i < count; i++) {
			struct culprit_row row = random_row();

			left_ns[row.key.part][row.key.kind] += row.tally.ns[row.key.part];
			culprit_rows_add(&culprits, &row);
		}
		assert_sound(&culprits);
		vec_each(row, culprits.rows) {
			left_ns[row->key.part][row->key.kind] -= row->tally.ns[row->key.part];
			count -= row->tally.exits;
		}
		assert_memory_equal(left_ns, none, sizeof(none));
		assert_int_equal(count, 0);
		culprit_rows_free(&culprits);
	}
}

static void wait_behind(struct snapshot *snapshot, uint64_t pid, uint64_t ns)
{
	struct vm *vm = add_exits(snapshot, 1, 0, SVM_INTERRUPT, 1, PART_RUNQUEUE, ns);
	struct culprit_row row = row_of(PART_RUNQUEUE, CULPRIT_PROCESS, pid, ns);

	snapshot->features = WITH_CULPRITS;
	snapshot->duration_ns = NS_PER_S;
	culprit_rows_add(&vm->vcpus.items->culprits, &row);
}

/* Each of its waits is smaller than a passing one's, and heavy old rows fill the table first. */
TEST(a_steady_culprit_survives_ten_thousand_passing_ones)
{
	struct snapshot sum = { 0 }, interval = { 0 };
	uint64_t steady_ns = 0, sum_ns = 0;
	struct why why;

	for (uint64_t pid = 100; pid < 100 + MAX_CULPRITS / 2; pid++)
		wait_behind(&sum, pid, 20 * NS_PER_MS);
	for (uint64_t pid = 1000; pid < 11000; pid++) {
		wait_behind(&interval, pid, NS_PER_MS / 2 + random_below(NS_PER_MS));
		wait_behind(&interval, STEADY_PID, NS_PER_MS / 10);
		steady_ns += NS_PER_MS / 10;
		if (pid % 10 == 9) {
			snapshot_add(&sum, &interval);
			snapshot_clear(&interval);
		}
	}
	assert_sound(&sum.vms.items->vcpus.items->culprits);
	why_build(&why, &sum, sum.vms.items, &everything);
	/* Only the row of all that were folded is larger. */
	assert_int_equal(why.rows.items[0].key.pid, 0);
	assert_int_equal(why.rows.items[1].key.pid, STEADY_PID);
	assert_in_range(why.rows.items[1].ns, steady_ns * 9 / 10, steady_ns);
	vec_each(row, why.rows)
		sum_ns += row->ns;
	assert_int_equal(sum_ns, why.ns[PART_RUNQUEUE]);
	assert_int_equal(why_kind_ns(&why, PART_RUNQUEUE, CULPRIT_PROCESS), sum_ns);
	why_free(&why);
	snapshot_clear(&sum);
}

TEST(pruned_vms_leave_their_culprits_to_the_remainder_and_no_facts)
{
	struct snapshot snapshot = { .features = WITH_CULPRITS };
	struct why why;

	for (uint64_t serial = 1; serial <= 300; serial++) {
		struct vm *vm = add_exits(&snapshot, serial, 0, SVM_HLT, 1, PART_RUNQUEUE, serial);
		struct culprit_row row = row_of(PART_RUNQUEUE, CULPRIT_VM, serial, serial);

		culprit_rows_add(&vm->vcpus.items->culprits, &row);
		vm->memory.swap_bytes = vm->ended = true;
	}
	snapshot_prune(&snapshot, 0, &everything);
	assert_sound(&snapshot.vms.items->vcpus.items->culprits);
	assert_int_equal(snapshot.vms.items->memory.swap_bytes, UNKNOWN);
	why_build(&why, &snapshot, snapshot.vms.items, &everything);
	assert_int_equal(why_kind_ns(&why, PART_RUNQUEUE, CULPRIT_VM), 300 * 301 / 2);
	why_free(&why);
	snapshot_clear(&snapshot);
}

TEST(a_view_without_culprits_has_none_of_their_gaps)
{
	struct snapshot all = { .features = WITH_CULPRITS | WITH_CAUSES,
				.gaps = (1 << GAP_SLEEPS) - 1 };
	struct dispatch_facts facts;

	assert_int_equal(snapshot_narrowed(&all, WITH_CULPRITS, &facts).gaps, all.gaps);
	assert_int_equal(snapshot_narrowed(&all, WITH_CAUSES, &facts).gaps,
			 1 << GAP_SLOW_CLOCK | 1 << GAP_MSR_RESULTS);
}

static struct vm *record_and_read(struct snapshot *written, struct snapshot *read)
{
	struct codec context = { 0 }, interval = { 0 };
	struct recording recording;
	int fd = memfd_create("recording", 0);

	code_context(&context, &(struct context){ .host = written->host });
	code_interval(&interval, written);
	assert_false(codec_failed(&context) || codec_failed(&interval));
	put_head(fd, RECORDING_VERSION);
	put_entry(fd, (struct entry_head){ ENTRY_CONTEXT }, context.bytes, context.at);
	put_entry(fd, (struct entry_head){ ENTRY_INTERVAL, .duration_ns = 1 }, interval.bytes,
		  interval.at);
	assert_true(recording_open(&recording, fd) && recording_read(&recording, 0, read));
	recording_close(&recording);
	free(context.bytes);
	free(interval.bytes);
	close(fd);
	return read->vms.items;
}

TEST(culprits_memory_and_statistics_come_back_from_a_recording)
{
	struct snapshot written = { .features = WITH_CULPRITS | WITH_KVM_STATS,
				    .host.stat_names = { { "pages_2m" }, { "", "exits" } } };
	struct snapshot read = { 0 };
	struct vm *vm = add_exits(&written, 1, 0, SVM_HLT, 1, PART_IDLE, 1);
	struct culprit_rows *culprits = &vm->vcpus.items->culprits;

	for (int i = 0; i < 150; i++) {
		struct culprit_row row = random_row();

		memset(row.unit, 0xff, sizeof(row.unit) - 1);
		histogram_count(&row.tally.histogram, random_below(BUCKETS), row.tally.timed = 1);
		culprit_rows_add(culprits, &row);
		tally_free(&row.tally);
	}
	vm->config.logs_dirty_pages = TRISTATE_YES;
	vm->memory = (struct vm_memory){ 1, UNKNOWN, 3, 4, true, "\033.scope", -5, 6 };
	vm->kvm_stats.missed_end = vm->vcpus.items->kvm_stats.was_read = true;
	*vec_push(vm->vcpus.items->kvm_stats.rows) = (struct kvm_stat){ 1, 2, 3, 4 };
	*vec_push(vm->vcpus.items->kvm_stats.rows) = (struct kvm_stat){ VCPU_STATS, 1 };

	const struct vm *copy = record_and_read(&written, &read);
	const struct vcpu *vcpu = copy->vcpus.items;

	assert_int_equal(vcpu->culprits.rows.count, culprits->rows.count);
	for (size_t i = 0; i < culprits->rows.count; i++) {
		const struct culprit_row *a = &culprits->rows.items[i];
		const struct culprit_row *b = &vcpu->culprits.rows.items[i];

		assert_memory_equal(a, b, offsetof(struct culprit_row, tally));
		assert_same_tally(&a->tally, &b->tally);
	}
	assert_int_equal(copy->config.logs_dirty_pages, TRISTATE_YES);
	assert_true(copy->memory.swap_bytes == UNKNOWN && copy->memory.limit_bytes == 4 &&
		    copy->memory.limit_is_high && copy->memory.growth_bytes == -5 &&
		    copy->memory.mapped_growth_bytes == 6);
	assert_string_equal(copy->memory.limit_group, "\033.scope");
	assert_string_equal(read.host.stat_names.of_vcpu[1], "exits");
	assert_true(copy->kvm_stats.missed_end && vcpu->kvm_stats.was_read);
	assert_int_equal(vcpu->kvm_stats.rows.count, 1);
	assert_memory_equal(vcpu->kvm_stats.rows.items, &((struct kvm_stat){ 1, 2, 3, 4 }),
			    sizeof(struct kvm_stat));

	written.features = 0;
	copy = record_and_read(&written, &read);
	assert_int_equal(copy->vcpus.items->culprits.rows.count, 0);
	assert_int_equal(copy->memory.resident_bytes, UNKNOWN);
	assert_false(copy->vcpus.items->kvm_stats.was_read);
	snapshot_clear(&written);
	snapshot_clear(&read);
}

TEST(a_later_kind_or_part_reads_as_other)
{
	struct snapshot written = { .features = WITH_CULPRITS }, read = { 0 };
	struct vcpu *vcpu = add_exits(&written, 1, 0, SVM_HLT, 1, PART_IDLE, 1)->vcpus.items;

	*vec_push(vcpu->culprits.rows) = row_of(PART_VMM, CULPRIT_KINDS, 5, 10);
	*vec_push(vcpu->culprits.rows) = row_of(PART_VMM, CULPRIT_SLEEP, 6, 20);
	vcpu->culprits.rows.items[1].key.part = PARTS;
	vcpu = record_and_read(&written, &read)->vcpus.items;
	assert_int_equal(vcpu->culprits.rows.count, 1);
	assert_memory_equal(vcpu->culprits.rows.items,
			    &((struct culprit_key){ PART_VMM, CULPRIT_OTHER }),
			    sizeof(struct culprit_key));
	assert_int_equal(vcpu->culprits.rows.items->tally.ns[PART_VMM], 30);
	snapshot_clear(&written);
	snapshot_clear(&read);
}

TEST(no_file_breaks_the_order_or_the_bounds)
{
	struct snapshot written = { .features = WITH_CULPRITS }, read = { 0 };
	struct vcpu *vcpu = add_exits(&written, 1, 0, SVM_HLT, 1, PART_IDLE, 1)->vcpus.items;
	uint64_t count = 2000;

	for (uint64_t i = 0; i < count; i++) {
		struct culprit_row *row = vec_push(vcpu->culprits.rows);

		*row = random_row();
		row->tally.ns[random_below(PARTS)] = 1;
		row->key.reason = random_magnitude(63);
		row->key.part += i % 7 ? 0 : random_magnitude(62);
		row->key.kind += i % 5 ? 0 : random_magnitude(62);
	}
	vcpu = record_and_read(&written, &read)->vcpus.items;
	assert_sound(&vcpu->culprits);
	vec_each(row, vcpu->culprits.rows)
		count -= row->tally.exits;
	assert_int_equal(count, 0);
	snapshot_clear(&written);
	snapshot_clear(&read);
}

RUN(T(each_kind_keeps_its_sum_and_the_table_its_bounds),
    T(a_steady_culprit_survives_ten_thousand_passing_ones),
    T(pruned_vms_leave_their_culprits_to_the_remainder_and_no_facts),
    T(a_view_without_culprits_has_none_of_their_gaps),
    T(culprits_memory_and_statistics_come_back_from_a_recording),
    T(a_later_kind_or_part_reads_as_other), T(no_file_breaks_the_order_or_the_bounds))
