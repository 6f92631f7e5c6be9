# shellcheck shell=bash
# One lab per test file, of the vendor that its folder names.
# The tests run out here, and send it jobs.

PROJECT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
: "${LAB_KERNEL:=6.12}"
LAB_VENDOR=${BATS_TEST_DIRNAME##*/}
# shellcheck source=tests/assert.bash
. "$PROJECT/tests/assert.bash"
# shellcheck source=tools/lib/common.sh
. "$PROJECT/tools/lib/common.sh"

# Takes options of tools/lab.
# shellcheck disable=SC2120
start_lab() {
	mkfifo "$BATS_FILE_TMPDIR"/{jobs,replies}
	# Open both ways, so that neither pipe ends between tests.
	exec 7<>"$BATS_FILE_TMPDIR/jobs" 8<>"$BATS_FILE_TMPDIR/replies"
	"$PROJECT/tools/lab" --vendor "$LAB_VENDOR" --kernel "$LAB_KERNEL" --timeout 900 "$@" \
		sh -c "$(<"$PROJECT/tests/lab/server.sh")" <&7 >&8 2>"$BATS_FILE_TMPDIR/lab.log" 3>&- &
	export LAB_PID=$!
	lab true
}

stop_lab() {
	kill "$LAB_PID"
	wait "$LAB_PID" || true
}

# Runs a script in the lab, and gives its output and status. Jobs have the functions of server.sh.
lab() {
	local status out err give_up=$((SECONDS + 240))
	{ base64 -w0 <<<"$1" && echo; } >&7
	# A read that times out can swallow input, so only look whether there is any.
	until read -r -t 0 -u 8; do
		if ! kill -0 "$LAB_PID" 2>/dev/null || ((SECONDS > give_up)); then
			echo "the lab does not answer: $(<"$BATS_FILE_TMPDIR/lab.log")" >&2
			kill "$LAB_PID" # or its late answer would go to the next test
			return 125
		fi
		sleep 0.1
	done
	IFS=: read -r status out err < <(head -n 1 <&8)
	base64 -d <<<"$out"
	base64 -d <<<"$err" >&2
	return "$status"
}

# Keeps the JSON that the script prints for expect(): reports, and what exitgen says it did.
observe() {
	lab "$1" >"$BATS_TEST_TMPDIR/seen.json"
}

setup_file() {
	start_lab
}

teardown_file() {
	stop_lab
}

teardown() {
	lab stop_background
}
