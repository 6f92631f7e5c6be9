# shellcheck shell=bash disable=SC2016 # the dollars are jq's
# The tests run out here, and send jobs to the lab that the environment describes.

: "${LAB_VENDOR:=amd}" "${LAB_KERNEL:=6.12}" "${LAB_MODULE=}" "${LAB_OPTIONS=}"
# shellcheck source=tools/lib/common.sh
. "${BASH_SOURCE[0]%/*}/../../tools/lib/common.sh"
# shellcheck source=tests/assert.bash
. "$PROJECT/tests/assert.bash"

STATE=$BATS_SUITE_TMPDIR
# By how much to stretch a wait on this machine's clock.
if [[ $LAB_VENDOR == intel ]]; then SLOWNESS=4; else SLOWNESS=1; fi
[[ ! $KVMLENS_SANITIZED ]] || SLOWNESS=$((2 * SLOWNESS))

# These two hold for the rest of a test, or at the top of a file for all of its tests. The next job
# gets a lab booted with these options of tools/lab, or the vendor module loaded with these.
with_lab() { LAB_OPTIONS+=" $*"; }
with_module() { LAB_MODULE+=" $*"; }

# Multiplies the time that this test's jobs may take.
with_patience() { SLOWNESS=$(($1 * SLOWNESS)); }

on_intel() { [[ $LAB_VENDOR == intel ]]; }
shadow_paging() { [[ $LAB_MODULE =~ (ept|npt)=0 ]]; }

# The vendor's names for two reasons.
# shellcheck disable=SC2034 # for the tests
if on_intel; then IO=IO_INSTRUCTION CPUID=CPUID; else IO=io CPUID=cpuid; fi

# The class of an exit on memory that is not mapped, or not yet.
fault_class() {
	if shadow_paging; then echo exception; else echo memory; fi
}

needs_qemu() {
	! on_intel || skip "Bochs is too slow to run QEMU"
}

boot_lab() {
	local files=("$PROJECT/tests/lab" census tmux chrt unshare /usr/lib/locale/C.utf8)
	[[ $LAB_VENDOR != arm64 ]] || files=(tmux /usr/lib/locale/C.utf8)
	[[ ! $KVMLENS_SANITIZED ]] || files+=("$PROGRAMS/kvmlens")
	# New pipes, in which no earlier lab has left anything.
	rm -f "$STATE"/{jobs,replies,silence}
	mkfifo "$STATE"/{jobs,replies,silence}
	# They are open both ways, so that neither ends between jobs.
	# shellcheck disable=SC2086 # one word per option
	"$PROJECT/tools/lab" --vendor "$LAB_VENDOR" --kernel "$LAB_KERNEL" --module "$LAB_MODULE" \
		--timeout $((1800 * SLOWNESS)) "${files[@]/#/--with=}" $LAB_OPTIONS \
		sh "$PROJECT/tests/lab/server.sh" "$LAB_VENDOR" "${KVMLENS_SANITIZED:+$PROGRAMS}" \
		<>"$STATE/jobs" 1<>"$STATE/replies" 2>"$STATE/lab.log" 3>&- 4>&- &
	echo $! >"$STATE/pid"
	echo "$LAB_OPTIONS" >"$STATE/options"
	echo "$LAB_MODULE" >"$STATE/module"
}

lab_is_up() {
	[[ -e $STATE/pid && -e /proc/$(<"$STATE/pid")/exe ]]
}

# A test that leaves the lab unfit for others ends it; the next job boots another.
stop_lab() {
	if lab_is_up; then kill "$(<"$STATE/pid")"; fi
	while lab_is_up; do sleep 0.1; done
	rm -f "$STATE/pid"
}

# Prints the line that answers a job, or fails if none comes.
exchange() (
	trap - DEBUG # or the tracing of bats makes this wait take a tenth of a CPU
	local job pause=0.01 looks=0 give_up=$((SECONDS + 150 * SLOWNESS))
	job=$(quote "$1")
	printf '%s\n' "${job//$'\n'/\'\"\$nl\"\'}" >&7
	# A read that times out can swallow input, so only look whether there is any.
	until read -r -t 0 -u 8; do
		if ! lab_is_up || ((SECONDS > give_up)); then return 1; fi
		# Nothing writes to this pipe. It is a sleep that starts no program.
		read -r -t $pause <>"$STATE/silence" || true
		((++looks < 50)) || pause=0.05
	done
	timeout --foreground $((150 * SLOWNESS)) head -n 1 <&8
) 7<>"$STATE/jobs" 8<>"$STATE/replies"

# The lab has been seen to hang; a job that gets no answer at all is tried once more in a new one.
ask_lab() {
	local job=$1
	if ! lab_is_up || [[ $(<"$STATE/options") != "$LAB_OPTIONS" ]]; then
		stop_lab
		boot_lab
	elif [[ $(<"$STATE/module") != "$LAB_MODULE" ]]; then
		job="reload_module $LAB_MODULE; $job"
		echo "$LAB_MODULE" >"$STATE/module"
	fi
	exchange "$job" && return
	echo "# the lab did not answer, and is started anew" >&3
	stop_lab
	boot_lab
	exchange "$1" && return
	echo "the lab does not answer: $(<"$STATE/lab.log")" >&2
	stop_lab # or its late answer would go to the next test
	return 1
}

# Runs a script in the lab, and gives its output and status. It has the functions of jobs.sh.
lab() {
	local status out err reports
	: >"$BATS_TEST_TMPDIR/sent"
	ask_lab "$1" >"$STATE/answer" || return 125
	IFS=: read -r status out err reports <"$STATE/answer"
	[[ -z $reports ]] ||
		{ echo "in or before: $BATS_TEST_DESCRIPTION" && base64 -d <<<"$reports"; } >>"$KVMLENS_SANITIZED/lab"
	[[ -z $out ]] || base64 -d <<<"$out"
	[[ -z $err ]] || base64 -d <<<"$err" >&2
	return "$status"
}

# Keeps the JSON that the script prints for expect(): reports, and what exitgen says it did.
observe() {
	lab "$1" >"$BATS_TEST_TMPDIR/seen.json"
}

# Like observe, but the tests of a file share one run of the script in the variable that is named,
# since starting kvmlens takes seconds. Given a VM's name, expect() sees that VM alone.
observe_shared() {
	local kept=$BATS_FILE_TMPDIR/$1 status=0
	if [[ ! -e $kept.status ]]; then
		lab "${!1}" >"$kept.json" 2>"$kept.log" || status=$?
		echo "$status" >"$kept.status"
	fi
	cat "$kept.log" >&2
	(($(<"$kept.status") == 0))
	cp "$kept.json" "$BATS_TEST_TMPDIR/seen.json"
	(($# == 1)) || focus_on "$2" <"$kept.json" >"$BATS_TEST_TMPDIR/seen.json"
}

focus_on() {
	jq -sc -L "$PROJECT/tests" --arg name "$1" 'include "seen"; only_vm($name)[]'
}

# Every exit that KVM counted is in a row of its vCPU.
expect_exact() {
	expect "${1:-.} | sum(reports[] | [.] | lost) == 0"
	expect "${1:-.}"' | (truths | length > 0), ([[rows], truths
		| group_by([.pid, .vcpu]) | map([.[0].pid, .[0].vcpu, sum(.[].exits)])] | .[0] == .[1])'
}

# Takes the names of two texts, what only the first must hold, and what the second must; or ''.
expect_change() {
	expect 'def text($name): first(.[] | select(.name == $name)).text | gsub("[ \t]+"; " ");
		($old == "" or ((text($first) | contains($old)) and (text($second) | contains($old) | not))),
		(text($second) | contains($new))' --arg first "$1" --arg second "$2" --arg old "$3" --arg new "$4"
}

# These take the label of a census: one of kvmlens's maps, and one of the kernel.
expect_stats_back() {
	expect 'census($name).watchers[] | [.taken, .vcpus, .threads, .processes] == [0, 0, 0, 0]' --arg name "$1"
}

expect_detached() {
	expect 'census($name) | [.links, .programs, .maps, .kprobes // 0, .kvm_users, .vendor_users]
		== [0, 0, 0, 0, 0, 0]' --arg name "$1"
}

# Takes a fault that before_three() of faults.sh has staged, and by how many KB the heap may grow.
expect_recovery() {
	expect_stats_back "$1"
	expect_detached end
	expect '[census("warm_up", $name) | [.watchers[].files]] | .[0] == .[1]' --arg name "$1"
	# The pool keeps the chunks that it added while dead vCPUs waited to be read.
	expect 'census($name).watchers | length == 3 and all(.stats <= 256)' --arg name "$1"
	expect_size '[census("warm_up", $name).watchers] | transpose[]
		| .[1].heap_kb - .[0].heap_kb < $room' --arg name "$1" --argjson room "${2-512}"
}

# A file's UNDO is a job that undoes more. A test that sent no job has left nothing behind.
teardown() {
	[[ ! -e $BATS_TEST_TMPDIR/sent ]] || ! lab_is_up || lab "clean_up; ${UNDO-}"
}
