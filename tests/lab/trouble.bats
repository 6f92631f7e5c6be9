#!/usr/bin/env bats
# Hosts that are broken on purpose.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

bats_require_minimum_version 1.5.0
load lab

NO_FENTRY='switch=/proc/sys/kernel/ftrace_enabled; trap "echo 1 >$switch" EXIT'

# bats test_tags=on:amd
@test "a shifted clock is refused" {
	run -3 lab '/usr/bin/unshare --time --monotonic 1000 --fork kvmlens stat -d 1'
	has_line "$output" 'time namespace'
}

# bats test_tags=once
@test "without privileges the status is 3, and an old report is kept" {
	run -3 --separate-stderr lab 'echo old >/run/kept; chmod 666 /run/kept; cp "$(command -v kvmlens)" /run
		echo nobody:x:65534:65534::/:/bin/sh >>/etc/passwd
		busybox su -s /bin/sh nobody -c "/run/kvmlens stat -d 1 -o /run/kept"'
	[[ -z $output && $(lab 'cat /run/kept') == old ]]
	# shellcheck disable=SC2154 # set by run
	has_line "$stderr" 'CAP_SYS_ADMIN is missing'
	observe 'at_rest end'
	expect_detached end
}

# bats test_tags=on:amd
@test "in a pid namespace counts are exact, and an outside VM has its name but no CPU" {
	observe 'mkfifo /run/start /run/done; trap "rm /run/start /run/done" EXIT
		{ cat /run/start; exitgen cpuid,io -n 70 --name outside; : >/run/done; } &
		busybox unshare -pf --mount-proc kvmlens stat -i 0.5 --by vm,vcpu --format json -o /run/report -- \
			sh -ec ". \$LAB_JOBS; : >/run/start; cat /run/done; exitgen cpuid -n 500 --name inside; at_rest stats 1"
		cat /run/report; at_rest end'
	expect_exact
	expect '[reports[].vms[] | [.vm, .vcpu_cpu_ns == null]] | unique == [["inside", false], ["outside", true]]'
	expect_stats_back stats
	expect_detached end
}

# bats test_tags=on:amd
@test "without fentry it counts, also by cause, and says why times are unknown" {
	observe "$NO_FENTRY"'; echo 0 >$switch
		report --by vm,vcpu,cause -- kvmlens stat -o /run/table -- exitgen cpuid,io -n 77 2>/run/warnings
		at_rest end'
	expect_exact
	expect 'report.counts_only and ([rows | select(.cause == "0x10").exits] == [77])'
	expect 'rows | [.timed, .stall_ns, .p99_ns] == [null, null, null]'
	expect_detached end
	output=$(lab 'cat /run/warnings /run/table')
	has_line "$output" 'warning: .*times are unknown'
	has_line "$output" 'kernel.ftrace_enabled'
	has_line "$output" "^exitgen +$CPUID +77 "
}

# The first vCPU of the old VM has lost its thread, so only fentry would see its end.
# bats test_tags=on:amd
@test "if fentry stops while we watch, exits count as lost, and stats come back" {
	observe "$NO_FENTRY"'; vm hlt-vmm --halt 0.1 -n 1 --vcpus 2 --stagger 100000 --name old
		report_on "echo 0 >$switch; kill -9 $!
			exitgen io -n 50 --name io; exitgen hlt --halt 5ms -n 60 --name halts
			at_rest stats \$PPID" -i 0.5'
	expect 'sum(rows("io").exits) == 50 and sum(rows("halt") | select(.vm == "halts").exits) == 60'
	expect 'sum(reports[].lost.missed_hook) >= sum(truths[].exits)'
	expect 'reports[] | .lost.missed_hook <= sum(.rows[].exits) + 2' # and the open ones
	expect_stats_back stats
}

SLOW_CLOCK='clock=/sys/devices/system/clocksource/clocksource0/current_clocksource'

# bats test_tags=once
@test "on a slow clocksource it only counts, and says why, unless a flag insists" {
	observe "$SLOW_CLOCK"'; echo acpi_pm >$clock
		report --by vm,vcpu -- kvmlens stat --force-times --format json -- exitgen cpuid,io -n 50 2>/run/warnings'
	expect 'reports | map([.counts_only, .gaps, sum(.rows[].exits) >= 100]) == [[false, [], true], [true, ["slow_clock"], true]]'
	has_line "$(lab 'cat /run/warnings')" 'warning: the clocksource is acpi_pm.*times are unknown'
	run -3 lab "$SLOW_CLOCK"'; echo acpi_pm >$clock; kvmlens advise -d 1'
	has_line "$output" '[-]-force-times'
}

# bats test_tags=once
@test "when the clocksource turns slow while we watch, the hooks stop reading it" {
	observe "$SLOW_CLOCK"'; . "${LAB_JOBS%/*}/ftrace.sh"; export TRACING
		trap "stop_tracing; echo >$TRACING/kprobe_events" EXIT
		report_on "exitgen cpuid -n 100; sleep 0.5; echo acpi_pm >$clock; sleep 1
			echo p:read bpf_ktime_get_ns >$TRACING/kprobe_events; echo kprobes:read >$TRACING/set_event
			exitgen cpuid,io -n 500
			grep -c read: $TRACING/trace >/run/reads || true" -i 0.3 --by vm,vcpu
		echo "{\"reads\":$(cat /run/reads)}"'
	expect_exact
	expect '[reports[0, -1] | .counts_only, .gaps] == [false, [], true, ["slow_clock"]]'
	expect '.[] | .reads // empty | between(1; 50)'
}

# bats test_tags=once
@test "a hook that is refused after ignore_msrs has changed is told of" {
	needs_qemu
	observe 'ignore=/sys/module/kvm/parameters/ignore_msrs
		report_on "background strace -p \$PPID -e trace=bpf -e inject=bpf:error=EPERM
			eventually grep -q \"TracerPid:.[1-9]\" /proc/\$PPID/status
			echo Y >$ignore; eventually grep -q INJECTED /run/background.log; kill \$!; wait" --by cause'
	expect 'report.gaps == ["msr_results"]'
}

# The second is what a kernel built without them looks like.
# bats test_tags=on:amd
@test "with kprobes off or absent, what only they count is unknown, and the rest is exact" {
	for staging in 'echo 0 >/sys/kernel/debug/kprobes/enabled' \
		'for folder in bus/event_source kernel/debug kernel/tracing; do mount -t tmpfs none /sys/$folder; done'; do
		observe "trap 'echo 1 >/sys/kernel/debug/kprobes/enabled' EXIT
			busybox unshare -m sh -ec '$staging
				kvmlens dispatch --format json -- exitgen -q cpuid -n 300' 2>/run/warnings
			at_rest end"
		expect 'rows("cpuid") | [.exits, .thunk_hits, .source.thunk_hits] == [300, 300, "decoded"] and .walks != null'
		expect 'report | .thunks_unknown != null and all(.rows[]; .all_thunk_hits == null)'
		expect 'report.lost.total == 0 and report.probe_misses == 0'
		expect_detached end
		has_line "$(lab 'cat /run/warnings')" 'warning: .*probe did not attach'
	done
}

# bats test_tags=once
@test "without the vendor module the status is 3, with the fix" {
	run -3 lab "trap 'reload_module $LAB_MODULE' EXIT; unload_module; kvmlens top"
	has_line "$output" "modprobe kvm_$LAB_VENDOR"
}

# It cannot be undone, so it comes last of all that share this lab.
# bats test_tags=on:amd
@test "lockdown: all works in integrity mode; confidentiality refuses a start, and spares one made" {
	lab 'echo integrity >/sys/kernel/security/lockdown'
	observe 'kvmlens dispatch --no-thunks --format json -o /run/dispatch -- sh -ec ". \$LAB_JOBS
			report_on \"exitgen cpuid,io -n 100; echo confidentiality >/sys/kernel/security/lockdown
				exitgen cpuid,io -n 200\" --by vm,vcpu,reason,cause" 2>/run/warnings
		at_rest end' || { stop_lab && false; }
	dispatch=$(lab 'cat /run/warnings /run/dispatch')
	run lab 'kvmlens stat -d 1'
	stop_lab
	expect_exact
	expect 'sum(rows | select(.cause == "0x10").timed) == 300'
	expect '$dispatch | rows("cpuid") | [.thunk_hits, .source.thunk_hits] == [300, "counted"]' --argjson dispatch "[$dispatch]"
	expect_detached end
	((status == 3))
	has_line "$output" 'lockdown in confidentiality mode'
	has_no_line "$output" libbpf
}
