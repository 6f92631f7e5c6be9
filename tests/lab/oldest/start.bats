#!/usr/bin/env bats
# The oldest kernel that apt offers may be too old for the other tests.
# shellcheck disable=SC2016 # the dollars are the lab's

load ../lab

teardown() { stop_lab; }

@test "a kernel with no BTF for modules is refused with that reason, and any other counts exactly" {
	if lab 'test -e /sys/kernel/btf/kvm'; then
		observe 'report -- exitgen cpuid -n 1000'
		expect 'sum(rows("cpuid").exits) == 1000'
		return
	fi
	lab 'exitgen -q cpuid -n 10' # KVM itself works
	for command in 'stat -d 1' 'stat -d 1 --counts-only' 'dispatch -d 1' doctor; do
		output=$(lab "kvmlens $command 2>&1 || echo status \$?")
		has_line "$output" "kvm_$LAB_VENDOR has no BTF"
		has_line "$output" 'from 5.14 on, built with CONFIG_DEBUG_INFO_BTF_MODULES'
		has_line "$output" '^status 3$'
	done
}
