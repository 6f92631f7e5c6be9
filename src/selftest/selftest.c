#include "selftest/selftest.h"

#include <string.h>

#include "host/facts.h"
#include "host/vcpu_stat.h"
#include "model/reasons.h"
#include "selftest/stages.h"
#include "util/units.h"

#define ROUNDS 1000
#define BATCHES 9

static uint64_t exits_seen(const struct snapshot *snapshot, const struct vm *vm,
			   const struct known_exit *known)
{
	uint64_t exits = 0;

	vec_each(row, vm->vcpus.items->causes.rows)
		if (kind_of_flags(row->cause.key) == known->kind &&
		    row->cause.operand == known->operand)
			exits += row->tally.exits;
	vec_each(row, vm->vcpus.items->rows)
		if (!(snapshot->features & WITH_CAUSES) &&
		    reason_matches(snapshot->host.isa, row->key, known->reason))
			exits += row->tally.exits;
	return exits;
}

/* By cause if the collector has causes, and else by reason. The guest must be new. */
static void check_counts(struct trial *trial, const char *name, const char *name_of_total)
{
	char *list = allocated(strdup(""));
	bool holds = true;

	for (const struct known_exit *known = known_exits; known->routine; known++)
		guest_run(&trial->guest, known->routine, ROUNDS);

	uint64_t total = vcpu_stat(trial->guest.vcpu, "exits");
	const struct vm *vm = trial_read(trial);

	for (const struct known_exit *known = known_exits; known->routine; known++) {
		if (!known->reason && !(trial->seen.features & WITH_CAUSES))
			continue;

		uint64_t exits = vm ? exits_seen(&trial->seen, vm, known) : 0;
		char *longer = format_text("%s, %s %s", list, known->name, say_count(exits).text);

		free(list);
		list = longer;
		holds &= exits == ROUNDS;
	}
	if (!trial->guest.error) {
		uint64_t seen = vm ? vm_exits(vm) : 0;

		checkup_note(trial->checkup, name, holds ? CHECK_OK : CHECK_FAIL,
			     holds ? NULL : REPORT_SELF_TEST, "of %s each:%s",
			     say_count(ROUNDS).text, list + 1);
		checkup_note(trial->checkup, name_of_total, seen == total ? CHECK_OK : CHECK_FAIL,
			     seen == total ? NULL : REPORT_SELF_TEST,
			     "%s exits, and KVM counted %s", say_count(seen).text,
			     say_count(total).text);
	}
	free(list);
}

/* The CPU time of ROUNDS plain exits: the median of some batches. */
static uint64_t time_exits(struct guest *guest)
{
	uint64_t ns[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		guest_run(guest, guest_plain, ROUNDS);
		ns[batch] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
	}
	qsort(ns, BATCHES, sizeof(*ns), compare_one_word);
	return ns[BATCHES / 2];
}

static void note_cost(struct trial *trial, uint64_t bare_ns, uint64_t watched_ns)
{
	uint64_t khz = machine_khz(&trial->guest), scale = khz ?: 1000000;
	const char *unit = khz ? "TSC cycles" : "ns";
	struct phrase bare = say_count(bare_ns * scale / 1000000 / ROUNDS);

	if (watched_ns > bare_ns)
		checkup_note(trial->checkup, "self-test cost", CHECK_OK, NULL,
			     "stat adds %s %s to a %s exit that takes %s",
			     say_count((watched_ns - bare_ns) * scale / 1000000 / ROUNDS).text,
			     unit, known_exits->name, bare.text);
	else
		checkup_note(trial->checkup, "self-test cost", CHECK_SKIP, NULL,
			     "unknown: it is lost in the noise of a %s exit that takes %s %s",
			     known_exits->name, bare.text, unit);
}

/* Returns whether the guest did all that it was told. */
static bool end_trial(struct trial *trial)
{
	int error = trial->guest.error;

	if (error)
		checkup_note(
			trial->checkup, "self-test guest", CHECK_FAIL,
			"Let this process open /dev/kvm, and stop any other hypervisor. If that does not help, report this as a bug.",
			"the guest did not run (%s)", strerror(error));
	guest_destroy(&trial->guest);
	snapshot_clear(&trial->seen);
	return !error;
}

static bool try_causes(struct trial *trial)
{
	guest_create(&trial->guest);
	check_counts(trial, "self-test causes", "self-test total by cause");
	if (!(trial->seen.features & WITH_CAUSES))
		checkup_note(trial->checkup, "self-test causes", CHECK_SKIP, NULL,
			     "causes are unknown on this host");
	guest_run(&trial->guest, guest_paths, PATH_TRIES);

	const struct vm *vm = trial_read(trial);

	if (vm && !trial->guest.error)
		machine_note_paths(&trial->seen, vm, trial->checkup);
	collector_stop(trial->collector);
	return end_trial(trial);
}

static bool try_plain(struct trial *trial, struct collector_options options)
{
	struct checkup start = { 0 };

	guest_create(&trial->guest);

	uint64_t bare_ns = time_exits(&trial->guest);

	if (!end_trial(trial))
		return false;
	options.features = options.later_features = 0;
	trial->collector = collector_start(&options, &start);
	checkup_free(&start);
	if (!trial->collector) {
		checkup_note(trial->checkup, "self-test counts", CHECK_FAIL,
			     "Run 'kvmlens stat' to see why.",
			     "the programs of stat did not start");
		return false;
	}
	guest_create(&trial->guest);
	check_counts(trial, "self-test counts", "self-test total by reason");

	uint64_t watched_ns = time_exits(&trial->guest);

	check_parts(trial);
	if (!trial->guest.error)
		note_cost(trial, bare_ns, watched_ns);
	collector_stop(trial->collector);
	return end_trial(trial);
}

const char *self_test(struct collector *collector, const struct collector_options *options,
		      const char *version, struct checkup *checkup)
{
	struct trial trial = { .collector = collector, .checkup = checkup };
	struct host_facts host;

	host_read_facts(&host);
	checkup_note(checkup, "self-test host", CHECK_OK, NULL, "kvmlens %s, Linux %s, %s, %u CPUs",
		     version, host.kernel, host.cpu_model, host.cpus);

	size_t first = checkup->checks.count;

	if (!try_causes(&trial) || !try_plain(&trial, *options))
		return "This host can be profiled, but the self-test could not run.";
	if (checkup_failed(checkup))
		return "The self-test has failed, so do not trust kvmlens on this host.";
	for (size_t i = first; i < checkup->checks.count; i++)
		if (checkup->checks.items[i].verdict == CHECK_SKIP)
			return "This host can be profiled. The self-test has passed, apart from the checks that it skipped.";
	return "This host can be profiled, and the self-test has passed.";
}
