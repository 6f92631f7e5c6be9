#!/usr/bin/env bash
# Prints what each row costs on the KVM that this runs on. tools/bench starts it, as root.
# Usage: measure.sh amd|intel|arm64|host KIND[,KIND...] ROW...
set -euo pipefail
# shellcheck source=tools/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=tools/benchmarks/rows.sh
. "$PROJECT/tools/benchmarks/rows.sh"
# shellcheck source=tools/benchmarks/running.sh
. "$PROJECT/tools/benchmarks/running.sh"

SHORT_RUN=200

place=$1
IFS=, read -ra kinds <<<"$2"
shift 2

# On x86, a halt comes with the MSR write that ends its interrupt, which has to be taken off.
measured_kinds=("${kinds[@]}")
[[ " ${kinds[*]} " == *" $PLAIN_KIND "* ]] || measured_kinds+=("$PLAIN_KIND")
[[ $PLAIN != cpuid || " ${kinds[*]} " != *' hlt '* || " ${kinds[*]} " == *' msr '* ]] || measured_kinds+=(msr)

# Halt polling would pad each halt.
if [[ $place == host ]]; then
	rounds=${BENCH_ROUNDS:-50000} repeats=5 units_per_ms=$("$PROJECT/build/benchmarks/tsc_khz")
	guest=(exitgen --halt-poll 1ns --halt 50us)
else
	rounds=${BENCH_ROUNDS:-4000} repeats=3 units_per_ms=1000000 guest=(exitgen)
	# Bochs's second has a tenth of the instructions.
	[[ $place != intel ]] || units_per_ms=100000 interval=1 repeats=1 guest+=(--halt 2ms)
	echo 0 >/sys/module/kvm/parameters/halt_poll_ns
fi

vcpu_ns() {
	local result
	[[ $1 != wake-up && $1 != switch ]] || { "$PROJECT/build/benchmarks/wake_ups" "$@" && return; }
	result=$("${guest[@]}" "$1" -n "$2") || die "exitgen $1 failed"
	result=${result#*'"cpu_ns":'}
	echo "${result%%,*}"
}

# The difference between a long run and a short one leaves out what happens once.
per_exit() {
	local repeat short long
	for ((repeat = 0; repeat < repeats; repeat++)); do
		short=$(vcpu_ns "$1" $SHORT_RUN) && long=$(vcpu_ns "$1" $((SHORT_RUN + rounds))) || return
		echo $(((long - short) * units_per_ms / 1000000 / rounds))
	done | sort -n | sed -n "$((repeats / 2 + 1))p"
}

measure_kinds() {
	local kind
	for kind in "${measured_kinds[@]}"; do cost[$kind]=$(per_exit "$kind"); done
	[[ ! -v cost[hlt] || $PLAIN != cpuid ]] || cost[hlt]=$((cost[hlt] - cost[msr]))
}

why_not() {
	local name
	for name in "${needs[@]}"; do
		command -v "$name" >/dev/null || echo "${name##*/} is missing; see 'make deps bench'"
	done
}

last_error() {
	{ grep -i error "$work/errors" || cat "$work/errors"; } | tail -n 1 | cut -c -160 | grep . ||
		echo "it printed nothing"
}

measure_row() {
	local problem old_map launched start megabytes seen=- kind
	local made=$((repeats * (2 * SHORT_RUN + rounds)))
	describe_row "$1"
	problem=$(why_not)
	[[ -z $problem ]] || { echo " not run: ${problem%%$'\n'*}" && return; }

	# They give it something to show, and to hold in memory.
	exitgen -q mmio --vmm-delay 50ms --forever --one-process --vms 4 --vcpus 2 --name bystander &
	bystanders=$!
	# The first start fills the page cache. The Intel lab has all its files in memory.
	[[ $place == intel ]] || { start_tool || true; stop_tool; }
	old_map=$(newest_map) launched=${EPOCHREALTIME/[.,]/}
	start_tool || { stop_tool && echo " did not start: $(last_error)" && return; }
	start=$(((${EPOCHREALTIME/[.,]/} - launched) / 1000))
	# A lab's clock leaps ahead whenever it is idle.
	[[ $place == host ]] || start=$(($(tool_cpu_ns) * units_per_ms / 1000000000000))
	nap 1
	megabytes=$(tool_megabytes "$old_map")
	stop_bystanders
	nap 1 # or the first kind would pay for the kernel's work on their remains

	measure_kinds
	nap 1.5 # for its next report
	kill -0 "$tool" 2>/dev/null || { stop_tool && echo " ended early: $(last_error)" && return; }
	stop_tool
	[[ -z $counter ]] || seen=$($counter) || seen=unreadable
	if [[ $seen != - && ! ($seen =~ ^[0-9]+$ && $seen -ge $made) ]]; then
		echo " no figures: of $made ${PLAIN^^} exits, it reported $seen"
		tail -n 20 "$out" "$work/errors" | tr -d '\033' | cut -c -100 | sed 's/^/    /' >&2
		return
	fi
	for kind in "${kinds[@]}"; do printf ' %+7d' $((cost[$kind] - untraced[$kind])); done
	LC_ALL=C printf ' %7.1f %7d  %s\n' "$megabytes" "$start" "${seen/#[0-9]*/$seen of $made}"
}

declare -A cost untraced
printf '%-18s' '' && printf ' %7s' "${kinds[@]}" MB Start && echo "  ${PLAIN^^} exits seen"
[[ $place != arm64 ]] || nap 10 # the kernel is still busy with its boot
vcpu_ns wake-up 2 >/dev/null # or the first run would pay for reading the program
measure_kinds
printf '%-18s' untraced
for kind in "${kinds[@]}"; do
	untraced[$kind]=${cost[$kind]}
	printf ' %7d' "${cost[$kind]}"
done
echo
for row; do
	printf '%-18s' "$row"
	measure_row "$row"
	stop_bystanders
done
