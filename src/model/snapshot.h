/* All that was seen on a host over one span of time. */
#pragma once

#include "arch/isa_ids.h"
#include "model/cause_rows.h"
#include "model/code_rows.h"
#include "model/culprit_rows.h"
#include "model/kvm_stats.h"
#include "model/routes.h"
#include "model/setup.h"

#define NAME_SIZE 256
#define UUID_SIZE 37
#define WORD_SIZE 24
#define INHIBITS 32
#define CPU_WORDS 16

/* The drives that advice names. Each list has the manager's names for them, each after a space. */
struct vm_drives {
	char ide_disks[32], ide_cdroms[32], limited[64];
	bool are_known;                  /* the names and the rest come from libvirt */
	uint32_t free_virtio, free_scsi; /* from this index on, no vdX or sdX is taken */
};

/* An empty string is a fact that the VM's platform does not give. Names are untrusted bytes. */
struct vm_identity {
	char name[NAME_SIZE], display_name[NAME_SIZE], tenant[NAME_SIZE];
	char uuid[UUID_SIZE];
	char id[48];
	char vmm[WORD_SIZE], platform[WORD_SIZE], platform_id[WORD_SIZE];
	unsigned config; /* enum vm_config */
	struct vm_drives drives;
	uint32_t pid;
	bool is_remainder; /* see snapshot_prune() */
	uint32_t ordinal;  /* 0 for the first VM of its process */
};

struct reason_row {
	uint64_t key;
	struct tally tally;
	struct probe_counts probed;
};

/* An exit that was still stalling when the span ended. */
struct unfinished {
	uint64_t age_ns; /* 0 if there is none */
	uint64_t key;
	enum part part;
	bool began_unseen; /* the age is then an estimate */
};

/* The exit with the longest stall over HANG_NS. A wait for a CPU does not count. */
struct hang {
	uint64_t key;
	uint64_t ns[STALL_PARTS]; /* all 0 if there is none */
	bool is_open, began_unseen;
};

struct vcpu {
	uint64_t id;
	uint64_t guest_ns, cpu_ns;
	struct unfinished unfinished;
	struct hang hang;
	VEC(struct reason_row) rows;
	uint64_t *packed_counts;      /* see vcpu_pack() */
	struct cause_rows causes;     /* the same exits by cause, if the snapshot has causes */
	struct culprit_rows culprits; /* if the snapshot has culprits */
	struct kvm_stats kvm_stats;   /* if the snapshot has them */
	VEC(struct code_row) code;    /* if it has thunks, handlers or stacks */
	uint64_t counters[COUNTERS];
	uint64_t throttled_ns; /* by the thread's cgroups, summed over CPUs */
	uint64_t quota_group;  /* the same for vCPUs that share a quota */
};

/* How KVM has set a VM up, as last seen. */
struct kvm_config {
	uint64_t apicv_inhibits; /* a bit for each of host_facts.inhibit_names */
	uint64_t lstar;          /* 0 if unknown */
	bool inhibits_known, uses_x2apic;
	bool polls_by_itself; /* the guest has told KVM not to poll */
	enum tristate owns_cr0_wp, toggles_fb_clear;
	/* Unknown on a kernel where each VM keeps the halt_poll_ns that it started with. */
	enum tristate has_own_halt_poll;
	uint64_t halt_poll_ns;
	enum tristate logs_dirty_pages; /* at any time in the span; known with culprits */
	uint64_t quota_share;           /* the tightest cgroup quota, as a share of one CPU; or 0 */
};

/* A VM's memory, as last seen in a span with culprits or KVM's statistics. Each may be UNKNOWN. */
struct vm_memory {
	uint64_t resident_bytes, swap_bytes; /* of its process */
	uint64_t huge_share;  /* of the memory that KVM has mapped, as from share_of() */
	uint64_t limit_bytes; /* the tightest of its cgroups; 0 if they have none */
	bool limit_is_high;   /* the limit is memory.high, and not memory.max */
	char limit_group[CULPRIT_NAME_SIZE]; /* the last part of that cgroup's path; untrusted */
	int64_t growth_bytes;        /* of resident_bytes within the span, if that is known */
	int64_t mapped_growth_bytes; /* of the memory that KVM has mapped, if huge_share is known */
};

static inline const char *limit_file(const struct vm_memory *memory)
{
	return memory->limit_is_high ? "memory.high" : "memory.max";
}

#define UNKNOWN_MEMORY ((struct vm_memory){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

struct vm {
	uint64_t serial; /* from 1, and never reused */
	struct vm_identity identity;
	bool ended;
	uint64_t seen_until_ns; /* on a clock that only compares VMs */
	uint64_t other_cpu_ns;
	uint64_t start_up_cpu_ns; /* the part of other_cpu_ns before the first vCPU ran */
	struct kvm_config config;
	struct vm_memory memory;
	struct kvm_stats kvm_stats; /* if the snapshot has them */
	VEC(struct vcpu) vcpus;
};

struct host_facts {
	char name[65], kernel[65], cpu_model[65];
	enum isa_id isa;
	unsigned cpus;
	bool in_pid_namespace;
	char inhibit_names[INHIBITS][WORD_SIZE];
	struct kvm_stat_names stat_names;
};

/* What is watched only on request, since it costs more. */
enum feature {
	WITH_CAUSES = 1,
	WITH_RIPS = 2,
	WITH_DISPATCH = 4,
	WITH_PROBES = 8,
	WITH_TRACE = 16,
	WITH_WALKS = 32, /* only the probe that counts page-table walks */
	/* Hooks on every MSR exit. WITH_CAUSES also attaches them while ignore_msrs is on. */
	WITH_MSR_RESULTS = 64,
	WITH_CULPRITS = 128,
	/* Groups of hooks that WITH_CULPRITS attaches. A kernel may lack one and have the others.
	 */
	WITH_FAULT_KINDS = 256,
	WITH_HALT_ENDS = 512,
	WITH_KVM_STATS = 1024,
	/* Each of these two goes with WITH_PROBES. They disturb each other, so never both. */
	WITH_THUNKS = 2048,
	WITH_HANDLERS = 4096,
	WITH_STACKS = 8192,
	ANY_PROBES = WITH_PROBES | WITH_WALKS | WITH_THUNKS | WITH_HANDLERS,
	WITH_CODE_ROWS = WITH_THUNKS | WITH_HANDLERS | WITH_STACKS,
};

enum probe {
	PROBE_SLOW_PATH = 1,
	PROBE_TABLE = 2,
	PROBE_CR = 4,
	PROBE_WALKS = 8,
	PROBE_THUNKS = 16,
	PROBE_HANDLERS = 32,
};

/* The branches to indirect thunks in KVM's modules. */
struct thunk_facts {
	char problem[96]; /* why none can be counted, or "" */
	uint64_t sites, probed, refused;
	char refused_sites[16][FUNCTION_NAME_SIZE]; /* the first of them */
};

struct dispatch_facts {
	struct routes routes;
	char mitigation[NAME_SIZE]; /* the kernel's line on Spectre v2 */
	bool has_fast_path;         /* the CPU and the module's settings allow it */
	unsigned probes;            /* the bits of enum probe that are attached */
	struct branch_costs costs;
	struct thunk_facts thunks;
	uint64_t timing_ns; /* what the probes add to each time of a handler; 0 if unknown */
};

struct slow_exit {
	uint64_t ended_ns; /* since 1970 */
	uint64_t serial, vcpu;
	struct cause_key cause;
	uint64_t ns[PARTS];
};

/* All kinds of loss that only a later release knows are added up in one last entry. */
#define LOST_OTHERWISE LOSSES
#define SHOWN_LOSSES (LOSSES + 1)

/* What kvmlens was asked to watch, and could not. */
enum gap {
	GAP_SLOW_CLOCK,
	GAP_MSR_RESULTS,
	GAP_SWITCHES,
	GAP_FAULT_KINDS,
	GAP_HALT_ENDS,
	GAP_SLEEPS,
	GAPS,
};

struct snapshot {
	struct host_facts host;
	struct host_setup setup; /* at the end of the span, if it was requested */
	uint64_t host_idle_ns;   /* of all CPUs; UNKNOWN without the set-up */
	/* A CPU's bit is clear only if it was mostly idle in every reading, and is not set aside.
	 */
	uint64_t taken_cpus[CPU_WORDS];
	uint64_t start_ns; /* since 1970 */
	uint64_t duration_ns;
	bool timed;
	unsigned gaps;                         /* a bit for each enum gap */
	bool has_hangs;                        /* hangs were measured; never in format 1 */
	bool has_chosen_vms;                   /* only some VMs were watched */
	unsigned features;                     /* the features that were on for the whole span */
	const struct dispatch_facts *dispatch; /* borrowed; set with WITH_DISPATCH */
	const struct stacks *stacks;           /* borrowed; set with WITH_STACKS */
	uint64_t code_rests[CODE_RESTS];
	uint64_t lost[SHOWN_LOSSES];
	uint64_t unknown_waits; /* wake-ups whose wait for a CPU is counted with the sleep */
	uint64_t probe_misses;  /* exits that a probe must have seen, and did not */
	uint64_t hook_ns, hook_samples; /* the entry hook's own running time */
	VEC(struct vm) vms;
	VEC(struct slow_exit) slow_exits; /* in no order */
};

extern const struct loss_text {
	const char *name, *meaning;
} loss_texts[SHOWN_LOSSES], gap_texts[GAPS];

/* A kind of loss is UNKNOWN in a recording from before it was counted. */
static inline bool is_loss(uint64_t count)
{
	return count && count != UNKNOWN;
}

/* The exit's stall, without its wait for a CPU. */
uint64_t hang_ns(const struct hang *hang);
void hang_keep_longer(struct hang *longest, const struct hang *other);

/* Extends a snapshot by the one that follows it. */
void snapshot_add(struct snapshot *sum, const struct snapshot *next);
/* The same without histograms, which advice does not need. */
void snapshot_add_sums(struct snapshot *sum, const struct snapshot *next);

/* Returns a view with only these features. It borrows the snapshot's memory and the facts. */
struct snapshot snapshot_narrowed(const struct snapshot *snapshot, unsigned features,
				  struct dispatch_facts *facts);

/* Moves a vCPU's histograms into one block, where they are quicker to sum and to free. */
void vcpu_pack(struct vcpu *vcpu);

/* Takes each figure that is known, since a VM that has just ended no longer tells them. */
void vm_memory_update(struct vm_memory *memory, const struct vm_memory *later);

void vm_add(struct vm *sum, const struct vm *next, unsigned features);
void vm_free(struct vm *vm);

/* Frees the snapshot's memory, and leaves the snapshot empty and ready for use. */
void snapshot_clear(struct snapshot *snapshot);

void counters_add(uint64_t sum[COUNTERS], const uint64_t more[COUNTERS]);
void code_row_add(struct vcpu *vcpu, const struct code_row *more);
void probe_counts_add(struct probe_counts *sum, const struct probe_counts *more);

uint64_t snapshot_exits(const struct snapshot *snapshot);
uint64_t snapshot_lost(const struct snapshot *snapshot);

/* The name that operators know the VM by. */
const char *identity_known_as(const struct vm_identity *vm);
const char *vm_known_as(const struct vm *vm);
/* The life of the VM's longest-lived vCPU, within the span. */
uint64_t vm_life_ns(const struct vm *vm);
uint64_t vm_exits(const struct vm *vm);
uint64_t vm_guest_ns(const struct vm *vm);
uint64_t vm_vcpu_cpu_ns(const struct vm *vm);
uint64_t vm_throttled_ns(const struct vm *vm);
