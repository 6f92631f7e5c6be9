#!/usr/bin/env bats
# Counts are exact.
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load ../lab/lab

# A guest takes a few second-level faults as it first touches its RAM.
counts_exactly() {
	local kind=$1 class=$2 extra=${3-0}
	observe "report ${4-} -- exitgen $kind -n 10000"
	expect "sum(rows(\"$class\").exits) | between(10000; 10000 + $extra)"
	expect 'report.lost.total == 0 and (report.vms | length) == 1 and report.vms[0].pid == truth.pid'
	[[ ${4-} ]] || expect "rows(\"$class\") | .timed == .exits"
}

@test "10,000 CPUID exits" { counts_exactly cpuid cpuid; }
@test "10,000 port writes served by the VMM" { counts_exactly io io; }
@test "10,000 port writes served by the kernel" { counts_exactly io-kernel io; }
@test "10,000 MSR writes" { counts_exactly msr msr; }
@test "10,000 MMIO writes" { counts_exactly mmio memory 10; }
@test "10,000 CR0.WP toggles" { counts_exactly cr0-wp cr; }
@test "10,000 CR4 writes" { counts_exactly cr4 cr; }
@test "10,000 hypercalls" { counts_exactly hypercall hypercall; }
@test "10,000 halts" { counts_exactly 'hlt --halt 1500us' halt; }

@test "reads count like writes" {
	observe 'report -- exitgen io-read,io-kernel-read,msr-read,mmio-read -n 1000'
	expect 'sum(rows("io").exits) == 2000 and sum(rows("msr").exits) == 1000'
	expect 'sum(rows("memory").exits) | between(1000; 1010)'
}

@test "--counts-only counts the same, and gives times as null" {
	counts_exactly cpuid cpuid 0 --counts-only
	expect 'rows | [.timed, .stall_ns, .kernel_ns, .idle_ns, .p50_ns, .max_ns] | all(. == null)'
	expect 'report | .unfinished == null and .vms[0].guest_ns == null and .vms[0].vcpu_cpu_ns > 0'
}

@test "intervals add up to the whole" {
	observe 'report -i 0.1 -- exitgen cpuid,io -n 5000'
	expect '(reports | length) > 5'
	expect 'sum(rows("cpuid").exits) == 5000 and sum(rows("io").timed) == 5000'
	expect 'rows | .stall_ns == .kernel_ns + .vmm_ns + .blocked_ns + .runqueue_ns'
	expect 'rows | select(.timed > 0) | .p50_ns <= .p99_ns and .p99_ns <= .max_ns'
	expect 'rows | select(.timed == 0) | .max_ns == null'
}

@test "VMs in one process stay apart" {
	observe 'report -- exitgen cpuid -n 100 --stagger 1 --vms 3 --one-process'
	expect '[rows("cpuid").exits] | sort == [100, 101, 102]'
	expect 'report.vms | (map(.vm_id) | unique | length) == 3 and (map(.pid) | unique | length) == 1'
	expect 'report.vms | map(select(.other_cpu_ns)) | length == 1'
}

@test "VMs that follow each other stay apart, though their memory is reused" {
	for mode in '' --counts-only; do
		observe "report $mode -- sh -c 'for n in 1 2 3 4 5 6; do exitgen -q cpuid -n \$n --name vm\$n; done'"
		expect '[rows("cpuid") | [.vm, .exits]] | sort == [range(1; 7) | ["vm\(.)", .]]'
	done
}

@test "exits past --max-vcpus are counted as lost" {
	observe 'report --max-vcpus 2 -- exitgen hlt-vmm -n 100 --halt 10ms --vcpus 3 --linger 0.1'
	expect 'report.lost | .vcpu_limit > 0 and .total == .vcpu_limit'
	# The third vCPU can get a slot that the others leave. It also makes a few other exits.
	expect 'sum(rows("halt").exits) | between(200; 299)'
	expect 'sum(rows("halt").exits) + report.lost.total | between(300; 400)'
}

@test "exits past --max-vms are counted as lost" {
	lab 'vm hlt-vmm --halt 100 --forever --name first'
	observe 'report --max-vms 1 -- exitgen cpuid -n 500'
	expect 'report | .vms | map(.vm) == ["first"]'
	expect 'report.lost.vm_limit | between(500; 700)'
}

@test "quiet vCPUs past the limit do not go unmentioned" {
	observe 'vm io --hang --forever --vcpus 3; report --max-vcpus 1 -d 0.1'
	expect 'report | .vms[0].vcpus == 1 and .lost.vcpu_limit == 2'
}

@test "the slots of dead VMs are used again" {
	observe 'report --max-vcpus 4 --max-vms 3 -- sh -c "for n in 1 2 3 4 5 6 7 8; do exitgen -q cpuid -n 10 --vcpus 2; done"'
	expect 'sum(rows("cpuid").exits) == 160 and report.lost.total == 0 and (report.vms | length) == 8'
}

@test "the pool grows for more vCPUs than it starts with" {
	observe 'report --by vm,reason -- sh -c "for n in 1 2 3 4 5; do exitgen -q hlt-vmm -n 2 --halt 3 --vcpus 50 & sleep 1; done; wait"'
	expect 'sum(rows("halt").exits) == 500 and report.lost.total == 0'
}

@test "a VM stays the same VM between one vCPU's end and the next one's start" {
	observe 'report -i 10ms -- sh -c "for n in 1 2 3 4 5 6; do exitgen -q cpuid -n 1 --vcpus 8; done"'
	expect 'sum(rows("cpuid").exits) == 48 and ([reports[].vms[].vm_id] | unique | length) == 6'
}
