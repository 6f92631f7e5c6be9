#!/usr/bin/env bats
# What goes wrong with VMs, or with kvmlens itself, while it watches.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab

with_patience 3 # one job stages many faults

FAULTS='. "${LAB_JOBS%/*}/faults.sh"'
STAGED="$FAULTS; before_three few_vms killed same_pid plugged handed_over"

# Takes the fault and its number of VMs.
came_and_went() {
	expect_exact watchers
	expect 'watchers | [reports[].vms[] | select(.vm == $name and .ended).vm_id] | unique | length == $count' \
		--arg name "$1" --argjson count "$2"
	expect_recovery "$1"
}

# bats test_tags=full
@test "three kvmlens at once each count every exit, and leave nothing attached" {
	observe_shared STAGED warm_up
	expect_exact watchers
	expect '[watchers | report.counts_only] == [false, true, false]'
	expect 'watcher("causes") | sum(rows | select(.cause == "0x10").exits) == 40'
	expect_recovery warm_up
}

# bats test_tags=once
@test "30 VMs come and go" {
	observe_shared STAGED few_vms
	came_and_went few_vms 30
}

# bats test_tags=full
@test "1,000 VMs come and go" {
	with_patience 3
	observe "$FAULTS; before_three thousand_vms"
	came_and_went thousand_vms 1000
}

# bats test_tags=once
@test "a VMM is killed while its vCPU waits for it, halts, or waits for a page" {
	observe_shared STAGED killed
	expect 'watchers | sum(reports[] | [.] | lost) == 0 and reports[-1].vms == []'
	expect 'watchers | [rows("cpuid")] | group_by(.pid) | map(sum(.[].exits)) == [500, 500, 500]'
	expect 'watchers | sum(rows("io").exits) == 1 and sum(rows("halt").exits) == 1'
	expect '[watchers | sum(rows.exits)] | unique | length == 1'
	# The last exit of each keeps its time, and never ends.
	expect 'watcher("times", "causes") | sum(rows.exits) - sum(rows.timed) == 3,
		sum(rows("io").vmm_ns) > 0, sum(rows("halt").idle_ns) > 0, sum(rows.blocked_ns) > 0'
	expect_recovery killed
}

# bats test_tags=once
@test "VMs that get the same pid stay apart" {
	observe_shared STAGED same_pid
	expect '[truths[].pid] == [30000, 30000, 30000, 30000]'
	expect 'watchers | [rows("cpuid")] | group_by(.vm_id) | map(sum(.[].exits)) | sort == [11, 22, 33, 44]'
	came_and_went same_pid 4
}

# bats test_tags=once
@test "vCPUs that are plugged in join their VM" {
	observe_shared STAGED plugged
	expect 'watchers | [rows("cpuid")] | group_by(.vcpu) | map(sum(.[].exits)) == [30, 31, 32, 33]'
	came_and_went plugged 1
}

# bats test_tags=once
@test "a vCPU that moves between threads keeps its counts and its CPU time" {
	observe_shared STAGED handed_over
	came_and_went handed_over 1
	expect 'truth.cpu_ns as $used | watchers | sum(reports[].vms[].vcpu_cpu_ns) | near($used; 0.25)'
}

# bats test_tags=once
@test "with more vCPUs than the limit, each exit is in a row or in lost" {
	observe "$FAULTS; LIMIT='--max-vcpus 32'; before_three crowd"
	expect 'watchers | sum(reports[].lost.vcpu_limit) > 0 and sum(rows("halt").exits) >= 320'
	expect 'watchers | sum(rows.exits) + sum(reports[].lost.vcpu_limit) == sum(truths[].exits)'
	expect 'watchers | reports[].lost | .total == .vcpu_limit'
	expect_recovery crowd 1024 # malloc may keep what 32 vCPUs needed at once
}

# They overflow the ring buffer that announces them.
# bats test_tags=full
@test "VMs that come and go while kvmlens is stopped are counted or lost, and leave nothing" {
	observe "report_on '$FAULTS; kill -STOP \$PPID; one_after_another 170 unseen; kill -CONT \$PPID
		at_rest stats \$PPID; exitgen cpuid -n 9 --name later' -i 0.5 --max-vcpus 32"
	expect 'sum(reports[].lost.vcpu_limit) > 0 and sum(rows.exits) + sum(reports[].lost.total) == sum(truths[].exits)'
	expect 'sum(rows("cpuid") | select(.vm == "later").exits) == 9'
	expect_stats_back stats
}

# bats test_tags=on:amd
@test "kill -9 leaves nothing attached, and the guest runs on" {
	observe 'vm cpuid,hlt-vmm --halt 10ms --forever; guest=$!
		kvmlens dispatch --no-thunks -- sh -c "census watching; kill -9 \$PPID" 2>&1 | grep census
		kill -0 $guest; kill $guest; wait $guest
		tail -n 1 /run/background.log; at_rest end'
	expect 'census("watching") | [.links, .programs, .maps, .kprobes, .kvm_users] | all(. > 0)'
	expect 'truth.rounds > 0'
	expect_detached end
}

# bats test_tags=full
@test "so does kill -9 of each mode, and at any step of the start" {
	! on_intel || skip "the Intel lab has no strace"
	observe 'for mode in "stat --counts-only" "stat --by cause,rip" trace "record -o /dev/null --force" export; do
			kvmlens $mode -- sh -c "kill -9 \$PPID" >/dev/null || echo "{\"status\": $?}"
		done
		for point in bpf:when=5 bpf:when=40 bpf:when=70 perf_event_open:when=1 perf_event_open:when=3; do
			strace -o /dev/null -e inject=${point%:*}:signal=KILL:${point#*:} kvmlens dispatch -d 1 ||
				echo "{\"status\": $?}"
		done
		at_rest end'
	expect 'map(.status | numbers) == [range(10) | 137]'
	expect_detached end
}

# bats test_tags=once
@test "a closed pipe ends it, with a message if SIGPIPE is ignored" {
	observe "$FAULTS"'; into_closed_pipe stat -i 0.1
		(trap "" PIPE; into_closed_pipe stat -i 0.1 --format json); at_rest end'
	expect 'map(select(.status) | [.status, .complaint]) ==
		[[141, ""], [1, "kvmlens: cannot write the output: Broken pipe"]]'
	expect_detached end
}

# bats test_tags=full
@test "a closed pipe ends the other commands that keep writing" {
	observe "$FAULTS"'; vm io --vmm-delay 20ms --forever
		for mode in "top -i 0.1" "trace --slower-than 1ms" "record -i 0.1 -o -" "dispatch --no-thunks -i 0.1"; do
			into_closed_pipe $mode; (trap "" PIPE; into_closed_pipe $mode)
		done
		stop_background; at_rest end'
	expect 'map(.status | numbers) == [range(4) | 141, 1]'
	expect '.[] | select(.status == 1).complaint | test("Broken pipe")'
	expect_detached end
}
