#include "collect/features.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "host/facts.h"
#include "util/parse.h"

#define PROGRESS_GAP_NS (4 * NS_PER_S)
#define SETTING_CHECK_GAP_NS (250 * NS_PER_MS)

static enum deferring deferring_for(unsigned wanted)
{
	if (wanted & (WITH_RIPS | WITH_PROBES | WITH_TRACE))
		return DEFER_ALL;
	return wanted & WITH_CAUSES ? DEFER_CAUSES : DEFER_NONE;
}

static void switch_hooks(struct features *features, unsigned wanted, struct checkup *checkup)
{
	if (wanted & WITH_CAUSES && host_ignores_msrs())
		wanted |= WITH_MSR_RESULTS;
	if (wanted & WITH_CULPRITS)
		wanted |= ALL_OF_CULPRITS;
	if (wanted != features->hooked)
		features->refused = programs_switch(features->programs, wanted, checkup);
	features->hooked = wanted;
}

void features_switch(struct features *features, unsigned wanted, struct checkup *checkup)
{
	struct kvmlens_bpf *bpf = features->programs->bpf;

	wanted &= ~features->programs->plan.arch.lacked_features;
	if (deferring_for(wanted) && load_plan_has_cause_tables(&features->programs->plan) &&
	    !pool_add_tables(features->pool, CAUSE_TABLES)) {
		checkup_note(checkup, "causes", CHECK_WARN, "Free some memory.",
			     "cannot make the maps (%s): causes are unknown", strerror(errno));
		wanted &= WITH_DISPATCH;
	}
	if (!bpf->rodata->with_culprits || features->programs->plan.has_slow_clock)
		wanted &= ~WITH_CULPRITS;
	if (wanted & WITH_CULPRITS && !pool_add_tables(features->pool, CULPRIT_TABLES)) {
		checkup_note(checkup, "culprits", CHECK_WARN, "Free some memory.",
			     "cannot make the maps (%s): culprits are unknown", strerror(errno));
		wanted &= ~WITH_CULPRITS;
	}
	if (!(wanted & WITH_CULPRITS))
		bpf->bss->explains_since = 0;
	/* While a feature is on, the programs count on all of its hooks being attached. */
	features->steady &= wanted;
	bpf->bss->deferring = deferring_for(features->now & wanted);
	bpf->bss->probing &= !!(wanted & WITH_PROBES);
	switch_hooks(features, wanted, checkup);
	probes_switch(&features->probes, features->programs, wanted, checkup);
	bpf->bss->probing = wanted & WITH_PROBES;
	bpf->bss->deferring = deferring_for(wanted);
	bpf->bss->sees_all_faults = !(features->refused & WITH_FAULT_KINDS);
	/* Without one of the scheduler's hooks, the others would blame the wrong thing. */
	bpf->bss->sees_all_switches = !(features->refused & WITH_CULPRITS);
	if (wanted & WITH_CULPRITS && !bpf->bss->explains_since)
		bpf->bss->explains_since = clock_ns(CLOCK_MONOTONIC);
	features->now = wanted & ~(features->probes.has_thunks_ready ? 0 : WITH_THUNKS);
}

void features_drop_culprits(struct features *features)
{
	struct checkup ignored = { 0 };

	if (features->now & WITH_CULPRITS)
		features_switch(features,
				(features->now | features->probes.features) & ~WITH_CULPRITS,
				&ignored);
	checkup_free(&ignored);
}

uint64_t features_tend(struct features *features)
{
	struct checkup ignored = { 0 }; /* each snapshot tells of a refusal */
	uint64_t due = features->now & (WITH_CAUSES | WITH_CODE_ROWS)
			       ? clock_ns(CLOCK_MONOTONIC) + SETTING_CHECK_GAP_NS
			       : UINT64_MAX;

	if (features->now & WITH_CAUSES)
		switch_hooks(features, features->now, &ignored);
	checkup_free(&ignored);
	if (!features->probes.thunks)
		return due;
	due = thunks_tend(&features->probes, features->programs->bpf);
	features->now |= features->probes.has_thunks_ready ? WITH_THUNKS : 0;
	return due;
}

static bool is_asked_to_stop(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

void features_await_thunks(struct features *features)
{
	const struct probes *probes = &features->probes;
	uint64_t next_word = clock_ns(CLOCK_MONOTONIC) + PROGRESS_GAP_NS / 4;

	while (probes->thunks && !probes->has_thunks_ready && !is_asked_to_stop()) {
		uint64_t due = features_tend(features), now = clock_ns(CLOCK_MONOTONIC);

		if (now >= next_word && probes->sites_to_go) {
			warnx("setting probes on thunk sites: %lu set, %zu to go",
			      probes->facts.thunks.probed, probes->sites_to_go);
			next_word = now + PROGRESS_GAP_NS;
		}
		if (due > now && !probes->has_thunks_ready)
			usleep((due - now) / NS_PER_US);
	}
}

unsigned features_take_steady(struct features *features)
{
	unsigned steady = features->steady;

	features->steady = features->now;
	return steady;
}
