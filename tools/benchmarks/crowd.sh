#!/usr/bin/env bash
# Prints what top costs with many real vCPUs. It runs in the AMD lab, where under --icount a
# millisecond is a million instructions.
# Usage: crowd.sh [VMSxVCPUS...]
set -euo pipefail
# shellcheck source=tools/lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=tools/benchmarks/rows.sh
. "$PROJECT/tools/benchmarks/rows.sh"
# shellcheck source=tools/benchmarks/running.sh
. "$PROJECT/tools/benchmarks/running.sh"

REFRESHES=5 # so that one of them works out advice

measure_crowd() {
	local vms=$1 vcpus=$2 threads=() old_map before
	exitgen -q cpuid,io,hlt --halt 900ms --forever --one-process --vms "$vms" --vcpus "$vcpus" \
		--name bystander &
	bystanders=$!
	while ((${#threads[@]} <= vms * vcpus)); do
		kill -0 "$bystanders" || die "cannot start $vms VMs of $vcpus vCPUs"
		nap 1
		threads=("/proc/$bystanders/task/"*)
	done
	old_map=$(newest_map)
	start_tool || die "top did not start: $(<"$work/errors")"
	nap 2.5
	before=$(tool_cpu_ns)
	nap $REFRESHES
	printf '%6d %6d %14.1f' $((vms * vcpus)) "$vms" "$((($(tool_cpu_ns) - before) / REFRESHES))e-6"
	printf ' %8.1f\n' "$(tool_megabytes "$old_map")"
	! grep -q 'Lost:' "$out" || echo "  (top reported lost events)"
	stop_tool
	stop_bystanders
}

export LC_NUMERIC=C
(($#)) || set -- 4x25 4x250
describe_row top
echo "A refresh of top in the emulated AMD lab, with the kernel's part; Linux $(uname -r)," \
	"possible CPUs $(</sys/devices/system/cpu/possible)"
echo ' vCPUs    VMs      ms of CPU       MB'
for shape; do measure_crowd "${shape%x*}" "${shape#*x}"; done
