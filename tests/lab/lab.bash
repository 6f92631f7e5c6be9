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
	export LAB_OPTIONS="$*"
	boot_lab
	lab true
}

boot_lab() {
	# shellcheck disable=SC2086 # one word per option
	"$PROJECT/tools/lab" --vendor "$LAB_VENDOR" --kernel "$LAB_KERNEL" --timeout 900 $LAB_OPTIONS \
		sh -c "$(<"$PROJECT/tests/lab/server.sh")" <&7 >&8 2>"$BATS_FILE_TMPDIR/lab.log" 3>&- 4>&- &
	echo $! >"$BATS_FILE_TMPDIR/pid"
}

lab_is_up() {
	[[ -e /proc/$(<"$BATS_FILE_TMPDIR/pid")/exe ]]
}

stop_lab() {
	if lab_is_up; then kill "$(<"$BATS_FILE_TMPDIR/pid")"; fi
	while lab_is_up; do sleep 0.1; done
}

# Succeeds once the answer to the job is waiting.
submit() {
	local give_up=$((SECONDS + 150))
	{ base64 -w0 <<<"$1" && echo; } >&7
	# A read that times out can swallow input, so only look whether there is any.
	until read -r -t 0 -u 8; do
		if ! lab_is_up || ((SECONDS > give_up)); then return 1; fi
		sleep 0.1
	done
}

# Runs a script in the lab, and gives its output and status. Jobs have the functions of server.sh.
# The lab has been seen to hang; a job that gets no answer at all is tried once more in a new one.
lab() {
	local status out err
	if ! submit "$1"; then
		echo "# the lab did not answer, and is started anew" >&3
		stop_lab
		while read -r -t 0.2 -u 7 _; do :; done
		boot_lab
		if ! submit "$1"; then
			echo "the lab does not answer: $(<"$BATS_FILE_TMPDIR/lab.log")" >&2
			stop_lab # or its late answer would go to the next test
			return 125
		fi
	fi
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
