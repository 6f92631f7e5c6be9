/* A tiny VMM whose guest makes an exact number of exits: the ground truth for the tests. */
#pragma once

#include <linux/kvm.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_KINDS 32
#define PAGE 4096UL

struct plan {
	const char *routines[MAX_KINDS];
	int kinds;
	bool needs_timer, halts_in_vmm;
	uint64_t count, stagger, rate, duration_ns;
	uint64_t vms, vcpus, parked, first_vm;
	uint64_t vmm_delay_ns, fault_delay_ns, halt_ns, pause_ns, linger_ns, burn_ns;
	const char *name;
	bool hang, hop, one_process, child, quiet;
};

struct controls {
	uint64_t rounds_wanted, rounds_done, tsc_gap, next_fresh, routines[MAX_KINDS + 1];
};

struct vcpu {
	struct vm *vm;
	int id, fd;
	struct kvm_run *run;
	struct controls *controls;
	pthread_t thread;
	uint64_t wall_ns, cpu_ns, slept_ns;
};

struct vm {
	const struct plan *plan;
	uint64_t index;
	int fd, run_size;
	char *ram, *fresh;
	int vcpu_count;
	struct vcpu *vcpus;
};

void plan_parse(struct plan *plan, int argc, char **argv);

void vm_create(struct vm *vm, const struct plan *plan, uint64_t index);
void vm_destroy(struct vm *vm);

/* Runs the VMs until their guests are done. */
void run_vms(struct vm *vms, uint64_t count);

void sleep_ns(uint64_t ns);
