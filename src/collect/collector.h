/* Watches the host, and reads what it saw into snapshots. */
#pragma once

#include "collect/options.h"
#include "model/checkup.h"

struct collector;

/* NULL if this host cannot be profiled; the checkup then says why. */
struct collector *collector_start(const struct collector_options *options, struct checkup *checkup);
void collector_stop(struct collector *collector);

unsigned collector_possible_features(const struct collector *collector);

/* Watches these features from the next reading on. The checkup names any that failed. */
void collector_switch(struct collector *collector, unsigned features, struct checkup *checkup);

/* Call this after a reload of the vendor module. Returns whether exits now take other routes. */
bool collector_decode_again(struct collector *collector);

/* Extends the snapshot by all that has happened since the last reading. */
void collector_read(struct collector *collector, struct snapshot *snapshot);

/*
 * The collector has chores between reports. Call collector_tend() when this descriptor is readable,
 * and again by the time that it returns (on CLOCK_MONOTONIC). It may read into the snapshot.
 */
int collector_fd(const struct collector *collector);
uint64_t collector_tend(struct collector *collector, struct snapshot *snapshot);

/* The thunk sites that are known to be in use, and have no probe yet. */
size_t collector_sites_to_go(const struct collector *collector);
