/* Shows this host on the screen. */
#include <sys/param.h>
#include <unistd.h>

#include "host/facts.h"
#include "session/watch.h"
#include "top/apply.h"
#include "top/run.h"
#include "top/screen.h"
#include "util/parse.h"
#include "util/units.h"

#define FIRST_INTERVAL_NS (300 * NS_PER_MS)

struct pace {
	uint64_t last_tick, own_cpu_ns;
	int short_intervals; /* still to come; they fill the screen sooner */
};

static uint64_t deadline_of(const struct pace *pace, const struct top *top)
{
	if (top->paused)
		return UINT64_MAX;
	return pace->last_tick + (pace->short_intervals ? MIN(top->interval_ns, FIRST_INTERVAL_NS)
							: top->interval_ns);
}

static void start_interval(struct pace *pace, int short_intervals)
{
	*pace = (struct pace){ clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_PROCESS_CPUTIME_ID),
			       short_intervals };
}

static void end_interval(struct watch *watch, struct top *top, struct pace *pace)
{
	struct pace before = *pace;

	start_interval(pace, MAX(pace->short_intervals - 1, 0));
	top->own_cpu_share =
		share_of(pace->own_cpu_ns - before.own_cpu_ns, pace->last_tick - before.last_tick);
	top_drop_interval(top);
	collector_read(watch->collector, &watch->snapshot);
	top->sites_to_go = collector_sites_to_go(watch->collector);
	top_add_interval(top, &watch->snapshot);
}

static void reset(struct watch *watch, struct top *top, struct pace *pace)
{
	collector_read(watch->collector, &watch->snapshot);
	snapshot_clear(&watch->snapshot);
	top_reset(top);
	top_rebuild(top);
	top->wants_reset = top->paused = false;
	start_interval(pace, 1);
}

/* A paused screen keeps its figures, but must not keep the guests paying for a closed page. */
static bool should_switch(const struct top *top)
{
	unsigned wanted = top_wanted_features(top);

	return top->paused ? top->features & ~wanted : top->features != wanted;
}

/* Every list shows culprits, so they are watched throughout or not at all. */
static unsigned culprits_asked_for(const struct watch *watch)
{
	return watch->config->collector.features & WITH_CULPRITS;
}

static void switch_features(struct watch *watch, struct top *top, struct pace *pace)
{
	unsigned features = top_wanted_features(top);
	struct checkup checkup = { 0 };

	collector_switch(watch->collector, features | culprits_asked_for(watch), &checkup);
	top_set_features(top, features, &checkup);
	checkup_free(&checkup);
	/* The running interval began without the new features, so end it soon. */
	if (features)
		pace->short_intervals = 2;
}

static void show(struct watch *watch, struct order order, const char *state_dir)
{
	struct top_advice advisor = { .state_dir = state_dir };
	struct top top;
	struct screen screen = { .top = &top };
	struct pace pace;

	top_init(&top, &watch->config->filter, order, watch->config->interval_ns);
	top.possible_features = collector_possible_features(watch->collector) & ~WITH_CULPRITS;
	start_interval(&pace, 1);
	screen_draw(&screen);
	while (!watch->over && !top.wants_quit) {
		watch_wait(watch, deadline_of(&pace, &top), STDIN_FILENO);
		screen_take_input(&screen);

		bool acted = top_advice_act(&advisor, &top);

		if (top.wants_reset) {
			reset(watch, &top, &pace);
		} else if (should_switch(&top)) {
			switch_features(watch, &top, &pace);
		} else if (clock_ns(CLOCK_MONOTONIC) >= deadline_of(&pace, &top)) {
			end_interval(watch, &top, &pace);
			top_advice_update(&advisor, &top);
		} else if (!acted) {
			continue;
		}
		screen_draw(&screen);
	}
	terminal_close();
	print_advice_on_quit(&top);
	vec_free(screen.hotspots);
	top_advice_free(&advisor);
	top_free(&top);
}

int top_live(const struct session_config *session, struct order order, const char *state_dir)
{
	struct watch watch;
	int status = watch_start(&watch, session);

	if (status)
		return status;
	if (terminal_open())
		show(&watch, order, state_dir);
	else
		watch.status = STATUS_FAILED;
	return watch_finish(&watch);
}
