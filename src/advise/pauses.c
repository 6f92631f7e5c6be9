/* The rule on a guest that spins on a lock. */
#include "advise/remedies.h"

static bool evaluate_pause(const struct rule_context *context, const struct matched_exits *matched,
			   struct finding *finding)
{
	uint64_t wait_ns = context->why.ns[PART_RUNQUEUE];

	(void)matched;
	say(&finding->evidence,
	    "The guest spins for long, most often on a lock. Its vCPUs together wait for a CPU for %s of their time.",
	    say_share(share_of(wait_ns, context->why.wall_ns)).text);
	add_step(finding, WHERE_GUEST, false,
		 "With fewer vCPUs, the guest can do less at its peak.");
	say(&finding->action,
	    "Find the lock that the guest's threads contend for. If its holder waits for a CPU, give each vCPU a CPU of its own, or restart the VM with fewer vCPUs.");
	if (is_x86(context))
		say(&finding->action,
		    "In a Linux guest, remove any nopvspin, so that a vCPU that waits for a lock can sleep.");
	say_how_to_find_code(context, finding, "pause");
	return true;
}

/* clang-format off */
const struct rule pause_rules[] = {
	{ "pause-storm", "PAUSE or WFE exits. The finding yields to cpu-overcommit, cpu-throttled and guest-lockup",
	  0, is_pause, HANDLING, 1000, 2, 10, evaluate_pause,
	  .yields_to = { "cpu-overcommit", "cpu-throttled", "guest-lockup" } },
	{ 0 },
};
/* clang-format on */
