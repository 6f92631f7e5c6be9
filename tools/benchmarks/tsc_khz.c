/* Prints the rate of the TSC, which turns nanoseconds into cycles. Without a TSC, they stay. */
#include <stdio.h>
#include <unistd.h>

#include "collect/arch/arch.h"
#include "host/facts.h"
#include "util/parse.h"

int main(void)
{
	uint64_t ns = clock_ns(CLOCK_MONOTONIC_RAW), cycles = arch_read_clock();

	sleep(1);
	ns = clock_ns(CLOCK_MONOTONIC_RAW) - ns;
	cycles = arch_read_clock() - cycles;
	printf("%llu\n", (unsigned long long)(cycles ?: ns) * NS_PER_MS / ns);
	return 0;
}
