/* A process that restores a trial's old values if the trial dies, even by SIGKILL. */
#pragma once

#include <sys/types.h>

#include "tune/journal.h"

struct guardian {
	pid_t pid;
	int pipe;
};

/*
 * Guards the journal's next entry, which is to have these changes, and shares the lock. Start it
 * before any BPF is loaded, or it would keep that alive.
 */
bool guardian_start(struct guardian *guardian, struct journal *journal,
		    const struct changes *changes, struct tune_problem *problem);

/* Call it before each write. Fails if the guardian is gone. */
bool guardian_arm(const struct guardian *guardian, struct tune_problem *problem);

/* Waits for its end. Unless all is in order, it first tries to restore the values. */
void guardian_stop(const struct guardian *guardian, bool all_in_order);
