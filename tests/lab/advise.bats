#!/usr/bin/env bats
# Each finding that a lab can stage, beside a quiet VM; then the same with its advice followed.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab

# The VMs run one after the other, and are named after the finding that they should raise.
advise_on() {
	echo "vm hlt-vmm --halt 200ms --forever --name quiet
		kvmlens advise --format json -o /run/report -- sh -ec $(quote ". \"\$LAB_JOBS\"
			run() { exitgen -q -d 1 --name \"\$@\"; }
			$1")
		stop_background; cat /run/report"
}

QEMU='-- -machine q35 -name'
STAGED=$(advise_on '
	run rtc port-read --port 0x71 '"$QEMU"' rtc -cpu host,hv_relaxed
	run rtc-stimer port-read --port 0x71 '"$QEMU"' rtc-stimer -cpu host,hv_time,hv_stimer
	run pm-timer port-read --port 0x608 '"$QEMU"' pm-timer -id 105
	run hpet any-mmio --address 0xfed000f0 '"$QEMU"' guest=hpet -uuid 11111111-2222-3333-4444-555555555555
	run serial port --port 0x3f8
	run mmio mmio
	run vmm hlt-vmm --halt 100ms --burn 0.9 '"$QEMU"' vmm -device usb-tablet
	run debugctl any-msr --msr 0x1d9
	run ipi ipi
	run xapic any-mmio --address 0xfee00380 '"$QEMU"' xapic -cpu host,-x2apic
	run x2apic any-msr --msr 0x838
	run xapic-ipi any-mmio --address 0xfee00310 '"$QEMU"' xapic-ipi -cpu host,-x2apic
	run halts hlt-spin
	run mwait mwait
	run sandbox hlt-vmm --halt 0 --vmm-work 50us
	run wbinvd wbinvd
	run vga vga
	run isr virtio-pci
	run virtio-mmio virtio-mmio
	run computes compute --halt 100ms
	run cpuid cpuid
	run faults fault -r 8000
	run discards fault --ram 4M --discard 50ms '"$QEMU"' discards -device virtio-balloon,free-page-reporting=on
	run copies fault --ram 4M --fork 50ms
	run lazy fault --fault-delay 1ms
	run logged fault --ram 4M --dirty-log 50ms
	run slow-disk kick --halt 50ms
	run fast-disk kick --halt 2ms
	run packets hlt-device --halt 100ms
	run nested nested-cpuid
	run wp cr0-wp
	run hung io --vmm-delay 1.1 -d 1.3
	run hog spin & run victim spin; wait
	run crowd spin --vcpus 4 -d 3 & run hung-in-crowd io --vmm-work 1ms --once 1.5 -d 3; wait
	throttled "10000 1000000" exitgen -q io --vmm-work 30ms -n 2 --name starved
	throttled "20000 100000" exitgen -q -d 1.5 --name throttled spin
	kill -STOP $PPID; throttled 20000 exitgen -q -d 0.7 --name unread spin; kill -CONT $PPID
	run few port-read,work,cpuid,mmio,ipi --port 0x71 --work 20ms
	run rtc-followed hlt --halt 16ms '"$QEMU"' rtc-followed -cpu host,hv_time,hv_stimer
	run vmm-followed hlt-vmm --halt 100ms '"$QEMU"' vmm-followed -machine hpet=off
	run xapic-ipi-followed ipi
	run discards-followed fault --ram 1M
	run faults-followed fault -r 8000 --huge
	throttled max exitgen -q -d 1 --name throttled-followed spin')

# Takes a VM, and the ids above info that it must have; no others may be there.
raises() {
	expect "[findings(\"$1\") | select(is_staged).id] | sort == (\$ARGS.positional | sort)" \
		--args "${@:2}"
}

# Takes a VM, an id, and a jq condition on that finding.
finding_has() {
	expect "findings(\"$1\") | select(.id == \"$2\") | $3"
}

# bats test_tags=once
@test "clock storms get the action of their platform, and none that is set already" {
	observe_shared STAGED
	raises rtc rtc-storm
	finding_has rtc rtc-storm '.where == "vm-config" and .needs_restart and (.action | test("hv-stimer to the last -cpu"))'
	finding_has rtc rtc-storm '(.evidence | test("port 0x71 read RTC data")) and (.gain_ns | between(200 | ms; 1200 | ms))'
	finding_has rtc-stimer rtc-storm '.where == "guest" and (.action | test("offered already"))'
	raises pm-timer pm-timer-storm
	finding_has pm-timer pm-timer-storm '.action | test("In Proxmox: .*OS type")'
	raises hpet hpet-storm
	finding_has hpet hpet-storm '.action | test("<timer name=.hpet. present=.no./>")'
	raises rtc-followed
}

# bats test_tags=once
@test "ports, MMIO, MSRs, IPIs, CPUID and nesting each raise their own finding" {
	observe_shared STAGED
	raises serial legacy-port-storm
	finding_has serial legacy-port-storm '.action | test("console=hvc0")'
	raises mmio trapped-mmio
	raises debugctl msr-storm
	finding_has debugctl msr-storm '.evidence | test("0x1d9 write DEBUGCTL")'
	raises ipi ipi-storm
	raises cpuid cpuid-storm
	finding_has cpuid cpuid-storm '.commands == ["kvmlens stat -d 5 --vm \(.pid) --reason cpuid --by cause,rip"]'
	finding_has nested nested-storm '.severity != "info"'
}

# bats test_tags=once
@test "halts that return at once, MWAIT and timer rearms each raise their own finding" {
	observe_shared STAGED
	raises halts halt-spin
	raises mwait mwait-storm
	finding_has mwait mwait-storm '.action | test("idle with HLT.*let MWAIT through")'
	raises xapic timer-storm
	finding_has xapic timer-storm '.action | test("less often.*TSC-deadline.*x2apic=on")'
	raises x2apic timer-storm
	finding_has x2apic timer-storm '.action | test("less often.*TSC-deadline") and (test("x2APIC") | not)'
}

# bats test_tags=once
@test "an exit without a rule is named, with its meaning" {
	observe_shared STAGED
	raises wbinvd exit-storm
	finding_has wbinvd exit-storm '.evidence | test("wbinvd exits.*emptied the caches"; "i")'
	raises sandbox exit-storm
	finding_has sandbox exit-storm '.action | test("VMM handles each halt")'
}

# bats test_tags=once
@test "virtio's registers get advice on MSI-X, and the VGA window on the display" {
	observe_shared STAGED
	raises isr legacy-port-storm
	raises virtio-mmio trapped-mmio
	expect 'findings("isr", "virtio-mmio") | select(.severity != "info").action | test("virtio already.*MSI-X")'
	raises vga trapped-mmio
	finding_has vga trapped-mmio '.action | test("VGA window") and (test("network|disk") | not)'
}

# The VMs start first, because the faults of a start are signs of life.
# bats test_tags=full
@test "a guest that spins without its timer looks hung, and one that computes does not" {
	observe 'vm spin --forever --name hung; vm compute --halt 10ms --forever --name computes
		kvmlens advise -d 3.5 --format json'
	expect '[report.findings[] | select(.id == "guest-lockup").vm] == ["hung"]'
}

# bats test_tags=once
@test "the same exits at a low rate, and a quiet VM, raise nothing; findings are ranked by time" {
	observe_shared STAGED
	expect '[findings("few", "quiet") | select(.id | IN("cpu-overcommit", "page-fault-storm", "exit-storm", "high-stall") | not)] == []'
	raises few
	raises quiet
	raises computes
	expect 'report | (.checked | length) == 37 and .unchecked == [] and .lost.total == 0'
	expect '[report.findings[].gain_ns | numbers] | . == (sort | reverse)'
	expect 'report.findings[] | [.evidence, .action, .gain, .risk] | all(length > 4)'
}

# bats test_tags=once
@test "a busy VMM, an xAPIC, page faults and a quota are found, and go with their advice" {
	observe_shared STAGED
	raises vmm vmm-busy
	finding_has vmm vmm-busy '.action | test("virtio-tablet.*hpet=off")'
	raises xapic-ipi ipi-storm fast-path-missed
	finding_has xapic-ipi fast-path-missed '.action | test("x2apic=on")'
	raises xapic-ipi-followed ipi-storm
	raises discards page-fault-storm
	finding_has discards page-fault-storm '.action | test("free-page-reporting=off") and (test("huge") | not)'
	raises throttled cpu-throttled
	finding_has throttled cpu-throttled '.evidence | test("The cgroup limited has the limit.*quota of 20.0%")'
	raises unread cpu-throttled # though no reading fell into its life
	for name in vmm discards throttled; do raises $name-followed; done
}

# bats test_tags=once
@test "first touches are info; copies, a lazy restore and dirty logging each get their own action" {
	observe_shared STAGED
	raises faults
	finding_has faults page-fault-storm '(.evidence | test("first touches")) and (.action | test("huge pages"))'
	raises faults-followed
	finding_has copies page-fault-storm '.evidence | test("is .cow.")'
	raises lazy page-fault-storm
	finding_has lazy page-fault-storm '.action | test("prefetch")'
	raises logged dirty-logging
	expect '[findings("logged").action | select(test("huge"))] == []'
}

# bats test_tags=once
@test "a slow device is a finding; a fast one, and packets that nobody asked for, are none" {
	observe_shared STAGED
	raises slow-disk io-wait
	raises fast-disk
	raises packets
	expect '[findings("packets") | select(.id == "io-wait")] == []'
}

# bats test_tags=once
@test "a crowded CPU names the VM that holds it, and a stuck vCPU its VMM" {
	observe_shared STAGED
	raises victim cpu-overcommit
	finding_has victim cpu-overcommit '.evidence | test("is behind VM hog[.]")'
	raises hung stuck-vcpu
	finding_has hung stuck-vcpu '.severity == "high" and (.action | test("VMM does not answer"))'
}

# bats test_tags=once
@test "stuck-vcpu judges the exit's own split: a hang on a crowded CPU is one, a quota's wait is none" {
	observe_shared STAGED
	finding_has hung-in-crowd stuck-vcpu '.evidence | test("stalled for 1\\.[5-9].*mostly in .vmm.")'
	raises starved cpu-throttled
}

# bats test_tags=once
@test "on AMD no setting helps CR0.WP, and thunks and the walker get small estimates" {
	! on_intel || skip "the guest owns CR0.WP"
	observe_shared STAGED
	raises wp cr0-wp-storm
	finding_has wp cr0-wp-storm '.setting == null and (.action | test("^No setting helps")) and (.gain | test("estimated"))'
	finding_has cpuid thunk-heavy '.severity == "info" and .gain_ns < (50 | ms) and (.gain | test("estimated"))'
	finding_has cpuid slow-walker '.severity == "info" and .gain_ns < (50 | ms) and .where == "kernel"'
}

# bats test_tags=full
@test "what is off at module load is found, and goes when it is back on" {
	local script='run faults fault; run wp cr0-wp' tdp=kvm_amd.npt
	! on_intel || script+='; run deadline any-msr --msr 0x6e0' tdp=kvm_intel.ept
	local before=$LAB_MODULE
	if on_intel; then with_module ept=0 preemption_timer=0; else with_module npt=0; fi
	observe "$(advise_on "$script")"
	raises faults tdp-off
	finding_has faults tdp-off ".needs_restart and .setting == {name: \"$tdp\", value: \"Y\"}"
	if on_intel; then
		finding_has wp cr0-wp-storm '.setting.name == "kvm_intel.ept"'
		finding_has deadline timer-storm '.setting == {name: "kvm_intel.preemption_timer", value: "Y"}'
	fi
	[[ -z $before ]] || return 0
	LAB_MODULE=''
	observe "$(advise_on "$script")"
	expect '[report.findings[] | select(.id == "tdp-off" or .setting.name == "kvm_intel.preemption_timer")] == []'
	! on_intel || raises wp
}

# bats test_tags=once
@test "a healthy host has nothing to change, and says what was checked" {
	output=$(lab 'vm hlt --halt 500ms --forever --name calm; kvmlens advise -d 1')
	has_line "$output" '^Watched 1 VM for 1\.'
	has_line "$output" '^There is nothing to change\.$'
	has_line "$output" '^Checked: rtc-storm pm-timer-storm '
}
