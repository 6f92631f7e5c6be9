#!/usr/bin/env bats
# Causes and RIPs are exact. Reading RIPs on Intel hides stale fields, so causes run without.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab

N=10000
KINDS='cpuid io io-kernel msr mmio cr0-wp cr4 hypercall'
# Neighbours differ in their operands, so that one taken from the exit before would show.
# No MMIO right after an exception: QEMU leaves its type in the VMCB, which misleads newer KVMs.
MIXED='io,io-kernel-read,io-read,io-kernel,any-msr,msr-read,mmio-read,io-string,mmio-kernel-read,cr4'
MIXED+=',mmio-fast,ud,fault,cr0-wp,port-read,cpuid,hypercall,any-msr-read,msr,mmio'
CAUSES="report_on 'for kind in $KINDS; do exitgen \$kind -n $N --name \$kind; done
	exitgen $MIXED --port 0x71 -n 300 --vcpus 2 --name mixed
	exitgen port,io-kernel --port 0x3f8 --vmm-delay 20ms -n 50 --name slow
	exitgen nested-cpuid,cpuid -n 100 --name nested
	exitgen fault --fault-delay 20ms -n 50 --name paged
	echo Y >/sys/module/kvm/parameters/ignore_msrs
	echo N >/sys/module/kvm/parameters/report_ignored_msrs
	sleep 2
	exitgen any-msr,any-msr-read,msr -n 300 --name ignored
	echo N >/sys/module/kvm/parameters/ignore_msrs' --by vm,reason,cause"

# Takes the kind, cause, access and detail, as JSON, and the count.
has_cause() {
	expect "sum(rows | select([.cause_kind, .cause, .access, .detail] == [$1]).exits) == $2"
}

owns_cr0_wp() { on_intel && ! shadow_paging; }

has_the_mix() {
	local n=$1 wp=$1
	! owns_cr0_wp || wp=0
	expect 'lost == 0 and sum(rows | select(.cause == "other").exits) == 0'
	has_cause '"port", "0x10", "write", null' $((2 * n))
	has_cause '"port", "0x10", "read", null' "$n"
	has_cause '"port", "0x21", "write", null' "$n"
	has_cause '"port", "0x21", "read", null' "$n"
	has_cause '"port", "0x71", "read", null' "$n"
	has_cause '"msr", "0x4b564d05", "read", null' "$n"
	has_cause '"msr", "0x4b564d05", "write", null' "$n"
	has_cause '"msr", "0x1234abcd", "read", "failed"' "$n"
	has_cause '"msr", "0x1234abcd", "write", "failed"' "$n"
	has_cause '"mmio", "0xd0000000", "read", null' "$n"
	has_cause '"mmio", "0xd0000000", "write", null' "$n"
	has_cause '"mmio", "0xd0001000", "write", null' "$n"
	has_cause '"mmio", "0xfec00000", "read", null' "$n"
	has_cause '"cr", "cr0", "write", "WP"' "$wp"
	has_cause '"cr", "cr4", "write", "OSXSAVE"' "$n"
	has_cause '"cpuid", "0x0", null, null' "$n"
	has_cause '"hypercall", "0x1", null, null' "$n"
	has_cause '"exception", "0x6", null, null' "$n"
	if shadow_paging; then
		expect "sum(rows | select(.cause == \"0xe\").exits) >= $n"
	else
		expect "sum(rows | select(.cause == \"ram\").exits) | between($n; $n + 30)"
	fi
}

@test "10,000 exits of each kind have their cause" {
	local kind wp=$N
	! owns_cr0_wp || wp=0
	local -A wanted=(
		[cpuid]='"cpuid", "0x0", null, null' [hypercall]='"hypercall", "0x1", null, null'
		[io]='"port", "0x10", "write", null' [io-kernel]='"port", "0x21", "write", null'
		[msr]='"msr", "0x4b564d05", "write", null' [mmio]='"mmio", "0xd0000000", "write", null'
		[cr4]='"cr", "cr4", "write", "OSXSAVE"'
	)
	for kind in "${!wanted[@]}"; do
		observe_shared CAUSES "$kind"
		has_cause "${wanted[$kind]}" $N
		expect 'rows | select(.cause) | .timed == .exits and .p50_ns <= .max_ns'
	done
	observe_shared CAUSES cr0-wp
	has_cause '"cr", "cr0", "write", "WP"' "$wp"
}

@test "reads and writes, served by the kernel or the VMM, keep their causes in a mix" {
	observe_shared CAUSES mixed
	has_the_mix 600
	expect 'rows | select(.cause == "0x71").cause_name == "RTC data"'
	expect 'report.vms[0].apicv_inhibits == ["disabled"]'
}

@test "a nested guest's exits are apart from its hypervisor's" {
	observe_shared CAUSES nested
	expect '[rows("cpuid") | select(.nested | not) | [.cause, .exits]] == [["0x0", 100]]'
	expect 'sum(rows("cpuid") | select(.nested).exits) == 100 and any(rows; .nested and .cause_kind == "cpuid")'
}

@test "an MSR that ignore_msrs swallows is not taken for one that works" {
	observe_shared CAUSES ignored
	has_cause '"msr", "0x1234abcd", "read", "ignored"' 300
	has_cause '"msr", "0x1234abcd", "write", "ignored"' 300
	has_cause '"msr", "0x4b564d05", "write", null' 300
}

@test "each cause has its own part of the time, and the parts add up" {
	observe_shared CAUSES slow
	expect 'rows | select(.cause == "0x21") | .vmm_ns == 0 and .kernel_ns > 0'
	expect 'truth.slept_ns as $slept | rows | select(.cause == "0x3f8") | .vmm_ns | near($slept; 0.1)'
	expect 'truth.wall_ns as $wall | report.vms[0].guest_ns + sum(rows | parts) | near($wall; 0.05)'
	observe_shared CAUSES paged
	expect 'sum(rows | select(.cause == "ram" or .cause == "0xe").blocked_ns) | between(900 | ms; 2500 | ms)'
}

@test "the same without EPT or NPT" {
	if on_intel; then with_module ept=0; else with_module npt=0; fi
	observe "report --by cause -- exitgen $MIXED --port 0x71 -n 1000"
	has_the_mix 1000
}

@test "each exit has the RIP of its instruction, and the function's name" {
	observe "exitgen --map >/run/guest.map; exitgen --sites
		report --by cause,rip --guest-symbols /run/guest.map -- exitgen $MIXED,hlt --port 0x71 -n 300 --halt 3ms"
	local kinds="$MIXED,hlt"
	! owns_cr0_wp || kinds=${kinds/,cr0-wp/}
	# An instruction can also exit for an interrupt, or a first touch of RAM.
	expect '. as $seen | ($kinds | split(",")[]) as $kind | map(select(.kind == $kind))[0] as $site
		| [$seen | rows | select(.rip == $site.rip and .exits >= 300) | .symbol] == [$site.symbol]' \
		--arg kinds "$kinds"
	expect 'sum(rows | select(.rip == null or .rip == "other").exits) <= 1'
}

# bats test_tags=once
@test "a guest that sprays 60,000 ports changes no total, hides nothing and costs no memory" {
	observe "report_on 'size() { awk \"/VmRSS/ { print \\\$2 }\" /proc/\$PPID/status; }
		exitgen spray -n 2000 -q --name warm-up
		before=\$(size)
		exitgen port,port-read --port 0x80 -n 5000 --name neighbour &
		exitgen spray -n 60000 --then port --port 0x70 --then-count 10000 --name sprayer
		wait
		echo \"{\\\"grew_kb\\\": \$((\$(size) - before))}\"' --by vm,reason,cause"
	expect 'lost == 0'
	expect_size '.[] | select(.grew_kb).grew_kb < 2500'
	expect '[rows("io") | select(.vm == "sprayer")] | length <= 512 and sum(.[].exits) == 70000 and sum(.[].timed) == 70000'
	expect 'rows | select(.vm == "sprayer" and .cause == "0x70") | .exits | between(5000; 10000)'
	expect '[rows("io") | select(.vm == "neighbour") | [.cause, .exits]] == [["0x80", 5000], ["0x80", 5000]]'
}

# bats test_tags=once
@test "intervals by cause add up, and an open exit shows under its cause" {
	observe "report_on 'exitgen cpuid,io,msr -n 3000 --vcpus 2; exitgen -q port --port 0x70 --hang -d 1.5' -i 0.1 --by cause"
	has_cause '"cpuid", "0x0", null, null' 6000
	has_cause '"port", "0x10", "write", null' 6000
	has_cause '"msr", "0x4b564d05", "write", null' 6000
	has_cause '"port", "0x70", "write", null' 1
	expect '[rows | select(.cause == "0x70" and .vmm_ns > 0)] | length > 5 and (sum(.[].vmm_ns) | near(1500 | ms; 0.2))'
	expect '[rows | select(.cause == "other")] == [] and (rows | has("reason") | not)'
}

# bats test_tags=once
@test "--counts-only counts causes too" {
	observe "report --counts-only --by cause -- exitgen $MIXED --port 0x71 -n 200"
	has_the_mix 200
	expect 'rows | .stall_ns == null'
}

# bats test_tags=once
@test "the table names causes and RIPs, and CSV has their fields" {
	output=$(lab 'exitgen --map >/run/guest.map
		kvmlens stat --by cause,rip --guest-symbols /run/guest.map -- exitgen -q port --port 0x70 -n 1234')
	has_line "$output" '^KIND +CAUSE +ACCESS +NAME +RIP +SYMBOL +EXITS'
	has_line "$output" '^port +0x70 +write +RTC index +0x1[0-9a-f]{4} +port\+0x6 +1,234 '
	has_no_line "$output" 'APICV|AVIC'
	output=$(lab 'kvmlens stat --by cause --format csv -- exitgen -q port --port 0x70 -n 1234')
	has_line "$output" '^nested,cause_kind,cause,cause_name,access,detail,exits,'
	has_line "$output" '^false,port,0x70,RTC index,write,,1234,'
}
