/* Proves on this host, with a tiny guest of its own, that what kvmlens reports is true. */
#pragma once

#include "collect/collector.h"

/*
 * Takes a collector that watches causes and has the probes, and stops it. Then it tests the
 * programs of a plain stat too. Each check that it adds has "self-test" in its name. Returns the
 * verdict, as a sentence.
 */
const char *self_test(struct collector *collector, const struct collector_options *options,
		      const char *version, struct checkup *checkup);
