#!/usr/bin/env bats
# Thunk sites and handler times, on the recordings that diff.bats describes.
# shellcheck disable=SC2016 # the dollars are jq's

setup() {
	PROJECT=$BATS_TEST_DIRNAME/../..
	load ../assert
	PATH=$PROGRAMS:$PATH
	cd "$PROJECT/tests/fixtures/lab" || return
}

observe() {
	kvmlens "$@" --format json >"$BATS_TEST_TMPDIR/seen.json"
}

@test "sites are ranked by their hits, and marked if they have one target" {
	observe dispatch thunks.kvl
	expect 'rows("cr") | .all_thunk_hits == 14 * .exits and .thunk_hits == .exits and .handler_ns == null'
	expect 'report | sum(.thunk_sites[].hits) == sum(.thunk_ranking[].hits), (.thunk_ranking | map(.hits) | . == (sort | reverse))'
	expect '[report.thunk_ranking[] | select(.has_one_target | not) | [.site, .targets]] == [["x86_emulate_insn+0x144", 2]]'
	expect 'report | .what_if.all_thunks_ns == (sum(.thunk_sites[].hits) * .what_if.branch_ps / 1000 | floor)'
	expect 'report.what_if | .one_target_saved_ns / .all_thunks_ns | near(13 / 14; 0.001)'
	observe dispatch thunks.kvl --reason cr
	expect 'report | all(.thunk_sites[]; .reason == "cr0_sel_write")'
	expect '[report.thunk_ranking[] | select(.has_one_target | not).site] == ["x86_emulate_insn+0x144"]'
	output=$(kvmlens dispatch thunks.kvl)
	has_line "$output" '^Any hits at 5 sites are missing.* assign_eip, kvm_mmu_do_page_fault.$'
	has_line "$output" '^Thunks outside KVM.s modules.* not counted'
}

@test "without thunks the count is 0, and without their probes it is unknown" {
	observe dispatch no-thunks.kvl
	expect 'report | .thunk_sites == [] and all(.rows[]; .all_thunk_hits == 0)'
	for file in before.kvl handlers.kvl ../recording-v1.kvl; do
		observe dispatch "$file"
		expect 'report | .thunk_sites == null and .thunks_unknown != null and all(.rows[]; .all_thunk_hits == null)'
	done
}

@test "thunk-heavy rests on the whole count where a recording has it" {
	observe advise thunks.kvl
	expect 'findings("web") | select(.id == "thunk-heavy").evidence | test("modules go through .* 31.7k times")'
	has_line "$(kvmlens report thunks.kvl --format html)" 'modules go through .* 31.7k times'
}

@test "each handler's histogram has all its calls, and states the probes' cost" {
	observe dispatch handlers.kvl
	expect 'rows | sum(.handler_times.histogram[].calls) - .handler_calls | between(-1; 1)'
	expect 'rows("cr").handler_times | .probe_ns == 871 and (.p50_ns | between(40000; 50000))'
}
