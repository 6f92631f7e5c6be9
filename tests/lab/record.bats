#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2016 # the dollars are the lab's

bats_require_minimum_version 1.5.0
load lab

# shellcheck disable=SC2034 # for the teardown
UNDO='rm -f /run/*.kvl'

@test "a recording gives the same bytes as the live stat, advise and dispatch of its run" {
	observe 'cd /run; rows="-i 0.5 --by vm,vcpu,reason,cause,rip --format json"
		kvmlens stat $rows -o stat.live --record stat.kvl -- \
			kvmlens advise --format json -o advise.live --record advise.kvl -- \
			kvmlens dispatch --handlers --format json -o dispatch.live --record dispatch.kvl -- \
			exitgen cpuid,port --port 0x608 -n 3000 --vcpus 2 --name web >&2
		kvmlens report stat.kvl $rows | cmp - stat.live
		kvmlens advise advise.kvl --format json | cmp - advise.live
		kvmlens dispatch dispatch.kvl --format json | cmp - dispatch.live
		cat stat.live advise.live dispatch.live'
	expect 'reports[:-2] | sum(.[].rows[] | select(.cause == "0x608").exits) == 6000'
	expect 'reports[-2].findings | any(.id == "pm-timer-storm")'
	expect 'reports[-1].rows[] | select(.reason == $cpuid)| .exits == 6000 and (.handler_times
		| sum(.histogram[].calls) + .untimed_calls == 6000 and .untimed_calls < 60)' --arg cpuid "$CPUID"
}

# A change of settings ends an episode as a minute's end does, and sooner.
@test "live advice evaluates each episode, as its recording does" {
	observe 'cd /run; poll=/sys/module/kvm/parameters/halt_poll_ns; trap "echo $(cat $poll) >$poll" EXIT
		kvmlens advise --format json -o advise.live --record advise.kvl -- sh -ec "
			exitgen -q port-read --port 0x608 -d 1 --name timer; sleep 1; echo 12345 >$poll; sleep 2"
		kvmlens advise advise.kvl --format json | cmp - advise.live
		cat advise.live'
	expect 'findings("timer") | select(.id == "pm-timer-storm").evidence | startswith("At its worst")'
}

@test "a command that cannot be run costs no old file, and a trace is private" {
	run -0 lab 'cd /run; echo old | tee old.txt >old.kvl; chmod 644 old.txt
		kvmlens export --textfile old.txt -- ./missing || echo "export $?"
		kvmlens stat -o old.txt --record old.kvl --force -- ./missing || echo "status $?" $(cat old.txt old.kvl)
		kvmlens trace -d 0.1 -o old.txt; stat -c "mode %a" old.txt'
	has_line "$output" '^export 127$'
	has_line "$output" '^status 127 old old$'
	has_line "$output" '^mode 600$'
}

# bats test_tags=full
@test "ten seconds of a storm take under 100 KB, and a flight recorder outlives kill -9" {
	observe 'cd /run; echo old >storm.kvl
		vm hlt --halt 200ms --forever --name steady # the storm may end long before the kill
		background kvmlens record -o flight.kvl -i 0.1 --keep 2s; flight=$!
		eventually test -s flight.kvl
		kvmlens record -o storm.kvl --force -- exitgen cpuid,io,msr,mmio -d 10 --vcpus 4
		kill -9 $flight
		[ "$(wc -c <storm.kvl)" -lt 100000 ]
		kvmlens report storm.kvl --by cause --format json
		kvmlens report flight.kvl --format json 2>warning
		grep -q "cut short" warning'
	# Each vCPU is stopped in the middle of a round.
	expect 'sum(report.rows[] | select(.cause_kind == "cpuid").exits) - sum(truths[].rounds) | between(0; 4)'
	expect 'reports[1] | (.duration_ns | between(2000 | ms; 5000 | ms)), sum(.rows[].exits) > 0'
}

@test "a full disk ends the recording with an error, and it opens" {
	run lab 'mkdir -p /run/small; mount -t tmpfs -o size=8k none /run/small
		vm cpuid,io --forever --name web
		kvmlens record -o /run/small/full.kvl -i 0.05 --no-causes || echo "status $?"
		kvmlens report /run/small/full.kvl --by vm,cause
		umount /run/small'
	((status == 0))
	has_line "$output" 'No space left on device'
	has_line "$output" '^status 1'
	has_line "$output" 'cut short.* [0-9]{2} whole intervals'
	has_line "$output" 'has no causes'
	has_line "$output" '^web '
}
