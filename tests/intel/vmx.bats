#!/usr/bin/env bats
# The collector on kvm_intel. Starting kvmlens takes Bochs ten seconds, so each run checks much.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load ../lab/lab

# Each kind runs in a VM of that name.
run_kinds() {
	observe "report $1 -- sh -c 'for kind in ${*:3}; do exitgen -q \$kind -n $2 --halt 2ms --name \$kind; done'"
	expect 'report | .lost.total == 0 and .host.vendor == "intel"'
}

counted() {
	expect "sum(rows | select(.vm == \"$1\" and (.reason | test(\"^($2)$\"))).exits) | between($3; ${4-$3})"
}

@test "10,000 exits of each kind" {
	run_kinds '' 10000 cpuid io io-kernel msr mmio cr0-wp cr4 hypercall hlt-vmm
	counted cpuid CPUID 10000
	counted io IO_INSTRUCTION 10000
	counted io-kernel IO_INSTRUCTION 10000
	counted msr MSR_WRITE 10000
	counted mmio 'EPT_MISCONFIG|EPT_VIOLATION' 10000 10010
	counted cr0-wp CR_ACCESS 0 # with EPT the guest owns CR0.WP
	counted cr4 CR_ACCESS 10000
	counted hypercall VMCALL 10000
	counted hlt-vmm HLT 10000
	expect 'rows | select(.reason != "TRIPLE_FAULT") | .timed == .exits'
}

@test "staged delays land in the right part, and a stuck VMM is dated" {
	observe 'vm io --hang --forever --name hung
		report -- sh -c "exitgen io --vmm-delay 20ms -n 100 --name slow; exitgen -q hlt --halt 100ms -n 20 --name halted"'
	expect 'truth.slept_ns as $slept | rows("io") | select(.vm == "slow") | .vmm_ns | near($slept; 0.1)'
	expect 'rows("halt") | .exits == 20 and (.idle_ns | near(2000 | ms; 0.1))'
	expect 'report.unfinished | map([.vm, .reason, .part]) == [["hung", "IO_INSTRUCTION", "vmm"]]'
	expect 'report | .duration_ns as $span | .unfinished[0].age_ns - $span | between(500 | ms; 30000 | ms)'
}

@test "--counts-only counts the same, also without EPT" {
	lab 'eventually rmmod kvm_intel; insmod /modules/*-kvm-intel.ko ept=0'
	run_kinds --counts-only 1000 cpuid io-read msr-read cr0-wp mmio
	counted cpuid CPUID 1000
	counted io-read IO_INSTRUCTION 1000
	counted msr-read MSR_READ 1000
	counted cr0-wp CR_ACCESS 1000
	counted mmio EXCEPTION_NMI 1000 1010
}
