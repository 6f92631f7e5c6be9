/* All that differs between the instruction sets that KVM runs on. arch/ fills it in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/isa_ids.h"
#include "cause_kinds.h"
#include "model/reason_table.h"

struct cause_text;
struct host_setup;

struct isa {
	enum isa_id id;
	enum arch_id arch;
	const char *vendor;       /* as JSON and metrics spell it */
	const char *vendor_title; /* as a sentence spells it */
	const char *module;       /* the kernel module that runs guests on this ISA */
	const char *apicv_name; /* the vendor's name for interrupt delivery in hardware, or NULL */
	const char *tdp_name;   /* the vendor's name for two-dimensional paging */

	const struct reason_entry *reasons; /* ends with an entry that has no name */
	const char *code_format;            /* prints an exit code as the vendor's manual does */
	enum cause_kind (*cause_kind)(__u32 code);
	/* Fills in the name of a cause, and may replace its number and detail. */
	void (*name_cause)(struct cause_text *text, enum cause_kind kind, uint64_t operand);

	const char *cpu_flag; /* the flag in /proc/cpuinfo of a CPU that has this ISA */
	/* Fills in what the CPU offers, from the text of /proc/cpuinfo. */
	void (*find_cpu_features)(struct host_setup *setup, const char *cpuinfo);
	/* Where /proc/cpuinfo has no model name. */
	void (*name_cpu)(char *model, size_t size, const char *cpuinfo);
	/* The module parameter behind each switch of struct host_setup; NULL if the ISA has none.
	 */
	struct {
		const char *tdp, *apicv, *preemption_timer, *nrips, *shadow_vmcs;
	} parameters;

	const char *needed_member,
		*first_kernel;    /* of struct kvm_vcpu, and the Linux that brought it */
	const char *if_no_kvm;    /* what to do if there is no KVM and no module to load; or NULL */
	const char *vcpu_type;    /* the vendor module's struct around kvm_vcpu */
	unsigned tsc_ratio_shift; /* the number of fractional bits in a guest's TSC ratio */
};

/* Every build has every ISA, so that any machine reads any host's recording. Ends with NULL. */
extern const struct isa *const known_isas[];

/* For messages: the modules of all known ISAs, and the names that firmware gives the ISAs. */
extern const char known_modules_text[], known_extensions_text[];

/* A later release can record an ISA that this one does not know. It has no reasons or functions. */
const struct isa *isa_of(enum isa_id id);
bool isa_is_known(enum isa_id id);
