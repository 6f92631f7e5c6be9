#!/usr/bin/env bats
# Each kind of culprit that exitgen can stage. tickets.bats has those that need real QEMU.
# bats file_tags=on:amd
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab
load why

STAGING='. "${LAB_JOBS%/*}/why.sh"; . "${LAB_JOBS%/*}/ftrace.sh"; trap undo_staging EXIT'

# The VMs run one after the other, and are named after what they should show.
STAGED="$STAGING"'; record_on why.sh "
	hog backup batch.service 300; run_vm process spin; end_cgroup batch.service
	background sh -c \"sleep 0.4; for i in \\\$(seq 300); do :; done; exec yes >/dev/null\"
	run_vm exec spin -d 2; stop_background
	run_vm web spin & run_vm vm spin; wait \$!
	run_vm web-a spin & a=\$!; run_vm web-b spin & run_vm three spin; wait \$a \$!
	run_vm own-vcpu spin --vcpus 2
	run_vm own-thread spin --burn 0.5
	throttled \"20000 100000\" exitgen -d 1.5 --name quota spin

	run_vm not-present fault --ram 8M --discard 100ms
	run_vm dirty-log fault --ram 1M --dirty-log 10ms -d 1.5
	[ $LAB_VENDOR = amd ] || run_vm pml fault --ram 4M --dirty-log 50ms
	run_vm zero-page fault --ram 64M --read-first -d 0.3
	run_vm cow fault --ram 1M --fork 100ms
	run_vm userfault fault --fault-delay 5ms
	mkdir -p /run/ramfs; mount -t ramfs ramfs /run/ramfs
	run_vm file fault --file /run/ramfs/ram --ram 64M; umount /run/ramfs

	run_vm timer hlt --halt 20ms
	run_vm ipi hlt-ipi --halt 20ms --vcpus 2
	run_vm device hlt-device --halt 20ms
	run_vm io-wait kick --halt 50ms -d 1.5

	run_vm sleep io --vmm-delay 20ms
	run_vm running io --vmm-work 20ms
	run_vm interrupted spin --throttle 90ms
	run_vm paused spin --pause 1.5 -d 1.7
	hold_vm stopped \"kill -STOP \\\$pid\" \"kill -CONT \\\$pid\"
	freeze=/sys/fs/cgroup/held/cgroup.freeze
	hold_vm frozen \"echo 1 >\$freeze\" \"echo 0 >\$freeze\"
	hold_vm long-frozen \"echo 1 >\$freeze; sleep 2.5\" \"echo 0 >\$freeze\" once"'

@test "a wait behind a process names it, with its unit" {
	judge STAGED process
	says 'behind backup \(pid [0-9]+, batch\.service\)'
	expect_why 'share(.kind == "process" and .culprit == "backup") | between(0.6; 0.8)'
	judge STAGED exec
	says 'behind yes \(pid'
}

@test "a wait behind other VMs names each of them" {
	judge STAGED vm
	says 'behind VM web\.'
	expect_why '[why.rows[] | select(.kind == "vm").culprit_pid] as [$pid] | any(truths[]; .pid == $pid)'
	judge STAGED three
	says 'behind 2 VMs together: web-[ab] and web-[ab]\.'
	expect_why '("web-a", "web-b") as $name | share(.kind == "vm" and .culprit == $name) | between(0.22; 0.4)'
}

@test "a VM can wait behind its own vCPUs and threads, or for its quota" {
	judge STAGED own-vcpu
	says 'behind its own vCPUs'
	judge STAGED own-thread
	says 'behind its own exitgen thread'
	judge STAGED quota
	says 'held back by the CPU quota of cgroup /?limited'
	expect_why 'share(.kind == "quota") | between(0.65; 0.85)'
	expect_why 'share(.kind == "wake-up") | between(0; 0.05)'
	raises cpu-throttled
}

@test "faults on RAM are told apart" {
	local kind
	for kind in not-present dirty-log cow userfault file; do
		[[ $kind != dirty-log ]] || ! on_intel || continue # PML logs so few pages with no exit
		judge STAGED $kind
		expect_why 'share(.kind == $kind; is_fault) | between(0.7; 1)' --arg kind $kind
		# exitgen logs only one of its memslots, as a VMM does for a display.
		expect_why 'why.vms[0].dirty_logging == false'
	done
	judge STAGED zero-page
	expect_why 'share(.kind == "not-present"; is_fault) | between(0.9; 1)'
}

# bats test_tags=full
@test "an exit for a full PML buffer is dirty logging" {
	on_intel || skip "only Intel has PML"
	judge STAGED pml
	expect_why 'sum(reports[1].rows[] | select(.reason == "PML_FULL").kernel_ns) as $ns
		| $ns > 0 and time_of(.kind == "dirty-log") >= $ns * 0.95'
}

@test "a halt is put down to the timer, IPI or device that ended it" {
	local kind
	for kind in timer device; do
		judge STAGED $kind
		expect_why 'share(.kind == $kind; .part == "idle") | between(0.95; 1)' --arg kind $kind
		raises
	done
	judge STAGED ipi
	expect_why '("timer", "ipi") as $kind | share(.kind == $kind; .part == "idle") | between(0.45; 0.55)'
}

@test "a halt after a kick is a wait for that device, as long as the guest's rounds" {
	judge STAGED io-wait
	says 'waited for a device'
	expect_why 'why.vms[0].pid as $pid | (truths[] | select(.pid == $pid)) as $truth
		| why.rows[] | select(.part == "idle" and .kind == "io-wait") | .source == "inferred",
		(.p50_ns | near($truth.wall_ns / $truth.rounds; 0.15)), (.count - $truth.rounds | between(-1; 1))'
	raises io-wait
}

# shellcheck disable=SC2034 # read by name
UNASKED="$STAGING"'; modprobe vhost_net; record_on why.sh "
	exitgen kick --halt 5.5s -n 1 --name late & run_vm vhost kick --halt 50ms --vhost; wait \$!"'

# bats test_tags=once
@test "no interrupt answers a kick of vhost, or one that is over five seconds old" {
	! on_intel || skip "the Intel lab has no vhost"
	for name in vhost late; do
		judge UNASKED $name
		expect_why 'time_of(.kind == "io-wait") == 0, (share(.kind == "device"; .part == "idle") | between(0.9; 1))'
	done
}

@test "time in the VMM is its own code, a sleep in a named function, a throttle or a freeze" {
	judge STAGED sleep
	says 'asleep in [a-z_]*nanosleep\(\)'
	expect_why 'why.vms[0].pid as $pid | (truths[] | select(.pid == $pid).slept_ns) as $slept
		| time_of(.kind == "sleep") | near($slept; 0.1)'
	judge STAGED running
	says "running its VMM's own code"
	judge STAGED interrupted
	says 'throttled by its VMM'
	raises vcpu-throttled
	for name in stopped frozen; do
		judge STAGED $name
		says 'frozen, or stopped by a signal'
		expect_why 'time_of(.kind == "frozen") | between(1000 | ms; 4000 | ms)'
	done
	judge STAGED long-frozen
	says '^frozen, or stopped by a signal, for'
	advises vm-paused 'cgroup\.freeze' 'full disk'
	judge STAGED paused
	says '^paused for'
}

SWAPPED="$STAGING"'; start_swap 2000000
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	background in_cgroup swapped exitgen fault --ram 8M --forever --name swap
	eventually holds_more_than swapped 8500000
	swap_out swapped
	record_on why.sh "echo 0 >/sys/fs/cgroup/swapped/cgroup.freeze; span swap 1"'

@test "a fault that waits for swap says so" {
	! on_intel || skip "the Intel lab has no block device"
	judge SWAPPED swap swap
	says 'from swap'
	raises host-swapping
}

# Bochs takes minutes to read the trace.
# bats test_tags=full
@test "the shares of a wait are ftrace's, for a vCPU that spins and for one that wakes" {
	local guest
	for guest in spin 'hlt,work --halt 10ms --work 2ms'; do
		observe "$STAGING; hog heavy a.service 200; hog light b.service 60
			kvmlens why --format json -o /run/report -- sh -ec '. \${LAB_JOBS%/*}/ftrace.sh
				trace_waits exitgen $guest -d 2'
			cat /run/report"
		expect_shares_as_traced heavy light
	done
}

# Takes how many short-lived processes run in each of two rounds, beside a steady one.
expect_no_growth() {
	observe "$STAGING; count=$1"'
		hog "$(printf "bad\033[2J\n\"\377")" steady.service
		vm spin --forever --name db
		kvmlens why --format json -o /run/report -- sh -ec ". \${LAB_JOBS%/*}/why.sh
			churn 300; census before \$PPID || true
			churn $count; census after \$PPID || true"
		cat /run/report'
	expect_size '[census("before", "after").watchers[0].heap_kb] | .[1] - .[0] < 256'
	expect_why 'why.rows | length < 100'
	expect_why 'share(.culprit // "" | startswith("bad")) | between(0.25; 0.5)'
	says 'behind .*bad'
}

# bats test_tags=full
@test "short-lived processes with hostile names neither grow kvmlens nor hide a steady culprit" {
	expect_no_growth 500
}

# bats test_tags=full
@test "nor do 10,000 of them" {
	with_patience 4
	expect_no_growth 10000
}
