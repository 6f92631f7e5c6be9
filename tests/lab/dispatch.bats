#!/usr/bin/env bats
# The way to each exit's handler.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

bats_require_minimum_version 1.5.0
load lab

GUEST='exitgen cr0-wp,msr,cpuid,ipi,mmio -n 1000'
DISPATCH="kvmlens dispatch --no-thunks --format json -o /run/report -- $GUEST && cat /run/report"
if on_intel; then CR_HANDLER=handle_cr; else CR_HANDLER=cr_interception; fi
# A VMM's own accesses come from no exit, so only handlers are fit to compare.
HANDLERS="$CR_HANDLER kvm_emulate_cpuid"

# Takes the number of CR exits, and of those the thunk hits.
has_toggles() {
	expect "[rows(\"cr\")] | sum(.[].exits) == $1 and sum(.[].table) == $1 and
		sum(.[].handler_calls) == $1 and sum(.[].thunk_hits) == $2"
	expect "[rows(\"cr\")] | all(.handler == \"$CR_HANDLER\" and .source.handler_calls == \"counted\" and .handler_ns > 0)"
	expect 'rows | .exits == .fast_path + .direct + .table + .other'
}

@test "CR0.WP toggles take the table and its thunk, unless the guest owns the bit" {
	observe_shared DISPATCH
	expect 'report | .thunks_active and .branch == "retpoline" and (.mitigation | test("Retpolines"))'
	if on_intel && ! shadow_paging; then
		has_toggles 0 0
		expect 'report.vms[0].owns_cr0_wp'
	else
		has_toggles 1000 1000
		expect 'report.vms[0].owns_cr0_wp == false'
	fi
	expect 'rows("cpuid") | .thunk_hits == 1000 and .source.thunk_hits == "counted" and .handler == "kvm_emulate_cpuid"'
}

@test "MSR writes take the fast path or a direct call, and no thunk" {
	local fast=0 # the AMD lab's CPU has no nrips
	! on_intel || fast=1000
	observe_shared DISPATCH
	expect "rows(\"msr\") | [.exits, .fast_path, .direct, .table, .thunk_hits] == [2000, $fast, 2000 - $fast, 0, 0]"
	expect 'rows("msr").source | .fast_path == "counted" and .direct == "decoded"'
	expect 'report.ladder[0] | test("^(msr|MSR_WRITE)$")'
}

@test "walks, the fenced walker, the FB_CLEAR toggle and the what-if" {
	local walks=1000 # without nrips, KVM fetches each instruction to find its length
	! on_intel || walks=0
	observe_shared DISPATCH
	expect "rows(\"cpuid\").walks == $walks and sum(rows(\"$(fault_class)\").walks) >= 1000"
	expect 'report | .walker_fenced and .vms[0].fb_clear_toggle == false and .vms[0].fb_clear_msr_accesses_per_s == 0'
	expect 'sum(rows.table) as $table | report.what_if | .estimate and .branch_ps > 0 and
		(.candidates[] | select(.reason | test("cpuid"; "i")) | .branches_saved == 1000 and .compares_added == $table - 1000)'
}

# bats test_tags=full
@test "without EPT the toggles exit, and ftrace's kprobes count as many calls" {
	on_intel || skip "EPT is Intel's"
	with_module ept=0
	observe "cd /sys/kernel/tracing
		trap 'echo 0 >events/kprobes/enable; echo >kprobe_events' EXIT
		for name in $HANDLERS; do echo \"p:\$name \$name\"; done >kprobe_events
		echo 1 >events/kprobes/enable
		$DISPATCH
		awk '{ printf \"{\\\"function\\\":\\\"%s\\\",\\\"calls\\\":%d}\", \$1, \$2 }' kprobe_profile"
	has_toggles 1000 1000
	expect 'report.vms[0].owns_cr0_wp == false and sum(rows("msr").thunk_hits) == 0'
	expect '. as $seen | map(select(.function)) | length == 2 and
		all(.function as $name | .calls == sum($seen | rows | select(.handler == $name).handler_calls))'
}

# bats test_tags=full
@test "bpftrace on the handlers counts as many calls" {
	! on_intel || skip "Bochs is too slow to run bpftrace"
	observe "echo '$DISPATCH' >/run/job
		bpftrace -f json -c '/bin/sh /run/job' -e 'kprobe:$CR_HANDLER, kprobe:kvm_emulate_cpuid { @[probe] = count(); }'"
	has_toggles 1000 1000
	expect '. as $seen | map(select(.type == "map"))[0].data["@"] | to_entries | length == 2 and
		all(.key as $probe | .value == sum($seen | rows | select("kprobe:\(.handler)" == $probe).handler_calls))'
}

# bats test_tags=once
@test "an exit that is passed to a nested hypervisor reaches no handler" {
	observe 'kvmlens dispatch --no-thunks --format json -- exitgen -q nested-cpuid,cpuid -n 200'
	expect '[rows("cpuid") | [.nested, .table, .other, .thunk_hits]] | sort == [[false, 200, 0, 200], [true, 0, 200, 0]]'
}

# bats test_tags=once
@test "--no-probes gives what the code alone tells, and the rest as unknown" {
	observe "${DISPATCH/dispatch/dispatch --no-probes}"
	expect 'rows("cpuid") | .thunk_hits == 1000 and .source.thunk_hits == "decoded" and .walks == null and .source.walks == null'
	expect 'rows("msr") | .thunk_hits == 0 and (.fast_path | IN(0, null))'
}

# bats test_tags=full
@test "the table labels its figures, also while another dispatch has probes in the code" {
	output=$(lab "kvmlens dispatch --no-thunks -o /dev/null -- kvmlens dispatch --no-thunks -- $GUEST -q")
	has_line "$output" '^Spectre v2: Mitigation: Retpolines$'
	has_line "$output" '^(cpuid|CPUID) +1,000 +[?] +1,000i +0 +0d +1,000 +0i .* kvm_emulate_cpuid$'
	has_line "$output" '^exitgen +[0-9]+ +[0-9.]+k? +(yes|no) +no +0 +off: disabled$'
	has_line "$output" '^Estimate: '
}

# bats test_tags=once
@test "probes that a reload of the module has killed do not make every exit look fast" {
	observe "kvmlens dispatch --no-thunks --format json -- sh -c '. \"\$LAB_JOBS\"; reload_module $LAB_MODULE; $GUEST -q'"
	expect 'report.probe_misses >= 1000'
	expect 'rows("cpuid") | [.exits, .fast_path, .thunk_hits, .source.thunk_hits] == [1000, 0, 1000, "decoded"]'
}

# bats test_tags=once
@test "without kernel addresses the routes are unknown, and the rest is counted" {
	observe "trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
		echo 2 >/proc/sys/kernel/kptr_restrict; ${DISPATCH/--no-thunks/}"
	expect 'report | .thunk_sites == null and (.thunks_unknown | test("kallsyms")) and all(.rows[]; .all_thunk_hits == null)'
	expect 'report | .ladder == null and .what_if == null and (.undecoded | test("kallsyms"))'
	expect 'rows("cpuid") | .exits == 1000 and .fast_path == 0 and .table == null and .thunk_hits == null'
}

# strace refuses each first try, as those kernels do.
# bats test_tags=on:amd
@test "where the kernel finds no module:function, the probes attach by address" {
	# The check for leaks cannot run under strace.
	local refusing='env LSAN_OPTIONS=detect_leaks=0 strace -o /run/calls -v -e trace=perf_event_open -e inject=perf_event_open:error=ENOENT:when=1+2'
	observe "$refusing $DISPATCH"
	has_toggles 1000 1000
	expect 'rows("cpuid") | .walks == 1000 and .source.thunk_hits == "counted"'
	run -0 lab 'grep -v INJECTED /run/calls'
	has_line "$output" 'config2=0xffffffff'
	has_no_line "$output" 'config1=0x'

	run -0 lab "trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
		echo 2 >/proc/sys/kernel/kptr_restrict
		${refusing%:when*} kvmlens doctor || true"
	has_line "$output" 'fast path probe.*hides its address'
	has_no_line "$output" CONFIG_KPROBE
}
