/* What the collector must know of this machine's architecture. */
#pragma once

#include "collect/kernel_btf.h"
#include "collect/options.h"
#include "kvmlens.skel.h"
#include "model/snapshot.h"

/* Where this kernel's KVM keeps what the programs and the decoder read. An offset may be -1. */
struct arch_layout {
	unsigned lacked_features; /* they mean nothing on this architecture */
	bool hooks_by_kprobe;     /* the kernel has no fentry, and kprobes get the same arguments */
	bool samples_by_nmi;      /* so the PMU sees code that runs with interrupts off */
	/* The rest are x86's. */
	bool exit_passes_reason_first, can_look_up, can_survey, counts_skipped_kprobes;
	bool rip_is_at_hand;
	bool deadline_needs_timer; /* a TSC-deadline write is fast only on the preemption timer */
	const char *exit_handler;  /* the vendor module's function */
	long regs_avail_offset, vmcb_offset, exit_code_offset;
	uint64_t qualification_bit, interruption_bit;
};

/* Also adds to the host's facts. Without features, it leaves out what only they need. */
void arch_read_layout(struct arch_layout *layout, const struct kernel_types *types,
		      struct host_facts *host, const struct collector_options *options);
/* Sets the constants, and chooses the programs that are no hooks. */
void arch_configure(struct kvmlens_bpf *bpf, const struct arch_layout *layout, unsigned features);

/* The program that counts thunks, or the one that surveys their functions; or NULL. */
const struct bpf_program *arch_thunk_program(const struct kvmlens_bpf *bpf, bool is_survey);

/* The clock by which struct exit_date dates an exit, or 0. */
uint64_t arch_read_clock(void);

/* No exit code of this architecture is as high. */
uint32_t arch_code_limit(void);
