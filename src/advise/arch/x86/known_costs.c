/* Rules on what KVM's own code costs: CR0.WP exits, thunks, the walker's fences and FB_CLEAR. */
#include <sys/param.h>

#include "advise/remedies.h"
#include "arch/x86/dispatch/figures.h"

#define CR0_WP (1 << 16)
#define THUNK_RATE 2000
#define WALK_RATE 2000
#define ESTIMATE_PERCENT 5
#define ENTRIES_PER_WALK 4
/* What the fence adds to one read, as published for Emerald Rapids and Turin. */
#define FENCE_TENTHS_OF_CYCLES(isa) ((isa) == ISA_VMX ? 75 : 170)
#define ASSUMED_MSR_CYCLES 100
#define KERNEL_UPGRADE_RISK "The risk is the same as for any kernel upgrade."

static bool is_wp_toggle(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_CR && exit->operand == CR0_WP;
}

/* The sums for a VM, and the largest figures of any one vCPU. */
struct dispatch_sums {
	uint64_t thunk_hits, walks;
	uint64_t most_thunk_hits, most_walks;
};

static struct dispatch_sums sum_dispatch(const struct rule_context *context)
{
	struct dispatch_sums sums = { 0 };

	vec_each(vcpu, context->vm->vcpus) {
		uint64_t hits = 0, walks = 0;

		vec_each(row, vcpu->rows) {
			struct group group = { .group_key.key = row->key,
					       .reason = reason_of(context->isa, row->key),
					       .tally.exits = row->tally.exits,
					       .probed = row->probed };
			uint64_t own = counts_all_thunks(context->snapshot)
					       ? row->probed.thunk_hits
					       : dispatch_of(context->snapshot, &group)
							 .figures[FIGURE_THUNK_HITS]
							 .value;

			hits += own == UNKNOWN ? 0 : own;
			walks += row->probed.walks;
		}
		sums.thunk_hits += hits;
		sums.walks += walks;
		sums.most_thunk_hits = MAX(sums.most_thunk_hits, hits);
		sums.most_walks = MAX(sums.most_walks, walks);
	}
	return sums;
}

static bool is_frequent(const struct rule_context *context, uint64_t count, uint64_t rate)
{
	return rate_of(count, context->life_ns) >= rate * RATE_SCALE;
}

static uint64_t cycles_to_ns(const struct rule_context *context, uint64_t cycles)
{
	return context->setup->cpu_mhz ? cycles * NS_PER_US / context->setup->cpu_mhz : UNKNOWN;
}

/* The estimate is for all vCPUs. The severity follows the worst vCPU's share, part / whole. */
static void set_estimate(const struct rule_context *context, struct finding *finding, uint64_t ns,
			 uint64_t part, uint64_t whole)
{
	finding->gain_ns = ns;
	finding->stake_ns = ns == UNKNOWN ? 0 : ns;
	finding->severity =
		severity_of(share_of((unsigned __int128)finding->stake_ns * part / MAX(whole, 1),
				     context->life_ns),
			    ESTIMATE_PERCENT);
}

static void say_no_setting_helps(const struct rule_context *context,
				 const struct matched_exits *matched, struct finding *finding)
{
	const struct dispatch_facts *facts = context->snapshot->dispatch;

	add_step(finding, WHERE_GUEST, true,
		 "A hardened guest toggles the bit to protect its own data.");
	say(&finding->action,
	    "No setting helps, because %s. The only fix is a guest kernel that toggles the bit less often. The usual source is grsecurity's KERNEXEC.",
	    context->isa == ISA_SVM ? "on AMD a guest can never own CR0.WP"
				    : "a guest can own CR0.WP only with EPT, which this CPU lacks");
	if (context->snapshot->features & WITH_DISPATCH)
		say(&finding->gain,
		    "A KVM patch that calls the handler of these exits directly was never merged. It would save an estimated %s of a CPU.",
		    cpu_share(context, matched->tally.exits * facts->costs.table_ps / PS_PER_NS)
			    .text);
}

static bool evaluate_cr0_wp(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	if (context->isa == ISA_SVM ||
	    (context->setup->tdp == TRISTATE_NO && !context->setup->has_tdp)) {
		say_no_setting_helps(context, matched, finding);
	} else if (context->setup->tdp == TRISTATE_NO) {
		say(&finding->evidence,
		    "EPT is off. With EPT, the guest could own the bit and change it without an exit.");
		add_risk(
			finding,
			"On a CPU with L1TF, EPT being off is a mitigation. A new kernel needs a reboot of the host.");
		say(&finding->cause, "EPT being off");
		prescribe_at_load(finding, isa_of(context->isa)->parameters.tdp, "Y");
		say(&finding->action,
		    "The host also needs Linux 6.4 or later, or 6.1.29 or later in that series.");
	} else if (context->vm->config.owns_cr0_wp == TRISTATE_NO) {
		add_step(finding, WHERE_KERNEL, true, KERNEL_UPGRADE_RISK);
		say(&finding->evidence,
		    "EPT is on, but this kernel does not let the guest own the bit.");
		say(&finding->cause, "a host kernel that traps CR0.WP");
		say(&finding->action,
		    "Boot the host with Linux 6.4 or later, or 6.1.29 or later in that series.");
	} else {
		add_step(finding, WHERE_GUEST, true, KERNEL_UPGRADE_RISK);
		say(&finding->action,
		    "KVM lets this guest own the bit, so a hypervisor inside the guest asks for these exits. Upgrade that hypervisor.");
	}
	return true;
}

static bool evaluate_thunks(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	struct dispatch_sums sums = sum_dispatch(context);
	uint64_t each_ps = context->snapshot->dispatch->costs.table_ps;

	(void)matched;
	if (!is_frequent(context, sums.most_thunk_hits, THUNK_RATE))
		return false;
	set_estimate(context, finding, sums.thunk_hits * each_ps / PS_PER_NS, sums.most_thunk_hits,
		     sums.thunk_hits);
	replace(&finding->evidence,
		counts_all_thunks(context->snapshot)
			? "KVM's modules go through an indirect thunk %s times a second."
			: "%s exits a second reach their handler through an indirect thunk. That counts only the dispatch branch, and a handler can take many more.",
		per_second(context, sums.thunk_hits).text);
	replace(&finding->gain,
		"An estimated %s of a CPU, at %.1fns for each thunk, as timed in a user-space loop.",
		cpu_share(context, finding->gain_ns).text, (double)each_ps / PS_PER_NS);
	add_step(finding, WHERE_KERNEL, true,
		 "spectre_v2=off would let guests read the host's memory.");
	say(&finding->action,
	    "Reduce the number of exits, and keep the mitigation. No parameter changes these branches. A report on the dispatch counts every thunk, and estimates what a patch for direct calls would save.");
	add_look(context, finding, "kvmlens dispatch -d 5 --vm %u");
	say(&finding->cause, "the host kernel's indirect thunks");
	return true;
}

static bool evaluate_walker(const struct rule_context *context, const struct matched_exits *matched,
			    struct finding *finding)
{
	struct dispatch_sums sums = sum_dispatch(context);
	uint64_t tenths = FENCE_TENTHS_OF_CYCLES(context->isa);

	(void)matched;
	if (context->snapshot->dispatch->routes.walker_is_fenced != TRISTATE_YES ||
	    !is_frequent(context, sums.most_walks, WALK_RATE))
		return false;
	set_estimate(context, finding,
		     cycles_to_ns(context, sums.walks * ENTRIES_PER_WALK * tenths / 10),
		     sums.most_walks, sums.walks);
	replace(&finding->evidence,
		"KVM walks the guest's page tables %s times a second, with an LFENCE for each entry.",
		per_second(context, sums.walks).text);
	replace(&finding->gain,
		"An estimated %s of a CPU, at %d entries a walk and %.1f cycles a fence, as published for another CPU.",
		cpu_share(context, finding->gain_ns).text, ENTRIES_PER_WALK, (double)tenths / 10);
	add_step(finding, WHERE_KERNEL, true, KERNEL_UPGRADE_RISK);
	say(&finding->cause, "the fences in KVM's page-table walker");
	say(&finding->action,
	    "Linux 7.1 has a walker without the fences. Reducing the number of emulated accesses saves far more.");
	return true;
}

static bool evaluate_fb_clear(const struct rule_context *context,
			      const struct matched_exits *matched, struct finding *finding)
{
	uint64_t accesses = fb_clear_msr_accesses(context->vm);

	if (context->vm->config.toggles_fb_clear != TRISTATE_YES)
		return false;
	finding->gain_ns = cycles_to_ns(context, accesses * ASSUMED_MSR_CYCLES);
	finding->stake_ns = finding->gain_ns == UNKNOWN ? 0 : finding->gain_ns;
	replace(&finding->evidence,
		"KVM turns VERW's flush off and on around %s exits a second, with %s MSR accesses.",
		per_second(context, matched->tally.exits).text, per_second(context, accesses).text);
	replace(&finding->gain,
		"Perhaps %s of a CPU, if an access takes %d cycles. That cost is assumed, because the time is counted as 'guest' and cannot be measured.",
		cpu_share(context, finding->gain_ns).text, ASSUMED_MSR_CYCLES);
	say(&finding->action,
	    "The toggle has no parameter, and usually saves the guest more than it costs. Only the guest's CPU model affects it: KVM does not toggle for a guest that knows that it needs no VERW.");
	if (has_config(context, CONFIG_HOST_CPU) || !prescribe(context, finding, REMEDY_HOST_CPU)) {
		add_safe_step(finding, WHERE_VM_CONFIG, true, "None, because nothing is changed.");
		say(&finding->action, "Leave the VM as it is.");
	}
	return true;
}

/* clang-format off */
const struct rule known_cost_rules[] = {
	{ "cr0-wp-storm", "Writes to CR0 that change only the WP bit",
	  WITH_CAUSES, is_wp_toggle, HANDLING, 1000, 1, 5, evaluate_cr0_wp },
	{ "thunk-heavy", "At least " TEXT(THUNK_RATE) " indirect thunks a second on one vCPU: all of KVM's in a recording with --probes, and else only those at the dispatch branch. The finding is info, medium if the thunks take an estimated " TEXT(ESTIMATE_PERCENT) "% of the time, and high from " TEXT(HIGH_PERCENT) "%",
	  WITH_DISPATCH, any_exit, HANDLING, 0, 0, 0, evaluate_thunks },
	{ "slow-walker", "KVM walks the guest's page tables at least " TEXT(WALK_RATE) " times a second, with an LFENCE for each entry. The finding is info, medium if the fences take an estimated " TEXT(ESTIMATE_PERCENT) "% of the time, and high from " TEXT(HIGH_PERCENT) "%",
	  WITH_DISPATCH | WITH_WALKS, any_exit, HANDLING, 0, 0, 0, evaluate_walker },
	{ "fb-clear-toggle", "All exits of a VM for which KVM toggles FB_CLEAR at each entry. The finding is always info",
	  0, any_exit, HANDLING, 5000, 0, 0, evaluate_fb_clear },
	{ 0 },
};
/* clang-format on */
