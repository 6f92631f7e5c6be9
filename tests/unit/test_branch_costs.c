/* The real loops run, but under a clock that moves by what each is said to cost. */
#include <time.h>

#include "arch/x86/decoder/branch_costs.h"
#include "arch/x86/decoder/branch_loops.h"
#include "support.h"
#include "util/parse.h"

#define COMPARE_PS 250

static uint64_t clock_ns, runs;

/* Most runs are disturbed, so only the fastest tells the cost. */
static void spend(uint64_t ps)
{
	clock_ns += ps / 1000 + (++runs % 5 ? random_below(NS_PER_MS) : 0);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
int __wrap_clock_gettime(clockid_t clock __attribute__((unused)), struct timespec *now)
{
	*now = (struct timespec){ (time_t)(clock_ns / NS_PER_S), (long)(clock_ns % NS_PER_S) };
	return 0;
}

#define COSTS(loop, ps)                                                                            \
	branch_loop __real_##loop;                                                                 \
	void __wrap_##loop(unsigned rounds)                                                        \
	{                                                                                          \
		__real_##loop(rounds);                                                             \
		spend((uint64_t)rounds *(ps));                                                     \
	}

COSTS(loop_direct, 2000)
COSTS(loop_plain, 1000)
COSTS(loop_retpoline, 14000)
COSTS(loop_jump_thunk, 2500)
COSTS(loop_few_compares, 1000 + FEW_COMPARES * COMPARE_PS)
COSTS(loop_many_compares, 1000 + MANY_COMPARES * COMPARE_PS)
// NOLINTEND(bugprone-reserved-identifier)

TEST(a_branch_costs_what_its_loop_takes_beyond_a_direct_call)
{
	assert_int_equal(measure_branch_costs(BRANCH_RETPOLINE).table_ps, 12000);
	assert_int_equal(measure_branch_costs(BRANCH_JUMP_THUNK).table_ps, 500);
	assert_int_equal(measure_branch_costs(BRANCH_RETPOLINE).compare_ps, COMPARE_PS);
}

TEST(a_branch_that_seems_faster_than_a_direct_call_costs_nothing)
{
	assert_int_equal(measure_branch_costs(BRANCH_UNKNOWN).table_ps, 0);
}

RUN(T(a_branch_costs_what_its_loop_takes_beyond_a_direct_call),
    T(a_branch_that_seems_faster_than_a_direct_call_costs_nothing))
