#!/usr/bin/env bats
# A real Linux guest, in a lab of its own.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load ../lab/lab

setup_file() { :; }
teardown_file() { :; }
teardown() { :; }

BOOT='trigger=/sys/kernel/tracing/events/kvm/kvm_exit
	echo hist:keys=exit_reason >$trigger/trigger
	kvmlens stat --format json -- sh -c "tools/guest --once --name real -k $0 >/run/console"
	grep -q "The guest is up" /run/console
	awk "/exit_reason: /{ printf \"{\\\"code\\\":%s,\\\"hits\\\":%s}\\n\", \$3, \$6 }" $trigger/hist'

@test "on a real guest's boot, each reason's count equals ftrace's" {
	# The lab has been seen to hang under a booting guest. Only that is tried again, never a count.
	for _ in 1 2 3; do
		status=0
		"$PROJECT/tools/lab" --kernel "$LAB_KERNEL" --timeout 120 sh -ec "$BOOT" "$LAB_KERNEL" \
			</dev/null >"$BATS_TEST_TMPDIR/seen.json" || status=$?
		((status == 124)) || break
		echo "# the lab timed out" >&3
	done
	((status == 0))
	expect 'report | .lost.total == 0 and .vms[0].vm == "real" and .vms[0].vmm == "qemu"'
	expect '([rows | select(.exits > 0) | [.code, .exits]] | sort) == (map(select(.hits) | [.code, .hits]) | sort)'
	expect '([rows] | length) > 8 and sum(rows.exits) > 10000'
}
