#!/usr/bin/env bats
# Hosts that are broken on purpose.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

bats_require_minimum_version 1.5.0
load lab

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
}

# bats test_tags=on:amd
@test "without fentry it counts, and says why times are unknown" {
	run -0 lab 'trap "echo 1 >/proc/sys/kernel/ftrace_enabled" EXIT
		echo 0 >/proc/sys/kernel/ftrace_enabled
		kvmlens stat -- exitgen -q cpuid -n 77'
	has_line "$output" 'warning: .*times are unknown'
	has_line "$output" 'kernel.ftrace_enabled'
	has_line "$output" "^exitgen +$CPUID +77 "
}

# bats test_tags=on:amd
@test "if fentry stops while we watch, the exits that it would have split count as lost" {
	observe 'trap "echo 1 >/proc/sys/kernel/ftrace_enabled" EXIT
		report -- sh -c "echo 0 >/proc/sys/kernel/ftrace_enabled; exitgen io -n 50"'
	expect 'report.lost.missed_hook == 50 and rows("io").exits == 50'
}

# bats test_tags=once
@test "without the vendor module the status is 3, with the fix" {
	run -3 lab "trap 'reload_module $LAB_MODULE' EXIT; unload_module; kvmlens top"
	has_line "$output" "modprobe kvm_$LAB_VENDOR"
}

# It cannot be undone, so it comes last of all that share this lab.
# bats test_tags=on:amd
@test "under lockdown the status is 3, with the reason" {
	run lab 'echo confidentiality >/sys/kernel/security/lockdown; kvmlens stat -d 1'
	stop_lab
	((status == 3))
	has_line "$output" 'lockdown in confidentiality mode'
	has_no_line "$output" libbpf
}
