# shellcheck shell=bash
# The files of one run of bats share a lab, which the first job boots.

setup_suite() { :; }

teardown_suite() {
	# shellcheck source=tests/lab/lab.bash
	. "${BASH_SOURCE[0]%/*}/lab.bash"
	stop_lab
}
