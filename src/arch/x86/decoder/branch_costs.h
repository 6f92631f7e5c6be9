#pragma once

#include "model/routes.h"

/* Times a branch of that kind, and a compare, in a short loop on this CPU. */
struct branch_costs measure_branch_costs(enum branch_kind kind);
