/* The self-test's guest under a collector. */
#pragma once

#include "collect/collector.h"
#include "selftest/guest.h"

#define REPORT_SELF_TEST "Report this as a bug, with the whole of this output."

struct trial {
	struct guest guest;
	struct collector *collector;
	struct checkup *checkup;
	struct snapshot seen; /* since the reading before */
};

/* Takes a reading. Returns the guest's VM, or NULL if the collector has not seen it. */
const struct vm *trial_read(struct trial *trial);
