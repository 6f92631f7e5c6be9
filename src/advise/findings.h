/* What is worth changing on a host, and why. */
#pragma once

#include "platform/platform.h"

/* What a snapshot needs for every rule to apply. */
#define ADVICE_FEATURES                                                                            \
	(WITH_CAUSES | WITH_DISPATCH | WITH_WALKS | WITH_MSR_RESULTS | WITH_CULPRITS)
/* Advice also uses a count of all thunks, which is too dear to make for advice alone. */
#define ADVISED_FEATURES (ADVICE_FEATURES | WITH_PROBES | WITH_THUNKS)

enum severity {
	SEVERITY_INFO,
	SEVERITY_MEDIUM,
	SEVERITY_HIGH,
};

enum where {
	WHERE_HOST,
	WHERE_KERNEL,
	WHERE_VM_CONFIG,
	WHERE_GUEST,
};

extern const char *const severity_names[], *const where_names[];

/* The texts can include the names of VMs, so they are untrusted. */
struct finding {
	const char *id;
	enum severity severity;
	struct vm_identity vm;
	char *evidence, *action, *gain, *risk;
	struct commands commands;
	unsigned cpus_taken; /* of the host's free CPUs, by the commands */
	/* What on the host is at fault, if it can hurt several VMs. Equal texts are one cause. */
	char *cause;
	enum where where;
	bool needs_restart;
	bool is_risk_free;   /* the risk text only says that there is no risk */
	bool is_excuse;      /* see excuse() */
	uint64_t gain_ns;    /* the most that the action could save in the span, or UNKNOWN */
	uint64_t stake_ns;   /* findings are ranked by this time */
	uint64_t stall_ns;   /* the part of stake_ns that is stall */
	uint64_t share;      /* gain_ns as a share of the time of all its vCPUs, or UNKNOWN */
	const char *setting; /* a parameter that tune can set to value, or NULL */
	char value[WORD_SIZE];
};

struct rule_check {
	const char *id;
	const char *why_not; /* NULL if the rule was applied */
};

/* A VM that loses time worth a mention, and has no finding above info. */
struct vm_loss {
	struct vm_identity vm;
	uint64_t share; /* of the VM's time, as from share_of() */
	char *sentence; /* from why_sentence(), so it follows "NAME: " and is untrusted */
};

struct advice {
	VEC(struct finding) findings; /* the largest stake_ns first */
	VEC(struct vm_loss) losses;   /* the largest share first */
	VEC(struct rule_check) checks;
	size_t vms;
	uint64_t duration_ns;
};

struct assignment {
	char text[128];
};

/* Returns NAME=VALUE. The finding must have a setting. */
struct assignment finding_assignment(const struct finding *finding);

/* Also drops the loss of each VM that has a finding above info. */
void advice_sort(struct advice *advice);

/* Returns the first finding above info, or NULL. */
const struct finding *advice_headline(const struct advice *advice);
void finding_free(struct finding *finding);
void advice_free(struct advice *advice);
