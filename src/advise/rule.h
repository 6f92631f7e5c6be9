/* The parts of a rule, and the helpers that rules share. */
#pragma once

#include "advise/findings.h"
#include "model/causes.h"
#include "model/reasons.h"
#include "model/why.h"
#include "util/parse.h"
#include "util/units.h"

#define PERCENT(n) ((n) * (WHOLE_SHARE / 100))
#define HIGH_PERCENT 20
#define SLOW_STORM_RATE 10

/* Spells a threshold, for the subject of its rule. */
#define TEXT(number) SPELL(number)
#define SPELL(number) #number

/* The time that a rule on culprits judges. concerns.c says which culprits belong to each. */
enum concern {
	CONCERN_NONE,
	CONCERN_CROWD,
	CONCERN_QUOTA,
	CONCERN_THROTTLE,
	CONCERN_IO,
	CONCERN_SWAP,
	CONCERN_LOGGING,
	CONCERN_FAULTS,
};

/* An earlier rule's word on some of the VM's time, so that the last rules need not repeat it. */
struct claim {
	const struct rule *rule;
	enum concern concern; /* CONCERN_NONE if the rule has matched exits */
	bool is_excuse;       /* see excuse() */
};

/* One VM, on its host. */
struct rule_context {
	const struct snapshot *snapshot;
	const struct host_setup *setup;
	enum isa_id isa;
	const struct vm *vm;
	/* Within the span. A brief life counts as a second, or a few exits would be a storm. */
	uint64_t life_ns;
	const struct advice *advice; /* so far */
	size_t first_finding;        /* of this VM */
	VEC(struct claim) claims;

	/* concerns_find() fills in the rest. */
	struct why why;
	VEC(struct why) by_vcpu; /* in the order of the VM's vCPUs */
	enum concern side_effect_of[CULPRIT_KINDS];
	bool is_mostly_throttled; /* by its cgroups' own count */
};

/* The sum of those exits of a VM that a rule takes. */
struct matched_exits {
	struct tally tally;                      /* without a histogram */
	uint64_t ns;                             /* in the parts that were asked for */
	uint64_t count, rate, share, worst_vcpu; /* each figure is that of the worst vCPU */
	struct cause_key top;                    /* the cause that took most time */
};

struct exit_kind {
	enum isa_id isa;
	uint64_t reason_key;
	enum reason_class class;
	unsigned reason_flags;
	enum cause_kind kind;
	uint64_t cause_flags, operand;
};

/* A vCPU's exits of one cause, or of one reason if causes were not watched. */
struct exits {
	size_t next;
	struct cause_key cause;
	struct exit_kind exit;
	const struct tally *tally;
};

/* Steps to the vCPU's next row, starting from a zeroed one. Returns false after the last. */
bool next_exits(const struct rule_context *context, const struct vcpu *vcpu, struct exits *row);

typedef bool takes_exit(const struct exit_kind *exit);

#define IN(part) (1U << (part))
/* A wait for a CPU is not the fault of the exit that came before it. */
#define HANDLING (IN(PART_KERNEL) | IN(PART_VMM) | IN(PART_BLOCKED))
#define STALL (HANDLING | IN(PART_RUNQUEUE))

/* Reads only the parts that are asked for. */
uint64_t ns_in_parts(const uint64_t *ns, unsigned parts);

struct matched_exits match_exits(const struct rule_context *context, takes_exit *takes,
				 unsigned parts);
/* The same without the rows that skips() picks. */
struct matched_exits match_exits_but(const struct rule_context *context, takes_exit *takes,
				     unsigned parts, bool (*skips)(const struct exits *row));
/* The same for one vCPU alone. */
struct matched_exits match_exits_of(const struct rule_context *context, const struct vcpu *vcpu,
				    takes_exit *takes, unsigned parts);

/* Adds one vCPU's figures to a match, but not to its tally. */
void match_vcpu(const struct rule_context *context, struct matched_exits *matched, uint64_t id,
		uint64_t count, uint64_t ns);

/* Exits that cost HIGH_PERCENT need only SLOW_STORM_RATE, because a few slow exits hurt as much. */
bool is_enough(const struct matched_exits *matched, unsigned min_rate, unsigned min_percent);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): most rows leave the concern out */
struct rule {
	const char *id;
	const char *subject; /* what the rule measures, and any further condition */
	unsigned needs;      /* enum feature */
	takes_exit *takes;
	unsigned parts; /* IN() of each part of the time that counts */
	/* For the VM's worst vCPU. Without medium_percent, evaluate() sets the severity. */
	unsigned min_rate, min_percent, medium_percent;
	/* Adds the action and risk to a finding, or returns false to drop the finding. */
	bool (*evaluate)(const struct rule_context *context, const struct matched_exits *matched,
			 struct finding *finding);
	/*
	 * If set, the rule matches these culprits, and evaluate() also gives the evidence and gain.
	 * A rule with both parts and a concern matches its exits where culprits were not watched.
	 */
	enum concern concern;
	/* Earlier rules whose finding, if it is above info, explains these exits too. */
	const char *yields_to[3];
};

takes_exit any_exit, is_pause;

/* Returns this VM's finding of an earlier rule, if it is above info. */
const struct finding *earlier_finding(const struct rule_context *context, const char *id);

/* say() adds a sentence to a text of a finding. replace() empties the text first. */
void say(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void replace(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Gives a finding the severity and the gain of these exits, in place of those of its rule's match.
 */
void restate(const struct rule_context *context, const struct matched_exits *matched,
	     unsigned medium_percent, struct finding *finding);

/* Like restate(), and also makes these exits the evidence. */
void describe_exits(const struct rule_context *context, const struct matched_exits *matched,
		    unsigned medium_percent, struct finding *finding);

/* The rule knows that this stall is harmless or has no cure, so it is info however large it is. */
static inline void excuse(struct finding *finding)
{
	finding->severity = SEVERITY_INFO;
	finding->is_excuse = true;
}

/* Adds a command that only looks, and ends by itself. The VM's pid takes the place of its %u. */
#define add_look(context, finding, format)                                                         \
	((context)->vm->identity.pid                                                               \
		 ? (void)add_command(&(finding)->commands, format, (context)->vm->identity.pid)    \
		 : (void)0)

struct phrase per_second(const struct rule_context *context, uint64_t count);
/* The time as a share of one CPU. */
struct phrase cpu_share(const struct rule_context *context, uint64_t ns);
unsigned high_percent(unsigned medium_percent);
enum severity severity_of(uint64_t share, unsigned medium_percent);

static inline bool is_x86(const struct rule_context *context)
{
	return isa_of(context->isa)->arch == ARCH_X86;
}

static inline bool has_config(const struct rule_context *context, unsigned config)
{
	return context->vm->identity.config & config;
}

static inline bool lacks_config(const struct rule_context *context, unsigned config)
{
	return has_config(context, CONFIG_KNOWN) && !has_config(context, config);
}
