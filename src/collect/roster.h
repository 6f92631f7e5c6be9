/* The processes and VMs behind the slots: who they are, and the CPU that they use. */
#pragma once

#include "collect/programs.h"

struct roster_vm {
	uint64_t kvm;
	uint64_t serial;
	struct vm_identity identity;
	uint64_t born, died;
	unsigned slots, live_slots; /* in this reading */
};

struct process {
	uint64_t key;
	uint32_t tgid;
	uint64_t start;
	struct vm_identity identity;
	bool named, visible, ended, cpu_known, was_read, has_baseline;
	bool has_threads; /* in the last reading */
	uint32_t vms_made;
	/* Running totals. What its vCPUs did not use of its CPU time, its other threads did. */
	uint64_t cpu_ns, vcpu_cpu_ns, reported_other_ns;
	VEC(struct roster_vm) vms;
};

struct roster {
	int processes_fd;
	uint64_t last_serial;
	VEC(struct process) processes;
};

void roster_welcome(struct roster *roster, const struct process_event *event);

/* Of a process that started before the horizon, CPU time counts only from its first reading. */
bool roster_needs_baseline(const struct roster *roster, uint64_t horizon);

/* The steps of a reading, in order. */
void roster_begin(struct roster *roster);
void roster_note_slot(struct roster *roster, const struct slot_head *head, bool gone);
void roster_look_up(struct roster *roster);
void roster_list_vms(const struct roster *roster, struct snapshot *snapshot);
void roster_note_thread(struct roster *roster, const struct thread_sample *sample);
void roster_note_no_threads(struct roster *roster);
void roster_finish(struct roster *roster, struct snapshot *snapshot, uint64_t horizon);

/* NULL if no reading has come across it yet. */
const struct roster_vm *roster_vm(const struct roster *roster, uint32_t tgid, uint64_t start,
				  uint64_t kvm);

/* For a slot that was noted in this reading. */
struct process *roster_process(const struct roster *roster, const struct slot_head *head);

void roster_free(struct roster *roster);
