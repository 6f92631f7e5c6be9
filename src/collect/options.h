/* What the collector is asked to watch. */
#pragma once

#include "model/filter.h"

#define DEFAULT_MAX_VCPUS 4096
#define DEFAULT_MAX_VMS 1024
#define DEFAULT_TRACE_RATE 100
#define DEFAULT_SAMPLE_RATE 997

struct collector_options {
	bool counts_only, verbose;
	bool force_times;      /* even on a slow clocksource */
	bool needs_times;      /* the start fails without times */
	bool reads_setup;      /* for advice */
	bool probes_all_sites; /* the load comes only later, so no survey can find its thunks */
	bool traces_part; /* WITH_TRACE's threshold is for traced_part, and not for the stall */
	uint32_t max_vcpus, max_vms;
	uint32_t vcpus_found; /* the collector's own, if it has to load the programs again */
	unsigned features;
	unsigned later_features; /* that collector_switch() may ask for */
	enum part traced_part;
	uint64_t sample_rate; /* of each CPU, for WITH_STACKS */
	/* The rest are for WITH_TRACE. */
	uint64_t slower_than_ns, trace_rate;
	const struct filter *traced;
};
