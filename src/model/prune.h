/* Keeps a sum over a long time from growing with each VM that has come and gone. */
#pragma once

#include "model/filter.h"

/*
 * Leaves at most keep VMs that have ended. It first drops those that the filter leaves out, then
 * folds the oldest into one, which every filter takes.
 */
void snapshot_prune(struct snapshot *snapshot, size_t keep, const struct filter *filter);
