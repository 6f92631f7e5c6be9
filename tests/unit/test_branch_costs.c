#include "host/branch_costs.h"
#include "support.h"

TEST(every_loop_returns_and_no_cost_is_negative)
{
	for (enum branch_kind kind = BRANCH_UNKNOWN; kind <= BRANCH_JUMP_THUNK; kind++) {
		struct branch_costs costs = measure_branch_costs(kind);

		/* A difference that wrapped would be this large, even after its divisions. */
		assert_in_range(costs.table_ps, 0, 1ULL << 44);
		assert_in_range(costs.compare_ps, 0, 1ULL << 44);
	}
}

RUN(T(every_loop_returns_and_no_cost_is_negative))
