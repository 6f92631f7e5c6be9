#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab

# bats test_tags=once
@test "with spectre_v2=off the table remains, and nothing goes through a thunk" {
	with_lab --append spectre_v2=off
	observe 'kvmlens dispatch --format json -- exitgen -q cr4,msr,cpuid -n 1000'
	expect 'report | .thunks_active == false and .branch == "plain"'
	expect 'rows | .thunk_hits == 0'
	expect 'rows("cr", "cpuid") | .table == 1000 and .source.table == "counted"'
	expect 'rows("msr").direct == 1000'
}
