#!/usr/bin/env bats
# Counts on arm64 are exact.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load ../lab

KINDS=hypercall,smc,sysreg,set-way,ipi,mmio,mmio-read,mmio-kernel-read,gicr,mmio-fast,fault,hlt
# Three programs watch at once: for causes, for times alone, and for counts alone.
count_with() {
	echo "cd /run; by='--format json --by vm,vcpu,reason'
		kvmlens stat \$by,cause,rip -o causes -- kvmlens stat \$by -o times -- kvmlens stat \$by --counts-only -o counts -- \
			sh -ec 'exitgen $KINDS -n $1 --halt 50us --name one
				exitgen $KINDS -n 100 --halt 50us --vcpus 3 --stagger 7 --parked 1 --name three'
		cat causes times counts; exitgen --sites"
}
COUNTED=$(count_with 10000)

# Takes the share of WFIs that may be missing. QEMU skips one that races with an interrupt, unless
# its clock counts instructions. The shorter VM may be gone before its doorbells are read.
has_each_kind() {
	expect '. as $seen | truths[] | . as $truth
		| [$seen | report.rows[] | select(.pid == $truth.pid and .vcpu == $truth.vcpu and .exits >= 50 and .reason != "IRQ")
			| if $truth.rounds < 1000 and .cause == "0xd0001000" then .cause_name //= "doorbell" else . end
			| [.reason, .class, .cause_kind, .cause, .access, .cause_name, .exits <= $truth.rounds
				and .exits >= $truth.rounds * (1 - if .reason == "WFx" then $skipped else 0 end)]] | sort
		| . == [["DABT_LOW", "memory", "mmio", "0xd0000000", "read", null, true],
			["DABT_LOW", "memory", "mmio", "0xd0000000", "write", null, true],
			["DABT_LOW", "memory", "mmio", "0xd0001000", "write", "doorbell", true],
			["DABT_LOW", "memory", "mmio", "0xe0000004", "read", "GICD_TYPER", true],
			["DABT_LOW", "memory", "mmio", "0xe0110100", "read", "GICR_ISENABLER0", true],
			["DABT_LOW", "memory", "ram", "ram", "write", "guest RAM", true],
			["HVC64", "hypercall", "hypercall", "0x80000000", null, "SMCCC_VERSION", true],
			["SMC64", "hypercall", "hypercall", "0x84000000", null, "PSCI_VERSION", true],
			["SYS64", "msr", "sysreg", "S1_0_C7_C14_2", "write", "DC CISW", true],
			["SYS64", "msr", "sysreg", "S3_0_C0_C4_0", "read", "ID_AA64PFR0_EL1", true],
			["SYS64", "msr", "sysreg", "S3_0_C12_C11_5", "write", "ICC_SGI1R_EL1", true],
			["WFx", "halt", "wait", "wfi", null, null, true]] or error("\($truth.rounds) rounds: \(.)")' --argjson skipped "$1"
}

# The parked vCPU has rows, and no line of exitgen's.
totals_are_kvms() {
	expect_exact 'truths as $truths | reports[] | .rows |= map(select(.vcpu < 3)) | [.] + $truths'
}

@test "10,000 exits of each kind count exactly, by vCPU, reason and cause" {
	observe_shared COUNTED
	expect 'truths | map(.rounds) == [10000, 100, 107, 114]'
	has_each_kind 0.1
	expect 'report.host | .vendor == "arm64" and .cpu_model == "Neoverse N1"'
}

@test "with causes, with times and with counts alone, the totals equal KVM's own" {
	observe_shared COUNTED
	expect 'reports | map(.counts_only) == [false, false, true]'
	totals_are_kvms
	expect 'reports[1].rows[] | select(.reason | IN("HVC64", "SYS64", "WFx")) | .timed == .exits'
	expect 'reports[1].rows[] | select(.vcpu == 3) | .reason == "no_exit_yet" and .idle_ns > 0'
}

@test "each exit has the address of its instruction" {
	observe_shared COUNTED
	expect '[.[] | select(.kind | IN($kinds | split(",")[])).rip] - [report.rows[] | select(.exits > 9000).rip] == []' --arg kinds "$KINDS"
}

# bats test_tags=full
@test "the same holds for every WFI too on a clock of instructions, under VHE and nVHE" {
	with_patience 2
	with_lab --icount
	for mode in 'VHE' 'Hyp (nVHE )?'; do
		observe "dmesg | grep -qE ': $mode ?mode initialized'; $COUNTED"
		has_each_kind 0
		totals_are_kvms
		with_lab --append kvm-arm.mode=nvhe
	done
}

# bats test_tags=full
@test "on a real guest's boot, each reason's count equals ftrace's" {
	with_patience 2
	with_lab --with qemu-system-aarch64 --with bash --with cpio --with flock
	observe "kernel=$(quote "$LAB_KERNEL")"'; trigger=/sys/kernel/tracing/events/kvm/kvm_exit
		echo hist:keys=ret,esr_ec >$trigger/trigger
		kvmlens stat --format json --by vm,reason -o /run/report -- kvmlens advise --format json -o /run/advice -- \
			sh -c "tools/guest --once --cpus 2 --name real -k $kernel >/run/console"
		grep -q "The guest is up" /run/console; cat /run/report /run/advice
		awk "/ ret: /{ printf \"{\\\"code\\\":%d,\\\"hits\\\":%s}\\n\", \$3 + 0 == 2 ? \$5 : 64 + \$3, \$8 }" $trigger/hist'
	stop_lab
	expect 'report | .lost.total == 0 and .vms[0].vm == "real" and .vms[0].vmm == "qemu"'
	expect 'def by_code: group_by(.[0]) | map([.[0][0], sum(.[][1])]);
		([report.rows[] | select(.exits > 0) | [.code % 128, .exits]] | by_code) == (map(select(.hits) | [.code, .hits]) | by_code)'
	expect 'sum(report.rows[].exits) > 10000 and (report.rows | length) > 4'
	# The guest has two vCPUs on one CPU, and prints its boot on the serial port.
	expect '[reports[1].findings[] | select(is_staged and (.evidence | test("PL011") | not)).id] - ["cpu-overcommit"] == []'
}
