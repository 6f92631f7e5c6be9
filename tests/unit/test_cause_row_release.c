/* The reader releases site rows while a thread takes them, as bpf/attribution.h does. */
#include <pthread.h>
#include <semaphore.h>

#include "collect/stats_reader.h"
#include "model/reasons.h"
#include "support.h"
#include "util/parse.h"

/* Several times the rows of the annex, and too few to be folded. */
#define PORTS 400
#define NO_PORT PORTS
#define CAUSE_SEARCH 16
#define REASON_ROW 1
#define ROUNDS 500
#define LONGEST_BURST_BITS 12
#define RACING_READINGS 4
#define ROWS_BETWEEN_BURSTS 23

static struct vcpu_stats stats;
static struct cause_table cause_table;
static sem_t burst_began, burst_ended;
static uint64_t steps_left, now = 1;
static bool is_racing, is_over;
static struct {
	uint64_t exits, ns;
} made[PORTS + 1];

/* Keeps the writes in order. The writer rests here, so that any state is read even on one CPU. */
static void step(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (steps_left-- || is_over)
		return;
	steps_left = random_magnitude(LONGEST_BURST_BITS);
	sem_post(&burst_ended);
	sem_wait(&burst_began);
}

static void begin_change(void)
{
	stats.head.since = 0;
	step();
}

static void end_change(enum vcpu_state state)
{
	stats.head.state = state;
	step();
	stats.head.since = ++now;
	step();
}

static struct exit_row *group_key(uint64_t port)
{
	struct cause_key wanted = port_cause(port, CAUSE_WRITE);

	stats.head.pending.count++;
	for (size_t i = 0; i < CAUSE_SEARCH; i++) {
		size_t index = (port + i) % CAUSE_ROWS;
		struct cause_row *cause = &cause_table.causes[index];

		if (cause->row.key != wanted.key || cause->operand != port) {
			if (cause->row.exits !=
			    __atomic_load_n(&cause->released_at, __ATOMIC_RELAXED))
				continue;
			cause->row.key = wanted.key;
			cause->operand = port;
			cause->rip = wanted.rip;
			step();
		}
		stats.head.pending.row = FIRST_CAUSE_ROW + index;
		step();
		cause->row.exits++;
		step();
		return &cause->row;
	}
	stats.head.pending.row = REASON_ROW;
	stats.rows[REASON_ROW].exits++;
	return &stats.rows[REASON_ROW];
}

/* An exit that leaves for the VMM is placed midway, and any other at its end. */
static void make_exit(uint64_t port, bool leaves, uint64_t ns)
{
	struct exit_row *row = NULL;

	stats.head.pending.row = NO_ROW;
	begin_change();
	stats.head.row = PENDING_ROW;
	end_change(STATE_EXITED);
	if (leaves) {
		row = group_key(port);
		begin_change();
		stats.rows[PENDING_ROW].ns[PART_VMM] = ns;
		end_change(STATE_KERNEL);
	}
	begin_change();
	row = row ?: group_key(port);
	row->ns[PART_VMM] += ns;
	stats.rows[PENDING_ROW].ns[PART_VMM] = 0;
	step();
	row->buckets[bucket_of(ns)]++;
	stats.head.row = REASON_ROW;
	end_change(STATE_GUEST);
	port = row == &stats.rows[REASON_ROW] ? NO_PORT : port;
	made[port].exits++;
	made[port].ns += ns;
}

static void *write_exits(void *unused)
{
	sem_wait(&burst_began);
	/* Half go to a few ports, whose rows are then busy while they are read. */
	while (!is_over)
		make_exit(random_below(random_below(2) ? PORTS : 3), random_below(2),
			  1 + random_below(100000));
	return unused;
}

static void await_burst(void)
{
	sem_post(&burst_began);
	sem_wait(&burst_ended);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
__typeof__(take_row_delta) __real_take_row_delta;

/* Lets the writer run between the copy of a row and its release, which chance seldom does. */
void __wrap_take_row_delta(struct row_last_seen *last_seen, const struct row_reading *row,
			   struct row_delta *delta)
{
	static unsigned rows;

	__real_take_row_delta(last_seen, row, delta);
	if (!is_racing && !is_over && ++rows % ROWS_BETWEEN_BURSTS == 0)
		await_burst();
}
// NOLINTEND(bugprone-reserved-identifier)

TEST(every_exit_stays_with_its_cause_while_rows_change_hands)
{
	struct snapshot sum = { .timed = true, .host.isa = ISA_SVM, .features = WITH_CAUSES };
	struct vm *vm = vec_get(sum.vms, 1);
	struct stats_reader reader = { 0 };
	pthread_t writer;

	stats.head = (struct stats_head){ .state = STATE_GUEST,
					  .since = now,
					  .row = REASON_ROW,
					  .rows_used = REASON_ROW + 1,
					  .pending.reason_row = REASON_ROW };
	stats.rows[REASON_ROW].key = SVM_IO;
	sem_init(&burst_began, 0, 0);
	sem_init(&burst_ended, 0, 0);
	assert_int_equal(pthread_create(&writer, NULL, write_exits, NULL), 0);
	/* As of time 0, no open exit has any time yet. */
	for (int round = 0; round < ROUNDS; round++) {
		is_racing = true;
		sem_post(&burst_began);
		for (int i = 0; i < RACING_READINGS; i++)
			stats_read(&reader, &stats, &cause_table, 0, &sum, vm);
		sem_wait(&burst_ended);
		is_racing = false;
		stats_read(&reader, &stats, &cause_table, 0, &sum, vm);
		await_burst();
		stats_read(&reader, &stats, &cause_table, 0, &sum, vm);
	}
	is_over = true;
	sem_post(&burst_began);
	pthread_join(writer, NULL);
	stats_read(&reader, &stats, &cause_table, 0, &sum, vm);

	/* Each port has had a row, which takes rows that were released. */
	assert_int_equal(vm->vcpus.items->causes.rows.count, PORTS + (made[NO_PORT].exits > 0));
	vec_each(row, vm->vcpus.items->causes.rows) {
		uint64_t port =
			kind_of_flags(row->cause.key) == CAUSE_OTHER ? NO_PORT : row->cause.operand;

		assert_int_equal(row->tally.exits, made[port].exits);
		assert_int_equal(row->tally.ns[PART_VMM], made[port].ns);
		/* If a hook rests for two readings, a reason's bucket waits for its next exit. */
		if (port != NO_PORT)
			assert_int_equal(row->tally.timed, made[port].exits);
	}
	snapshot_clear(&sum);
	stats_reader_reset(&reader);
}

RUN(T(every_exit_stays_with_its_cause_while_rows_change_hands))
