#!/usr/bin/env bats
# `diff` on real recordings. Those of tests/fixtures/lab were made in `tools/lab -s DIR` with:
#
#   run() {
#     out=$1 delay=$2 other=$3; shift 3
#     exitgen -q io,cpuid --rate 200 --vmm-delay $delay --forever --name web & w=$!
#     exitgen -q hlt --halt 5ms --forever --name db & d=$!
#     exitgen -q msr,hlt --halt 10ms --forever --name $other & o=$!
#     sleep 1; kvmlens record -o $out "$@"; kill $w $d $o; wait
#   }
#   run before.kvl 200us old -i 0.25 -d 6
#   run after.kvl 2ms new -i 0.25 -d 6
#   run again.kvl 200us old -i 0.25 -d 6
#   run counts.kvl 200us old -i 0.25 -d 3 --counts-only
#   kvmlens record -o empty.kvl -i 0.25 -d 1
#
# thunks.kvl and handlers.kvl are of `exitgen cr0-wp,mmio --rate 500 --forever --name web`, with
# `record -i 0.25 -d 5` and --probes or --handlers. no-thunks.kvl is the first under spectre_v2=off.
#
# intel.kvl is of `web` alone at 200us, in `tools/lab -v intel`, with `record -i 0.1 -d 1.2`.

# shellcheck disable=SC2016,SC2154 # jq has variables of its own, and run sets stderr
bats_require_minimum_version 1.5.0

setup() {
	PROJECT=$BATS_TEST_DIRNAME/../..
	load ../assert
	PATH=$PROGRAMS:$PATH
	cd "$PROJECT/tests/fixtures/lab" || return
}

compare() {
	kvmlens diff --format json "$@" >"$BATS_TEST_TMPDIR/seen.json"
}

fails() {
	local status=$1 message=$2
	shift 2
	run "-$status" --separate-stderr kvmlens diff "$@"
	[[ -z $output ]]
	has_line "$stderr" "$message"
}

@test "diff finds the slower VMM, by reason and by cause" {
	compare before.kvl after.kvl
	expect 'report | .schema == 1 and .verdict == "worse"'
	expect '[rows | select(.by == "reason")][0] | .reason == "io"
		and .cost_ns.verdict == "higher" and .p50_ns.verdict == "higher"
		and .exits_per_s.verdict == "within_noise"
		and (.cost_ns.b - .cost_ns.a | near(1.8 | ms; 0.25))'
	expect '[rows | select(.by == "reason,cause" and .changed).cause] == ["0x10"]'
	compare after.kvl before.kvl
	expect 'report.verdict == "better"'
	run -0 kvmlens diff before.kvl after.kvl
	has_line "${lines[0]}" '^B is worse\. The largest rise is in io'
	has_line "$output" '^Only in B, and not compared: new$'
	has_line "$output" 'mitigation work'
}

@test "diff finds nothing between two runs of one workload" {
	compare before.kvl again.kvl
	expect 'report | .verdict == "no_difference" and .tested > 50 and .differences == []'
}

@test "diff has the figures of report, without the VMs of one side" {
	compare before.kvl after.kvl --by vm,reason
	kvmlens report after.kvl --format json >>"$BATS_TEST_TMPDIR/seen.json"
	expect '[report.vms[] | [.vm, .match]] | sort ==
		[["db", "name"], ["new", "only_b"], ["old", "only_a"], ["web", "name"]]'
	expect '[report.rows[] | select(.exits_b > 0)
			| [.vm, .reason, .exits_b, .p50_ns.b, .p99_ns.b]] as $ours
		| [reports[1].rows[] | select(.vm != "new" and .exits > 0)
			| [.vm, .reason, .exits, .p50_ns, .p99_ns]] | sort == ($ours | sort)'
	expect 'report.rows[] | select(.reason == "io").exits_per_s.b | near(200; 0.02)'
}

@test "diff takes filters, --top and a range for each side" {
	compare before.kvl after.kvl --vm db
	expect 'report | .verdict == "no_difference" and [.vms[].vm] == ["db"]'
	compare before.kvl after.kvl --reason cpuid,io --by vm,vcpu,reason --top 1
	expect '[rows | [.vm, .vcpu, .reason]] == [["web", 0, "io"]]'
	compare before.kvl --split +2
	expect 'report | [.a.intervals, .b.intervals] == [8, 16] and all(.caveats[]; .id != "overlap")'
	compare before.kvl before.kvl --from +1 --to +5 --b-from +2
	expect 'report | [.a.intervals, .b.intervals] == [16, 12] and any(.caveats[]; .id == "overlap")'
}

@test "diff says what it cannot know" {
	compare before.kvl after.kvl --to +1
	expect 'report | .verdict == null and (.summary | test("noise is unknown"))'
	expect 'rows("io") | .changed == null and .cost_ns.noise_high == null'
	compare before.kvl counts.kvl
	expect 'report.total | .stall_ns_per_s.a == null and .exits_per_s.b > 1000'
	expect '["counts_only", "no_causes", "different_hooks"] - [report.caveats[].id] == []'
	compare before.kvl empty.kvl
	expect 'report | .verdict == null and .total == null and .rows == []'
}

@test "diff compares vendors by class, and lists how the hosts differ" {
	compare before.kvl intel.kvl --reason io
	expect '[rows | [.reason, .class]] | unique == [[null, "io"]]'
	expect 'rows | select(.cause == "0x10") | .exits_a > 0 and .exits_b > 0'
	expect 'report.differences | any(. == {name: "vendor", a: "amd", b: "intel"})
		and any(.name == "kvm_intel.ept" and .a == null) and any(.name | test("^mitigation"))'
	fails 2 'the vendors differ, so name a class' before.kvl intel.kvl --reason hlt
}

@test "diff as CSV has one shape, and its words go to stderr" {
	run -0 --separate-stderr kvmlens diff before.kvl after.kvl --by reason --format csv
	has_line "${lines[0]}" '^by,vm,.*,cost_ns_a,cost_ns_b,cost_ns_change,'
	has_line "${lines[2]}" '^reason,,,,io,io,false,.*,higher,'
	[[ $(awk -F, '{ print NF }' <<<"$output" | sort -u | wc -l) == 1 ]]
	has_line "$stderr" 'B is worse'
}

@test "diff refuses wrong usage and bad input, and then keeps old files" {
	local old=$BATS_TEST_TMPDIR/old copy=$BATS_TEST_TMPDIR/copy.kvl
	echo precious >"$old"
	cp after.kvl "$copy"
	fails 2 'name two recordings' before.kvl
	fails 2 'diff compares two' before.kvl after.kvl again.kvl
	fails 2 'rip cannot be compared' before.kvl after.kvl --by rip
	fails 2 "--b-from 'soon'" before.kvl --b-from soon
	fails 2 'cannot be given with either' before.kvl --split +1 --a-to +2
	fails 2 'stdin can be only one side' - -
	fails 2 "other vendor's name" before.kvl after.kvl --reason EPT_VIOLATION -o "$old"
	fails 1 'cannot read missing.kvl' before.kvl missing.kvl -o "$old"
	fails 1 'diff.bats' "$BATS_TEST_FILENAME" after.kvl -o "$old"
	fails 1 'nothing is in that range' before.kvl --split +1h -o "$old"
	fails 1 'it is a recording' before.kvl "$copy" -o "$copy"
	fails 1 'cannot write' before.kvl after.kvl -o /dev/full
	[[ $(<"$old") == precious ]]
	cmp after.kvl "$copy"
}

@test "the two parts of a split do not overlap, and a file does with itself" {
	local file=$PROJECT/tests/fixtures/lab/before.kvl second
	for second in 1 2 3 4 5; do
		has_no_line "$(kvmlens diff "$file" --split "+$second")" 'overlap in time'
	done
	has_line "$(kvmlens diff "$file" "$file")" 'overlap in time'
}

@test "thunks are compared for each exit, and their probes decide no verdict" {
	compare thunks.kvl no-thunks.kvl
	expect 'report | .verdict == "changed" and (.summary | test("B takes no thunk in KVM.s modules, and A takes 13.2"))'
	expect 'rows("cr") | select(.by == "reason") | (.thunks_per_exit | (.a | near(14; 0.001)) and [.b, .verdict] == [0, "lower"] and .noise_low > 13.5),
		.walks_per_exit.verdict == "within_noise", .handler_ns.a == null'
	has_line "$(kvmlens diff no-thunks.kvl thunks.kvl)" '^REASON +THUNKS/EXIT +WALKS/EXIT'
	compare thunks.kvl --split +2.5s
	expect 'rows("cr") | select(.by == "reason").thunks_per_exit.verdict == "within_noise"'
}

@test "a figure of the probes is compared only if both sides have it" {
	compare thunks.kvl handlers.kvl
	expect 'rows | [.thunks_per_exit, .walks_per_exit, .handler_ns] | all(.a == null and .b == null)'
	compare handlers.kvl --split +2.5s
	expect 'rows("cr") | select(.by == "reason").handler_ns | .a, .b | between(45000; 60000)'
	has_no_line "$(kvmlens diff before.kvl again.kvl)" 'THUNKS|HANDLER'
}
