/* The rule on MMIO. */
#include "advise/device_words.h"

extern const struct known_mmio x86_mmio, arm64_mmio;

static const struct known_mmio *known_on(enum isa_id isa)
{
	return isa_of(isa)->arch == ARCH_ARM64 ? &arm64_mmio : &x86_mmio;
}

static bool is_other_mmio(const struct exit_kind *exit)
{
	return exit->kind == CAUSE_MMIO && !known_on(exit->isa)->has_own_rule(exit);
}

static bool evaluate_mmio(const struct rule_context *context, const struct matched_exits *all,
			  struct finding *finding)
{
	const struct matched_exits judged = apart_from_kicks(context, is_other_mmio, all, finding),
				   *matched = &judged;

	if (blames_slow_vmm(context, matched, finding) ||
	    explains_kicks(context, matched, finding) || explains_virtio(context, matched, finding))
		return true;
	if (!known_on(context->isa)->explains(context, matched, finding)) {
		suggest_for_devices(context, false, finding);
		suggest_stopping_driver(finding);
	}
	say_how_to_find_code(context, finding,
			     context->setup->tdp == TRISTATE_NO ? "exception" : "memory");
	return true;
}

/* clang-format off */
const struct rule mmio_rules[] = {
	{ "trapped-mmio", "MMIO accesses, except to the HPET and the local APIC, and those that send an SGI. Virtio kicks and a boot are only info",
	  WITH_CAUSES, is_other_mmio, HANDLING, 1000, 1, DEVICE_PERCENT, evaluate_mmio },
	{ 0 },
};
/* clang-format on */
