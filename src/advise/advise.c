#include "advise/advise.h"

#include <string.h>
#include <sys/param.h>

#include "advise/concerns.h"
#include "model/why_words.h"

#define SHORTEST_SPAN_NS (250 * NS_PER_MS)
#define CLOSER_LOOK_RATE 1000
#define CLOSER_LOOK_PERCENT 2

/* Each list ends with a rule that has no id. */
extern const struct rule vmm_rules[], halt_rules[], scheduling_rules[], hang_rules[],
	memory_rules[], stop_rules[], io_wait_rules[], leftover_rules[], mmio_rules[],
	pause_rules[];
extern const struct rule device_rules[], register_rules[], interrupt_rules[], split_lock_rules[],
	shadow_paging_rules[], known_cost_rules[], spinning_rules[], trap_rules[];

/* In the order in which the rules are listed and applied. A rule may yield to an earlier one. */
static const struct rule_list {
	const struct rule *rules;
	enum arch_id arch; /* ARCH_NONE if the rules hold on every architecture */
} lists[] = {
	{ device_rules, ARCH_X86 },
	{ mmio_rules },
	{ scheduling_rules },
	{ stop_rules },
	{ io_wait_rules },
	{ memory_rules },
	{ vmm_rules },
	{ halt_rules },
	{ spinning_rules, ARCH_X86 },
	{ pause_rules },
	{ trap_rules, ARCH_ARM64 },
	{ register_rules, ARCH_X86 },
	{ interrupt_rules, ARCH_X86 },
	{ split_lock_rules, ARCH_X86 },
	{ hang_rules },
	{ shadow_paging_rules, ARCH_X86 },
	{ known_cost_rules, ARCH_X86 },
	{ leftover_rules },
};

static const struct rule *rule_at(size_t index)
{
	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (const struct rule *rule = lists[list].rules; rule->id; rule++)
			if (!index--)
				return rule;
	return NULL;
}

static struct rule_context context_of(const struct snapshot *snapshot, const struct vm *vm)
{
	uint64_t life_ns = vm_life_ns(vm), span_ns = snapshot->duration_ns;
	bool fills_span = span_ns >= SHORTEST_SPAN_NS && life_ns >= span_ns - span_ns / 10;

	return (struct rule_context){ snapshot, &snapshot->setup, snapshot->host.isa, vm,
				      fills_span ? life_ns : MAX(life_ns, NS_PER_S) };
}

static bool goes_by_culprits(const struct rule *rule, const struct snapshot *snapshot)
{
	return rule->concern && (!rule->parts || has_culprits(snapshot));
}

static bool yields(const struct rule *rule, const struct rule_context *context)
{
	for (size_t i = 0; i < COUNT_OF(rule->yields_to) && rule->yields_to[i]; i++)
		if (earlier_finding(context, rule->yields_to[i]))
			return true;
	return false;
}

/* Returns whether the rule has raised a finding. */
static bool apply(const struct rule *rule, struct rule_context *context, struct advice *advice)
{
	bool by_culprits = goes_by_culprits(rule, context->snapshot);
	struct matched_exits matched = by_culprits ? match_concern(context, rule->concern)
						   : match_exits(context, rule->takes, rule->parts);

	if (!is_enough(&matched, rule->min_rate, rule->min_percent))
		return false;

	struct claim claim = { rule, by_culprits ? rule->concern : CONCERN_NONE };

	if (yields(rule, context)) {
		*vec_push(context->claims) = claim;
		return false;
	}

	struct finding finding = {
		.id = rule->id,
		.severity = severity_of(matched.share, rule->medium_percent),
		.vm = context->vm->identity,
		.gain_ns = matched.ns,
		.stake_ns = matched.ns,
	};

	if (!by_culprits)
		describe_exits(context, &matched, rule->medium_percent, &finding);
	if (!rule->evaluate(context, &matched, &finding)) {
		finding_free(&finding);
		return false;
	}
	if (vm_life_ns(context->vm) < context->life_ns)
		say(&finding.evidence,
		    "The VM was watched for only %s, so rates and shares are calculated over a whole second.",
		    say_duration(vm_life_ns(context->vm)).text);
	if (by_culprits ? rule->concern != CONCERN_IO : rule->parts & STALL)
		finding.stall_ns = MIN(finding.stake_ns, matched.ns);
	claim.is_excuse = finding.is_excuse;
	*vec_push(context->claims) = claim;
	finding.share = share_of(finding.gain_ns, context->life_ns * context->vm->vcpus.count);
	*vec_push(advice->findings) = finding;
	return true;
}

/* Such a rule still runs on what the other hooks saw, but its silence proves nothing. */
static const char LACKS_HOOK[] = "this kernel lacks or refused a hook that the rule needs";

static bool lacks_hook(const struct rule *rule, const struct snapshot *snapshot)
{
	static const unsigned gaps[] = {
		[CONCERN_THROTTLE] = 1 << GAP_SWITCHES,  [CONCERN_IO] = 1 << GAP_HALT_ENDS,
		[CONCERN_SWAP] = 1 << GAP_FAULT_KINDS,   [CONCERN_LOGGING] = 1 << GAP_FAULT_KINDS,
		[CONCERN_FAULTS] = 1 << GAP_FAULT_KINDS,
	};

	return has_culprits(snapshot) && snapshot->gaps & gaps[rule->concern];
}

static const char *why_not(const struct rule *rule, enum arch_id arch,
			   const struct snapshot *snapshot)
{
	unsigned missing = rule->needs & ~snapshot->features;

	if (!snapshot->timed)
		return "times are unknown";
	if (rule->concern && has_culprits(snapshot))
		return lacks_hook(rule, snapshot) ? LACKS_HOOK : NULL;
	if (missing & WITH_CULPRITS)
		return "culprits were not watched";
	if (!isa_is_known(snapshot->host.isa) && (arch || rule->takes != any_exit || rule->needs))
		return "this release does not know the CPU's exits";
	if (missing & WITH_CAUSES)
		return "causes were not watched";
	if (missing)
		return missing & WITH_DISPATCH ? "dispatch was not watched"
					       : "a probe that the rule needs was not attached";
	if (rule->needs & WITH_WALKS && !(snapshot->dispatch->probes & PROBE_WALKS))
		return "the walk probe did not attach";
	if (rule->needs == WITH_DISPATCH && snapshot->dispatch->routes.problem)
		return snapshot->dispatch->routes.problem;
	return NULL;
}

/* Serial 0 is the sum of many VMs that have ended, so no advice can apply to it. */
static bool is_advised(const struct vm *vm, const struct filter *filter)
{
	return vm->serial && filter_takes_vm(filter, &vm->identity);
}

/* A VM that was watched only briefly spends much of that time on its start or its end. */
static void note_loss(const struct rule_context *context, struct advice *advice)
{
	const struct why *why = &context->why;

	if (why_is_worth_a_mention(why) && vm_life_ns(context->vm) == context->life_ns)
		*vec_push(advice->losses) =
			(struct vm_loss){ context->vm->identity,
					  share_of(why->lost_ns, why->wall_ns), why_sentence(why) };
}

void advise(struct advice *advice, const struct snapshot *snapshot, const struct filter *filter)
{
	enum arch_id arch = isa_of(snapshot->host.isa)->arch;
	VEC(const struct rule *) rules = { 0 };

	*advice = (struct advice){ .duration_ns = snapshot->duration_ns };
	for (const struct rule_list *list = lists; list < lists + COUNT_OF(lists); list++)
		for (const struct rule *rule = list->rules; rule->id; rule++)
			if (!arch || !list->arch || list->arch == arch) {
				*vec_push(rules) = rule;
				*vec_push(advice->checks) =
					(struct rule_check){ rule->id,
							     why_not(rule, list->arch, snapshot) };
			}
	vec_each(vm, snapshot->vms) {
		if (!is_advised(vm, filter))
			continue;

		struct rule_context context = context_of(snapshot, vm);

		advice->vms++;
		context.advice = advice;
		context.first_finding = advice->findings.count;
		concerns_find(&context);
		for (size_t i = 0; i < rules.count; i++) {
			const char **reason = &advice->checks.items[i].why_not;

			if ((!*reason || *reason == LACKS_HOOK) &&
			    apply(rules.items[i], &context, advice))
				*reason = NULL;
		}
		note_loss(&context, advice);
		vec_free(context.claims);
		concerns_free(&context);
	}
	vec_free(rules);
	advice_sort(advice);
}

static bool has_causes(const struct exit_kind *exit)
{
	return reason_has_causes(exit->isa, exit->reason_key);
}

const struct vm *advise_closer_look(const struct snapshot *snapshot, const struct filter *filter)
{
	const struct vm *worst = NULL;
	uint64_t most = 0;

	vec_each(vm, snapshot->vms) {
		struct rule_context context = context_of(snapshot, vm);
		struct matched_exits matched = match_exits(&context, has_causes, HANDLING);

		if (is_advised(vm, filter) &&
		    is_enough(&matched, CLOSER_LOOK_RATE, CLOSER_LOOK_PERCENT) &&
		    matched.share >= most) {
			worst = vm;
			most = matched.share;
		}
	}
	return worst;
}

const char *rule_id(size_t index)
{
	const struct rule *rule = rule_at(index);

	return rule ? rule->id : NULL;
}

const char *rule_subject(size_t index)
{
	return rule_at(index)->subject;
}

char *rule_thresholds(size_t index)
{
	const struct rule *rule = rule_at(index);
	char *text = NULL;

	if (rule->min_rate)
		say(&text, "At least %s exit%s a second.", say_count(rule->min_rate).text,
		    rule->min_rate == 1 ? "" : "s");
	if (rule->medium_percent && rule->medium_percent == rule->min_percent)
		say(&text, "Medium from %u%%, high from %u%%.", rule->medium_percent,
		    high_percent(rule->medium_percent));
	else if (rule->medium_percent)
		say(&text, "Info from %u%%, medium from %u%%, high from %u%%.", rule->min_percent,
		    rule->medium_percent, high_percent(rule->medium_percent));
	return text;
}
