#!/usr/bin/env bats
# Staged trouble on arm64, through each command.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

bats_require_minimum_version 1.5.0
load ../lab
load ../why
load ../../screen

UNDO='tmux kill-server 2>/dev/null || true'

# The VMs run one after the other, and are named after what they should show. The first lets
# the emulator translate the code.
STAGED='. "${LAB_JOBS%/*}/why.sh"; trap undo_staging EXIT; polling=/sys/module/kvm/parameters/halt_poll_ns
	record_on why.sh "
	run_vm warm-up mmio,hlt -d 0.3
	run_vm vmm mmio --vmm-delay 20ms
	echo 0 >$polling; run_vm timer hlt --halt 50ms
	run_vm ipi hlt-ipi --halt 20ms --vcpus 2
	run_vm device hlt-device --halt 20ms
	run_vm io-wait kick --halt 50ms -d 1.5
	echo 200000000 | tee $polling >${polling}_grow_start; run_vm poll hlt --halt 50ms; echo 0 >$polling
	run_vm blocked fault --fault-delay 20ms
	run_vm paused spin --pause 1.6 -d 2
	run_vm web spin & run_vm runqueue spin; wait \$!
	run_vm not-present fault --ram 8M --discard 100ms
	run_vm dirty-log fault --ram 1M --dirty-log 10ms
	run_vm cow fault --ram 1M --fork 100ms
	run_vm sgi ipi; run_vm sysreg sysreg; run_vm set-way set-way; run_vm mmio mmio; run_vm halts hlt-spin"'

# Takes a VM, the part that its time was staged in, and the least share of its life. The time that
# the recorder takes from it is left out.
lands_in() {
	judge STAGED "$1"
	expect_why "time_of(.part == \"$2\" and .culprit != \"kvmlens\")
		/ (why.vms[0].wall_ns - time_of(.culprit == \"kvmlens\")) | between($3; 1)"
	expect_why '. as $seen | why.vms[0] as $vm | first(truths[] | select(.pid == $vm.pid)).wall_ns as $wall
		| $vm.wall_ns | near($wall * $vm.vcpus; 0.08)'
}

@test "each staged delay lands in its part" {
	lands_in vmm vmm 0.8
	expect_why 'why.vms[0].pid as $pid | first(truths[] | select(.pid == $pid)).slept_ns as $slept
		| time_of(.kind == "sleep" and .culprit == "hrtimer_nanosleep") | near($slept; 0.1)'
	lands_in timer idle 0.85
	lands_in poll poll 0.5
	lands_in blocked blocked 0.8
	expect_why 'share(.kind == "userfault") | between(0.8; 1)'
	lands_in paused stopped 0.7
	lands_in runqueue runqueue 0.35
	says 'behind VM web'
}

@test "why tells what ended a halt, and why a page faulted" {
	local kind
	for kind in timer device io-wait; do
		judge STAGED $kind
		expect_why "share(.kind == \"$kind\"; .part == \"idle\") | between(0.85; 1)"
	done
	judge STAGED ipi
	expect_why 'share(.kind == "ipi"; .part == "idle") | between(0.4; 0.6)'
	for kind in not-present dirty-log cow; do
		judge STAGED $kind
		expect_why "share(.kind == \"$kind\"; is_fault) | between(0.4; 1)"
	done
	judge STAGED mmio
	expect_why 'share(is_fault) | between(0; 0.02)'
}

@test "advice has arm64's rules, and none of x86's" {
	judge STAGED sgi; raises sgi-storm
	judge STAGED sysreg; raises trapped-sysreg
	advises trapped-sysreg 'ID register' 'MSR|APIC'
	judge STAGED set-way; raises set-way-flush
	judge STAGED mmio; raises trapped-mmio
	judge STAGED halts; raises halt-spin
	advises halt-spin 'never takes' kvmapf
	judge STAGED timer; raises
	expect_why 'advice.unchecked == []'
}

@test "a recording from each architecture gives the same JSON on the other" {
	local fixtures=$PROJECT/tests/fixtures script
	judge STAGED vmm
	script='for file in $files; do
			for command in "report --by vm,vcpu,reason,cause" why advise counters; do kvmlens $command $file --format json; done
		done; kvmlens diff $lab/before.kvl $lab/after.kvl --format json; kvmlens dispatch $lab/thunks.kvl --format json'
	lab "lab=$fixtures/lab files=\"/run/spans.kvl \$lab/culprits.kvl\"; $script" >"$BATS_TEST_TMPDIR/there"
	PATH=$PROGRAMS:$PATH lab=$fixtures/lab files="$BATS_FILE_TMPDIR/STAGED.kvl $fixtures/lab/culprits.kvl" \
		sh -ec "$script" | cmp - "$BATS_TEST_TMPDIR/there"
	run -1 "$PROGRAMS/kvmlens" dispatch "$BATS_FILE_TMPDIR/STAGED.kvl"
	has_line "$output" 'is from arm64, and dispatch is for x86'
}

@test "doctor, trace, profile, counters, export and tune work, and dispatch says that it is for x86" {
	observe 'vm hypercall,mmio --vmm-delay 5ms --forever --name web; cd /run
		kvmlens doctor --self-test --format json
		kvmlens trace --slower-than 4ms --format json -o trace -- kvmlens export --causes -i 0.5 --textfile metrics.prom -- \
			kvmlens profile --format json -o profile -- kvmlens counters -d 1 --format json
		cat profile; grep -m 1 mmio trace
		kvmlens tune set halt_poll_ns=12345 --yes --state-dir state >&2; grep -qx 12345 /sys/module/kvm/parameters/halt_poll_ns
		kvmlens tune revert --all --yes --state-dir state >&2; ! grep -qx 12345 /sys/module/kvm/parameters/halt_poll_ns'
	expect '.[0] | self_test_passes and all(.checks[]; .status | IN("ok", "skip"))'
	expect '.[1].rows | any(.name == "hvc_exit_stat" and .change > 10)'
	expect '.[2].rows | any(.state == "asleep" and .function == "hrtimer_nanosleep"), any(.function == "kvm_arch_vcpu_ioctl_run")'
	expect '.[3] | .reason == "DABT_LOW" and .cause == "0xd0000000" and .stall_ns >= (4 | ms)'
	output=$(lab 'cat /run/metrics.prom')
	has_line "$output" '^kvmlens_exits_total.*vm="web".*reason="HVC64"'
	has_no_line "$output" '^kvmlens_.*(thunk|apicv)'
	run -3 lab 'kvmlens dispatch'
	has_line "$output" 'this host is arm64, and dispatch is for x86'
}

on_screen() {
	lab "tmux $(quote "$@")"
}

# bats test_tags=once
@test "top shows reasons and causes" {
	lab 'vm sysreg,hlt --halt 20ms --forever --name web
		tmux -u -f /dev/null new-session -d -x 80 -y 24 "kvmlens -i 0.5"'
	sees '^web (.*\n)+WFx '
	press a
	sees '^sysreg ID_AA64PFR0_EL1 read'
	press d
	sees 'dispatch is for x86'
}
