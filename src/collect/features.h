/* Switches what is watched only on request: causes, RIPs, dispatch and trace. */
#pragma once

#include "collect/pool.h"
#include "collect/probes.h"

struct features {
	struct programs *programs;
	struct pool *pool;
	struct probes probes;
	unsigned now, hooked;
	unsigned steady;  /* on ever since features_take_steady() */
	unsigned refused; /* hooked, but the kernel refused one of their hooks */
};

void features_switch(struct features *features, unsigned wanted, struct checkup *checkup);

/* Their hooks read the clock at each context switch, which a slow clocksource cannot afford. */
void features_drop_culprits(struct features *features);

/* Keeps up with ignore_msrs and thunk sites. Returns when to call it again, on CLOCK_MONOTONIC. */
uint64_t features_tend(struct features *features);
/* WITH_THUNKS is on only once its probes are set. This waits for that, and shows progress. */
void features_await_thunks(struct features *features);

/* Returns the features that have been on for the whole time since the last call. */
unsigned features_take_steady(struct features *features);
