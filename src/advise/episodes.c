#include "advise/episodes.h"

#include <string.h>

#include "advise/rule.h"
#include "util/parse.h"

#define WINDOW_NS (60 * NS_PER_S)
#define MAX_EPISODES 1000

static bool is_worse(const struct finding *a, const struct finding *b)
{
	return a->severity != b->severity ? a->severity > b->severity : a->stake_ns > b->stake_ns;
}

/* Returns the finding that the new one would replace, or NULL if there is room for it. */
static struct finding *competitor_of(const struct advice *advice, const struct finding *finding)
{
	struct finding *least = advice->findings.items;

	vec_each(other, advice->findings) {
		if (other->id == finding->id && !strcmp(other->vm.id, finding->vm.id))
			return other;
		least = is_worse(least, other) ? other : least;
	}
	return advice->findings.count < MAX_EPISODES ? NULL : least;
}

/* If this returns true, the advice now owns the finding's texts. */
static bool keep_worse(struct advice *advice, const struct finding *finding, bool by_severity_alone)
{
	struct finding *competitor = competitor_of(advice, finding);

	if (competitor && !(by_severity_alone ? finding->severity > competitor->severity
					      : is_worse(finding, competitor)))
		return false;
	if (competitor)
		finding_free(competitor);
	*(competitor ?: vec_push(advice->findings)) = *finding;
	return true;
}

static void merge(struct advice *into, struct advice *from, bool by_severity_alone)
{
	vec_each(finding, from->findings)
		if (!keep_worse(into, finding, by_severity_alone))
			finding_free(finding);
	from->findings.count = 0;
	advice_free(from);
}

static void evaluate_window(struct episodes *episodes, const struct filter *filter)
{
	struct dispatch_facts facts;
	struct snapshot window = snapshot_narrowed(&episodes->window, ADVISED_FEATURES, &facts);
	struct advice advice;

	advise(&advice, &window, filter);
	vec_each(finding, advice.findings) {
		char *evidence = finding->evidence;

		finding->evidence = format_text("At its worst, in the %s from %.19sZ: %s",
						say_duration(window.duration_ns).text,
						say_instant(window.start_ns).text, evidence);
		free(evidence);
	}
	merge(&episodes->worst, &advice, false);
	snapshot_clear(&episodes->window);
	episodes->windows++;
}

/* A sum keeps only the exits that are unfinished at its end, so end the window first. */
static bool ends_a_hang(const struct snapshot *window, const struct snapshot *next)
{
	vec_each(vm, window->vms)
		vec_each(vcpu, vm->vcpus) {
			const struct vm *later_vm =
				vcpu->unfinished.age_ns ? vec_find(next->vms, vm->serial) : NULL;
			const struct vcpu *later =
				later_vm ? vec_find(later_vm->vcpus, vcpu->id) : NULL;

			if (later && later->unfinished.age_ns < vcpu->unfinished.age_ns)
				return true;
		}
	return false;
}

void episodes_add(struct episodes *episodes, const struct snapshot *interval,
		  const struct filter *filter)
{
	struct snapshot *window = &episodes->window;
	bool has_new_settings =
		window->duration_ns && !same_settings(&window->setup, &interval->setup);

	episodes->has_new_settings |= has_new_settings;
	if (has_new_settings || window->duration_ns >= WINDOW_NS || ends_a_hang(window, interval))
		evaluate_window(episodes, filter);
	snapshot_add(window, interval);
}

static bool is_worth_telling(struct finding *finding, const struct episodes *episodes)
{
	if (episodes->has_new_settings || finding->severity > SEVERITY_INFO)
		return true;
	finding_free(finding);
	return false;
}

/* A window can show the cause of a stall that the sum could not explain. */
static bool stays_unexplained(struct finding *finding, const struct advice *windows)
{
	if (strcmp(finding->id, "high-stall") != 0)
		return true;
	vec_each(other, windows->findings)
		if (other->id != finding->id && !strcmp(other->vm.id, finding->vm.id) &&
		    other->stall_ns >= finding->stall_ns / 2) {
			finding_free(finding);
			return false;
		}
	return true;
}

void advise_with_episodes(struct advice *advice, const struct snapshot *sum,
			  struct episodes *episodes, const struct filter *filter)
{
	advise(advice, sum, filter);
	if (episodes->has_new_settings) {
		vec_each(finding, advice->findings)
			finding_free(finding);
		advice->findings.count = 0;
	}
	if (episodes->windows) {
		evaluate_window(episodes, filter);
		vec_filter(episodes->worst.findings, is_worth_telling, episodes);
		vec_filter(advice->findings, stays_unexplained, &episodes->worst);
		merge(advice, &episodes->worst, true);
		advice_sort(advice);
	}
	episodes_clear(episodes);
}

void episodes_clear(struct episodes *episodes)
{
	snapshot_clear(&episodes->window);
	advice_free(&episodes->worst);
	*episodes = (struct episodes){ 0 };
}
