#!/usr/bin/env bats
# A real Linux guest.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab

BOOT='trigger=/sys/kernel/tracing/events/kvm/kvm_exit
	trap "echo !hist:keys=exit_reason >$trigger/trigger" EXIT
	echo hist:keys=exit_reason >$trigger/trigger
	kvmlens stat --format json -- sh -c "tools/guest --once --name real -k $kernel >/run/console"
	grep -q "The guest is up" /run/console
	awk "/exit_reason: /{ printf \"{\\\"code\\\":%s,\\\"hits\\\":%s}\\n\", \$3, \$6 }" $trigger/hist'

# bats test_tags=once
@test "on a real guest's boot, each reason's count equals ftrace's" {
	needs_qemu
	observe "kernel=$(quote "$LAB_KERNEL"); $BOOT"
	expect 'report | .lost.total == 0 and .vms[0].vm == "real" and .vms[0].vmm == "qemu"'
	expect '([rows | select(.exits > 0) | [.code, .exits]] | sort) == (map(select(.hits) | [.code, .hits]) | sort)'
	expect '([rows] | length) > 8 and sum(rows.exits) > 10000'
}

# The lab runs the guest's kernel too, which KASLR has put elsewhere.
# bats test_tags=once
@test "a real guest's boot is mostly its serial port, from a function that has a name" {
	needs_qemu
	observe "kvmlens stat --format json --by cause,rip --guest-symbols /proc/kallsyms -- \
		sh -c 'tools/guest --once -k $(quote "$LAB_KERNEL") >/run/console'"
	expect 'report.rows[0] | .cause_kind == "port" and (.cause_name | test("^serial COM1"))'
	expect 'report.rows[0].symbol | test("^io_serial_(in|out)\\+0x")'
	expect 'sum(rows | select(.cause == "other").exits) < sum(rows.exits) / 10'
}
