#!/usr/bin/env bats
# The command line of stat and doctor.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

bats_require_minimum_version 1.5.0
load lab

MIX='exitgen cpuid,msr,msr-read -n 100 --stagger 10 --vms 2 --vcpus 2'

# bats test_tags=once
@test "rows have the keys that --by asks for" {
	local figures='"exits", "timed", "stall_ns", "kernel_ns", "vmm_ns", "blocked_ns", "runqueue_ns",
		"poll_ns", "idle_ns", "stopped_ns", "p50_ns", "p99_ns", "max_ns"'
	observe "report -- $MIX"
	expect "rows | keys_unsorted == [\"vm\", \"vm_id\", \"pid\", \"reason\", \"code\", \"class\", \"nested\", $figures]"
	expect 'report | .schema == 1 and .duration_ns > 0 and (.start | sub("\\.\\d+"; "") | fromdate > 1e9)'
	observe "report --by VCPU -- $MIX"
	expect "rows | keys_unsorted == [\"vcpu\", $figures, \"guest_ns\", \"cpu_ns\"]"
}

# bats test_tags=once
@test "the filters, --sort and --top choose the rows" {
	observe "report --vm GEN-1 --vcpu 1 --reason CPUID --by vm,vcpu,reason -- $MIX"
	expect '[rows | [.vm, .vcpu, .exits]] == [["gen-1", 1, 130]] and (report.vms | length) == 1'
	observe "report --reason cpuid --by vm,vcpu --sort exits --top 3 -- $MIX"
	expect '[rows.exits] == [130, 120, 110]'
	observe 'vm hlt-vmm --halt 100 --forever --name a; vm hlt-vmm --halt 100 --forever --name b; report -d 0.1 --vm $!'
	expect '[rows.vm] == ["b"]'
}

# bats test_tags=once
@test "CSV has one heading, and with -i the time of each row" {
	run -0 --separate-stderr lab 'vm hlt-vmm --halt 10ms --forever; kvmlens stat -i 0.5 -d 1.5 --by vm --format csv'
	has_line "${lines[0]}" '^vm,vm_id,pid,exits,.*,start,duration_ns$'
	has_line "${lines[1]}" '^exitgen,.*Z,[0-9]+$'
	((${#lines[@]} == 4))
}

# bats test_tags=once
@test "with a command, the status is the command's, and its output keeps out of JSON" {
	run -7 --separate-stderr lab 'kvmlens stat --format json -- sh -c "echo noise; exit 7"'
	jq -e '.rows == []' <<<"$output"
	run -143 lab 'kvmlens stat -- sh -c "kill \$\$"'
	run -0 lab 'kvmlens stat -- no-such-command || echo "status $?"'
	has_line "$output" 'cannot run no-such-command'
	has_line "$output" 'status 127'
}

# bats test_tags=once
@test "Ctrl-C prints the report so far" {
	observe 'background kvmlens stat --format json -o /run/interrupted
		pid=$!
		eventually test -e /run/interrupted
		exitgen cpuid -n 123
		kill -INT $pid
		wait $pid
		cat /run/interrupted'
	expect 'rows("cpuid").exits == 123'
}

# bats test_tags=once
@test "a signal ends it even if nobody reads its output" {
	lab 'mkfifo /run/unread
		background kvmlens stat -i 1 -o /run/unread
		eventually grep -q -e fifo_open -e wait_for_partner /proc/$!/wchan
		kill $!
		eventually test ! -e /proc/$!/exe'
}

# bats test_tags=once
@test "it says so when no VM runs, or none matches" {
	run -0 lab 'kvmlens stat -d 0.1'
	has_line "$output" '^No VM is running on this host'
	run -0 lab 'kvmlens stat --vm other -- exitgen -q cpuid -n 1'
	has_line "$output" '^No VM or vCPU matches'
}

# bats test_tags=once
@test "without a terminal, top prints as stat -i does" {
	run -0 lab 'vm hlt-vmm --halt 10ms --forever; kvmlens -d 2'
	[[ $(grep -c '^VM  .*REASON' <<<"$output") == 2 ]]
}

# bats test_tags=once
@test "output that cannot be written is an error" {
	run -1 lab 'kvmlens stat -d 0.1 -o /dev/full'
	has_line "$output" 'cannot write /dev/full: No space'
	run -1 lab 'kvmlens stat -o /no/such/file -- touch /run/ran'
	lab 'test ! -e /run/ran'
}

# bats test_tags=on:amd
@test "doctor passes every check here" {
	observe 'kvmlens doctor --format json'
	expect 'report | .ok and (.checks | length > 12 and all(.status == "ok"))'
}
