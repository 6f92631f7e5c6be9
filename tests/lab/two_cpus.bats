#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab
load libvirt
load why

# One boot serves all that the usual lab cannot do.
with_lab --cpus 2 --append spectre_v2=off

@test "4 VMs of 4 vCPUs that move between 2 CPUs each get their own count" {
	observe 'report --by vm,vcpu,reason -- exitgen cpuid -n 10000 --stagger 1 --vms 4 --vcpus 4 --hop'
	expect '(truths | length) == 16 and report.lost.total == 0'
	expect '([rows("cpuid") | [.vm, .pid, .vcpu, .exits, .timed]] | sort) ==
		(truths | map(["gen-\(.vm)", .pid, .vcpu, .rounds, .rounds]) | sort)'
	expect '[truths[].rounds] | sort == [range(10000; 10016)]'
}

@test "so do exits that leave the kernel or the CPU, and their parts add up" {
	observe 'report --by vm,vcpu,reason -- exitgen io,mmio,hlt --halt 5ms -n 300 --vms 4 --vcpus 4 --hop'
	expect '[rows("io", "halt").exits] == [range(32) | 300] and report.lost.total == 0'
	expect '. as $seen | report.vms[] as $vm
		| $vm.guest_ns + sum($seen | rows | select(.pid == $vm.pid) | parts)
		| near(sum($seen | truths[] | select(.pid == $vm.pid).wall_ns); 0.1)'
}

# Only the scheduler of 6.12 and later leaves a sleeping thread on its queue.
# bats test_tags=full
@test "a halt is not a wait for a CPU, though the thread is moved as it falls asleep" {
	observe 'background sh -c "while :; do :; done"; background sh -c "while :; do :; done"
		report --by vcpu,reason --reason halt -- exitgen hlt --halt 2 --vcpus 24 --hop -d 12'
	expect '[rows | select(.timed > 0)] | length == 24'
	expect 'rows | .max_ns < (1500 | ms)'
}

# bats test_tags=full
@test "a wait is shared out as ftrace sees it, and a busy process on the other CPU is not blamed" {
	observe '. "${LAB_JOBS%/*}/why.sh"; trap undo_staging EXIT
		pin() { busybox taskset -p "$1" "$(cat "/sys/fs/cgroup/$2/cgroup.procs")" >/dev/null; }
		hog heavy a.service 200; hog light b.service 60; hog elsewhere c.service
		pin 2 a.service; pin 2 b.service; pin 1 c.service
		kvmlens why --format json -o /run/report -- sh -ec ". \${LAB_JOBS%/*}/ftrace.sh
			trace_waits busybox taskset 2 exitgen spin -d 4"
		cat /run/report'
	expect_shares_as_traced heavy light
	expect_why 'time_of(.culprit == "elsewhere") == 0'
}

# bats test_tags=full
@test "libvirt pins a vCPU that waits behind a busy process to the idle CPU" {
	needs_qemu
	# shellcheck disable=SC2034 # read by name
	PINNING="$LIBVIRT; start_advisor; pinning_cure"
	is_cured PINNING cpu-overcommit '^virsh vcpupin \S+ 0 0 --live$'
}

@test "a CPU that comes and goes costs no exit, and the report follows the number of CPUs" {
	observe '. "${LAB_JOBS%/*}/faults.sh"; trap "set_online 1" EXIT; set_online 0; before_three cpu_plugged'
	expect_exact watchers
	expect 'watchers | [reports[0, -1].host.cpus] == [1, 2]'
	expect_recovery cpu_plugged
}

@test "with spectre_v2=off the table remains, and nothing goes through a thunk" {
	observe 'kvmlens dispatch --format json -- exitgen -q cr4,msr,cpuid -n 1000'
	expect 'report | .thunks_active == false and .branch == "plain"'
	expect 'rows | .thunk_hits == 0 and .all_thunk_hits == 0'
	expect 'report | .thunk_sites == [] and .thunk_coverage.sites == 0'
	expect 'rows("cr", "cpuid") | .table == 1000 and .source.table == "counted"'
	expect 'rows("msr").direct == 1000'
}
