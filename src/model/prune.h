/* Keeps a sum over a long time from growing with each VM that has come and gone. */
#pragma once

#include "model/filter.h"

/*
 * Folds VMs that have ended into one, until at most keep others remain: first those that the
 * filter leaves out, then the oldest.
 */
void snapshot_prune(struct snapshot *snapshot, size_t keep, const struct filter *filter);
