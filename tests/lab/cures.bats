#!/usr/bin/env bats
# From a finding to its cure and back.
# bats file_tags=once
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab

LOAD='. "${LAB_JOBS%/*}/tune.sh"
	advise() { kvmlens advise --format json "$@"; }'
# shellcheck disable=SC2034 # for the teardown
UNDO="$LOAD; reset_tuning"

# The ids above info in the nth advice.
ADVISED='def advised($n): map(select(.findings))[$n].findings | map(select(is_staged));'

@test "polling that burns CPU is found, tried, cured and restored" {
	observe "$LOAD"'
		echo 20000000 | tee $KVM/halt_poll_ns >$KVM/halt_poll_ns_grow_start
		vm hlt --halt 4ms --forever --name waker
		advise -d 1
		tune try halt_poll_ns=50us --pairs 8 --round 100ms --settle 50ms --yes --format json
		holds halt_poll_ns=20000000
		tune apply halt-poll-burn -d 1 --yes --format json
		holds halt_poll_ns=50000
		advise -d 1
		report -d 1 --by vm
		tune revert --yes >/dev/null
		holds halt_poll_ns=20000000'
	expect "$ADVISED"'advised(0) | map([.id, .vm, .setting]) ==
		[["halt-poll-burn", "waker", {name: "kvm.halt_poll_ns", value: "50000"}]]'
	expect '.[] | select(.figures).figures[] | select(.figure | test("poll")) | .high < 0 and .new < .old / 10'
	expect "$ADVISED"'advised(1) == []'
	expect 'map(select(.rows))[0] | .rows[0].poll_ns < .duration_ns / 100'
}

# bats test_tags=full
@test "halts that just outlast the polling are found, and cured" {
	observe "$LOAD"'
		echo 3000000 >$KVM/halt_poll_ns_grow_start
		echo 3000000 >$KVM/halt_poll_ns
		vm hlt,work --halt 8ms --work 2400us --forever --name server
		advise -d 1.5 | tee /run/advice
		tune set "halt_poll_ns=$(sed -n "s/.*halt-poll-short.*kvm.halt_poll_ns.,.value.:.\([0-9]*\).*/\1/p" /run/advice)" --yes >&2 || cat /run/advice >&2
		advise -d 1.5'
	expect '.[0].findings | map(select(.id == "halt-poll-short") | .vm) == ["server"]'
	expect '[.[1].findings[] | select(.id | test("halt-poll"))] == []'
}

@test "a guest that dies of one unknown MSR is found, cured and restored" {
	observe "$LOAD"'
		guest="exitgen -q any-msr-read --msr 0x1234abcd -n 1 --name doomed"
		advise -- $guest
		kvmlens tune apply unknown-msr --yes --format json --state-dir $STATE_DIR -- $guest
		holds ignore_msrs=Y
		advise -- $guest
		tune revert --yes >/dev/null
		holds ignore_msrs=N'
	expect "$ADVISED"'advised(0) | map([.id, .severity, .vm, .setting]) ==
		[["unknown-msr", "high", "doomed", {name: "kvm.ignore_msrs", value: "Y"}]]'
	expect '.[0].findings[0].evidence | test("^1 MSR access failed .* read of 0x1234abcd")'
	expect '.[2].findings == []'
}

# bats test_tags=full
@test "ignore_msrs is tried on a guest that keeps faulting; its log flood is the next finding" {
	observe "$LOAD"'
		vm any-msr-read,hlt --halt 10ms --forever --name prober
		tune try ignore_msrs=on --pairs 8 --round 30ms --settle 10ms --keep --yes --format json
		holds ignore_msrs=Y
		tune apply unknown-msr -d 1 --yes --format json
		holds report_ignored_msrs=N
		advise -d 1'
	expect '.[0].figures | map(select(.figure == "exits").old > 0) == [true]'
	expect '[.[2].findings[] | select(.id == "unknown-msr")] == []'
}

@test "nothing changes if the finding does not hold, or it would not reach the VM" {
	lab "$LOAD"'
		tune_says 1 "was not found" apply cpuid-storm -d 0.1 --yes
		echo 20000000 >$KVM/halt_poll_ns_grow_start
		vm hlt --halt 4ms --halt-poll 20ms --forever
		tune_says 1 "a limit of its own" apply HALT_POLL_BURN -d 1 --yes
		tune_says 2 "would not reach" try halt_poll_ns=0 --yes
		holds halt_poll_ns=200000'
}
