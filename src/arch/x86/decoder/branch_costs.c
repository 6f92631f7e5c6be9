#include "arch/x86/decoder/branch_costs.h"

#include "arch/x86/decoder/branch_loops.h"
#include "host/facts.h"

#define ROUNDS 2048
#define BATCHES 32

static void keep_fastest(branch_loop *loop, uint64_t *fastest_ns)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	loop(ROUNDS);

	uint64_t ns = clock_ns(CLOCK_MONOTONIC) - start;

	if (ns < *fastest_ns)
		*fastest_ns = ns;
}

/* Noise only adds time, hence the minimum. The loops take turns, to see the same clock speeds. */
static uint64_t extra_ps(branch_loop *loop, branch_loop *baseline)
{
	uint64_t loop_ns = UINT64_MAX, baseline_ns = UINT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		keep_fastest(loop, &loop_ns);
		keep_fastest(baseline, &baseline_ns);
	}
	return loop_ns > baseline_ns ? (loop_ns - baseline_ns) * 1000 / ROUNDS : 0;
}

struct branch_costs measure_branch_costs(enum branch_kind kind)
{
	branch_loop *loop = kind == BRANCH_RETPOLINE    ? loop_retpoline
			    : kind == BRANCH_JUMP_THUNK ? loop_jump_thunk
							: loop_plain;

	return (struct branch_costs){
		.table_ps = extra_ps(loop, loop_direct),
		.compare_ps = extra_ps(loop_many_compares, loop_few_compares) /
			      (MANY_COMPARES - FEW_COMPARES),
	};
}
