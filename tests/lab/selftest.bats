#!/usr/bin/env bats
# doctor --self-test. tests/packages runs it from the static file, in each lab.

bats_require_minimum_version 1.5.0
load lab

# bats test_tags=on:amd
@test "the self-test passes beside another VM, names none, and changes no setting" {
	observe 'vm hlt --halt 20ms --forever --name secret; settings >/run/before
		kvmlens doctor --self-test --format json; settings | cmp - /run/before'
	expect '.[0] | self_test_passes'
	expect '.[0] | tostring | test("secret") | not'
}

# bats test_tags=once
@test "the self-test fails if a hook misses some exits or books a halt wrongly" {
	! on_intel || skip "only the AMD lab has the variants"
	run -1 lab "$(quote "$PROJECT/build/variants/miscounting/kvmlens") doctor --self-test"
	has_line "$output" '^self-test causes +fail'
	has_line "$output" '^self-test total by reason +fail'
	has_line "$output" '^self-test time in idle +fail'
	has_line "$output" '^The self-test has failed'
}
