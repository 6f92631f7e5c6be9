#!/usr/bin/env bats
# Staged delays land in the right part. The bounds compare kvmlens with what exitgen measured in the
# same run, so they do not depend on the speed of the emulator.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab

parts_add_up() {
	expect 'truth.wall_ns as $wall | report.vms[0].guest_ns + sum(rows | parts) | near($wall; 0.05)'
}

# One VM after the other, so that none takes CPU from the next.
# shellcheck disable=SC2034 # read by name
STAGED="report_on $(quote '
	polling=/sys/module/kvm/parameters/halt_poll_ns preempt=/sys/kernel/debug/sched/preempt
	poll() { echo $1 >$polling; echo ${2-$1} >${polling}_grow_start; }
	busy_loop() { background sh -c "while :; do :; done"; }
	usual=$(sed "s/.*(//; s/).*//" $preempt)
	trap "poll 200000 10000; echo $usual >$preempt" EXIT

	exitgen io --vmm-delay 2ms -n 1000 --name slow-vmm
	poll 0
	exitgen hlt --halt 50ms -n 40 --name halted
	poll 200000000
	undisturbed exitgen hlt --halt 50ms -n 40 --name polled # any other task ends a poll
	poll 200000 10000
	exitgen fault --fault-delay 20ms -n 100 --name slow-page
	exitgen spin -d 3 --pause 2 --name paused
	exitgen hlt --halt 50ms -d 2 --parked 1 --name parked
	exitgen hlt-vmm --halt 20ms -n 100 --name dozing
	exitgen hlt-vmm --vmm-work 10ms --halt 10ms -n 60 --name working
	exitgen hlt-vmm --halt 20ms -n 25 --vcpus 2 --one-thread --name taking-turns
	exitgen spin --throttle 90ms -d 2 --name converging
	exitgen spin --throttle 1020ms -d 3 --name converging-hard
	exitgen hlt --halt 100 --throttle 90ms -d 1 --name converging-idle
	exitgen cpuid -n 30000 --linger 2 --name lingering
	exitgen hlt-vmm --halt 100ms -d 2 --burn 1 --name burning

	busy_loop
	exitgen hlt --halt 100ms -n 20 --name halted-beside
	exitgen spin -d 3 --name contended
	echo full >$preempt
	exitgen cpuid -r 200 -n 500 --name preempted
	echo $usual >$preempt
	stop_background

	cd /sys/fs/cgroup
	mkdir frugal
	echo +cpu >cgroup.subtree_control
	vm hlt --halt 20ms --forever --name throttled
	echo $! >frugal/cgroup.procs
	echo 1000 1000000 >frugal/cpu.max
	sleep 3
	echo max >frugal/cpu.max
	stop_background
	echo -cpu >cgroup.subtree_control 2>/dev/null || true') --by vm,vcpu,reason"

@test "a VMM that takes 2 ms per port write is vmm" {
	observe_shared STAGED slow-vmm
	expect 'truth.slept_ns as $slept | rows("io") | .vmm_ns + .runqueue_ns | near($slept; 0.1)'
	expect 'rows("io") | .vmm_ns >= (2000 | ms) and .idle_ns + .poll_ns + .stopped_ns == 0'
	expect 'rows("io") | .p50_ns >= (1.75 | ms) and .blocked_ns < .vmm_ns / 100'
	parts_add_up
}

@test "a halted guest is idle" {
	observe_shared STAGED halted
	expect 'rows("halt") | (.idle_ns | near(2000 | ms; 0.1)) and .poll_ns == 0 and .stall_ns < .idle_ns / 10'
	parts_add_up
}

@test "a halt that the host spins through is poll" {
	observe_shared STAGED polled
	expect 'rows("halt") | (.poll_ns + .idle_ns | near(2000 | ms; 0.1)) and .poll_ns > 3 * .idle_ns'
	expect 'rows("halt") | .stall_ns < .poll_ns / 10'
	parts_add_up
}

@test "a halted guest beside a busy loop is still idle" {
	observe_shared STAGED halted-beside
	expect 'rows("halt") | .idle_ns > (1600 | ms) and .runqueue_ns < .idle_ns / 5'
}

@test "a vCPU that shares its CPU with a busy loop waits on the run queue" {
	observe_shared STAGED contended
	expect '(truth | .wall_ns - .cpu_ns) as $waited | sum(rows.runqueue_ns) | near($waited; 0.1)'
	expect 'truth.wall_ns as $wall | sum(rows.runqueue_ns) / $wall | between(0.35; 0.65)'
	expect 'truth.cpu_ns as $cpu | report.vms[0].vcpu_cpu_ns | near($cpu; 0.1)'
	parts_add_up
}

@test "a page that is slow to come is blocked" {
	observe_shared STAGED slow-page
	expect 'sum(rows($class).blocked_ns) | between(1800 | ms; 2600 | ms)' --arg class "$(fault_class)"
	expect 'sum(rows | .idle_ns + .poll_ns) == 0'
	parts_add_up
}

@test "a paused VM is stopped, not stalled" {
	observe_shared STAGED paused
	expect 'sum(rows.stopped_ns) | near(2000 | ms; 0.1)'
	expect 'sum(rows.stall_ns) < (500 | ms)'
	parts_add_up
}

@test "a vCPU that was never started is idle" {
	observe_shared STAGED parked
	expect '[rows | select(.vcpu == 1) | .reason, .exits, .code] == ["no_exit_yet", 0, null]'
	expect 'rows | select(.vcpu == 1) | .idle_ns > (1500 | ms) and .stall_ns < .idle_ns / 10'
}

@test "a halt in user space is idle" {
	observe_shared STAGED dozing
	expect 'truth.slept_ns as $slept | rows("halt") | (.idle_ns | near($slept; 0.1)) and .vmm_ns < $slept / 10'
	parts_add_up
}

@test "a VMM's work after a halt is vmm, and only its sleep is idle" {
	observe_shared STAGED working
	expect 'truth as $truth | rows("halt") | (.vmm_ns | near($truth.worked_ns; 0.2)), (.idle_ns | near($truth.slept_ns; 0.2))'
	parts_add_up
}

@test "a halted vCPU is idle while its thread runs another" {
	observe_shared STAGED taking-turns
	expect '[rows("halt")] | length == 2 and all(.idle_ns > (800 | ms) and .stall_ns < .idle_ns / 10)'
}

@test "the brief stops of auto-converge are stall, unless the guest is halted all along" {
	observe_shared STAGED converging
	expect 'truth.slept_ns as $slept | sum(rows.vmm_ns) | near($slept; 0.2)'
	expect 'sum(rows.stopped_ns) < (200 | ms)'
	parts_add_up
	observe_shared STAGED converging-hard
	expect 'truth.slept_ns as $slept | sum(rows.vmm_ns) | near($slept; 0.4)' # the last stop never ends
	observe_shared STAGED converging-idle
	expect 'truth.slept_ns as $slept | sum(rows.stopped_ns) | near($slept; 0.2)'
	expect 'rows("halt").vmm_ns < (100 | ms)' # a stop before the first halt is stall
}

# bats test_tags=on:amd
@test "the wait from a wake-up to running on an idle CPU is runqueue, as ftrace sees it" {
	observe '. "${LAB_JOBS%/*}/ftrace.sh"; polling=/sys/module/kvm/parameters/halt_poll_ns
		trap "echo 200000 >$polling; stop_tracing" EXIT
		echo 0 >$polling
		report_on ". \${LAB_JOBS%/*}/ftrace.sh; trace_wake_ups exitgen hlt --halt 5ms -n 300"'
	expect '(.[] | .woken_ns // empty) as $woken | rows("halt").runqueue_ns | near($woken; 0.2)'
}

# Older kernels have no hook on KVM_RUN that cannot be skipped.
# bats test_tags=on:amd
@test "four I/O VMs on one CPU of a fully preemptible kernel lose nothing" {
	observe 'preempt=/sys/kernel/debug/sched/preempt usual=$(sed "s/.*(//; s/).*//" $preempt)
		trap "echo $usual >$preempt" EXIT
		echo full >$preempt
		report --by vm,vcpu -- exitgen io --vms 4 -d 3'
	if [[ $LAB_KERNEL == 6.1* && $LAB_KERNEL != 6.1[1-9]* ]]; then
		expect 'report.lost | .total == .recursion and .missed_hook == 0'
	else
		expect_exact
	fi
}

# bats test_tags=on:amd
@test "a VMM that never answers is unfinished, and its time accrues in each interval" {
	observe 'report -i 1 -- exitgen io --hang -d 4 --name stuck'
	expect 'reports[2] | .duration_ns as $span | .rows[0] | .exits == 0 and (.vmm_ns | near($span; 0.05))'
	expect 'reports[2].unfinished | map([.vm, .vcpu, .part, .age_estimated]) == [["stuck", 0, "vmm", false]]'
	expect 'reports[2].unfinished[0].age_ns | between(1000 | ms; 3100 | ms)'
	expect 'reports[0].unfinished == [] and reports[-1].unfinished == []'
}

# bats test_tags=on:amd
@test "vCPUs that were stuck, idle, paused or parked before we started are found as they are" {
	observe '
		vm io --hang --forever --name hung
		vm fault --fault-delay 1h --forever --name faulting
		vm hlt --halt 100 --forever --parked 1 --name halted
		vm hlt-vmm --halt 100 --forever --name dozing
		vm io --vmm-delay 50ms --pause 100 --forever --name paused
		report -d 0.5'
	expect 'report.unfinished | map([.vm, .part, .age_estimated]) == [["hung", "vmm", true], ["faulting", "blocked", true]]'
	expect 'report.unfinished[0].age_ns | between(3000 | ms; 60000 | ms)'
	expect 'report.duration_ns as $span | rows | select(.vm == "hung") | .class == "io" and (.vmm_ns | near($span; 0.1))'
	expect '[rows | select(.vm == "halted" or .vm == "dozing") | .stall_ns == 0 and .idle_ns > (400 | ms)] == [true, true, true]'
	expect '[rows | select(.vm == "paused") | .stall_ns == 0 and .stopped_ns > (400 | ms)] == [true]'
	expect 'sum(rows.exits) == 0'
	! on_intel || expect 'report.unfinished[0].reason == "IO_INSTRUCTION"'
}

@test "a vCPU that its cgroup throttles waits on the run queue" {
	observe_shared STAGED throttled
	expect 'sum(rows.runqueue_ns) > (2000 | ms)'
}

@test "a VM's clock stops when it is destroyed, though its process lives on" {
	observe_shared STAGED lingering
	expect 'report.vms[0].ended and report.unfinished == []'
	parts_add_up
}

@test "the CPU of a VM's other threads is told from its vCPUs'" {
	observe_shared STAGED burning
	expect 'report.vms[0] | (.other_cpu_ns | between(1000 | ms; 1800 | ms)) and .vcpu_cpu_ns < (300 | ms)'
}

# bats test_tags=once
@test "so is that of a VM that ran before we started" {
	observe 'vm hlt-vmm --halt 100ms --forever --burn 100; report -d 1'
	expect 'report | .duration_ns as $span | .vms[0].other_cpu_ns / $span | between(0.6; 1.05)'
}

# There, SVM up to 6.1 can lose its CPU before it reports the exit.
@test "on a fully preemptible kernel, the wait for a CPU is still not guest time" {
	observe_shared STAGED preempted
	expect 'lost == 0 and (rows("cpuid") | .exits == 500 and .timed == 500)'
	expect '(truth | .wall_ns - .cpu_ns) as $waited | sum(rows.runqueue_ns) | near($waited; 0.1)'
	parts_add_up
}

# bats test_tags=once
@test "a guest that QEMU holds after a crash is stopped" {
	needs_qemu
	# At the reset vector: load an empty interrupt table, enter protected mode, and trap.
	observe '{ head -c 65520 /dev/zero; printf "\\056\\017\\001\\036\\0\\0\\017\\040\\300\\100\\017\\042\\300\\314\\0\\0"; } >/run/bios
		report -- sh -c "timeout 6 qemu-system-x86_64 -accel kvm -nodefaults -nic none -display none \
		-no-reboot -no-shutdown -bios /run/bios || true"'
	expect 'rows("system") | .exits == 1 and .stopped_ns > (1000 | ms) and .vmm_ns == 0'
}
