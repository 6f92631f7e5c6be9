# shellcheck shell=bash
# Assertions that show what they saw when they fail.

: "${PROJECT:=${BASH_SOURCE[0]%/*}/..}"
# For a run with the sanitized kvmlens, tests/run names the folder that takes its reports.
: "${KVMLENS_SANITIZED=}"
# shellcheck disable=SC2034 # for the tests
PROGRAMS=$PROJECT/build${KVMLENS_SANITIZED:+/sanitized}

# A jq expression must be true of the JSON last kept; tests/seen.jq has its vocabulary.
expect() {
	local seen=$BATS_TEST_TMPDIR/seen.json
	if ! jq -se -L "$PROJECT/tests" "include \"seen\"; [$1] | length > 0 and all(. == true)" "${@:2}" <"$seen" >/dev/null; then
		echo "not true: $1"
		jq -c 'if .rows then .lost, .vms[], .unfinished, .rows[] elif .findings then .findings[] | [.vm, .id, .severity, .evidence] else . end' "$seen" | head -n 60
		return 1
	fi
}

# The text has a line that matches the extended regular expression.
has_line() {
	grep -qE -- "$2" <<<"$1" || { printf 'no line matches /%s/ in:\n%s\n' "$2" "$1" && return 1; }
}

has_no_line() {
	! grep -qE -- "$2" <<<"$1" || { printf 'a line matches /%s/ in:\n%s\n' "$2" "$1" && return 1; }
}

# Says which assertion of a test is left out, and why.
skip_part() {
	echo "# skipped $1" >&3
}

# An expect() on resident memory.
expect_size() {
	if [[ $KVMLENS_SANITIZED ]]; then skip_part "the size: ASan holds on to what is freed"; else expect "$@"; fi
}
