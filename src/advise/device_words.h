/* What the rules on ports and on MMIO both say of a device. */
#pragma once

#include "advise/remedies.h"

#define DEVICE_PERCENT 5

/* Those that return bool say whether they have explained the exits. */
bool blames_slow_vmm(const struct rule_context *context, const struct matched_exits *matched,
		     struct finding *finding);
struct matched_exits apart_from_kicks(const struct rule_context *context, takes_exit *takes,
				      const struct matched_exits *all, struct finding *finding);
bool explains_kicks(const struct rule_context *context, const struct matched_exits *matched,
		    struct finding *finding);
bool explains_virtio(const struct rule_context *context, const struct matched_exits *matched,
		     struct finding *finding);
void suggest_for_devices(const struct rule_context *context, bool is_port, struct finding *finding);
void suggest_stopping_driver(struct finding *finding);

/* An architecture's own devices. */
struct known_mmio {
	takes_exit *has_own_rule;
	bool (*explains)(const struct rule_context *context, const struct matched_exits *matched,
			 struct finding *finding);
};
