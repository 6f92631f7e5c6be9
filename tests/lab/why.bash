# shellcheck shell=bash disable=SC2016 # the dollars are jq's
# Assertions on `why` and `advise`. A recording is read out here, where kvmlens starts in no time.

# As expect(), with words for what judge() or a live `why` keeps.
expect_why() {
	expect 'def why: first(reports[] | select(.vms[0].sentence));
		def advice: first(reports[] | select(.findings));
		def time_of(f): sum(why.rows[] | select(f).ns);
		def share(f; whole): time_of(f) / time_of(whole);
		def share(f): time_of(f) / why.vms[0].wall_ns;
		def is_fault: .part == "blocked" or (.part == "kernel" and .kind != "handling");
		'"$1" "${@:2}" || {
		jq -r '.vms[]?.sentence // empty' "$BATS_TEST_TMPDIR/seen.json"
		return 1
	}
}

# Takes the variable whose script calls record_on, a VM's name, and a span if the script marks any.
# Keeps what `why` and `advise` say of that VM, and checks that its rows add up.
judge() {
	local seen=$BATS_TEST_TMPDIR/seen.json kept=$BATS_FILE_TMPDIR/$1 range=() command
	observe_shared "$1"
	[[ -e $kept.kvl ]] || jq -r '.recording // empty' "$seen" | base64 -d >"$kept.kvl"
	(($# == 2)) || read -ra range < <(jq -r --arg span "$3" 'select(.span == $span)
		| "--from +\((.from - .began) * 1000 | round)ms --to +\((.to - .began) * 1000 | round)ms"' "$seen")
	for command in why report advise; do
		"$PROGRAMS/kvmlens" $command "$kept.kvl" "${range[@]}" --format json
	done | jq -c --arg name "$2" '((.vms, .rows, .findings) | arrays) |= map(select(.vm == $name))' >"$seen"
	jq -c 'select(.recording or .span | not)' "$kept.json" >>"$seen"
	expect_why 'why.vms | length == 1'
	expect_why '("kernel", "vmm", "blocked", "runqueue", "poll", "idle", "stopped") as $part
		| time_of(.part == $part) == sum(reports[1].rows[][$part + "_ns"])'
	# Rows would also add up if all were `other`. Only a halt that has not ended may be, and
	# a wait for the CPU at either end, which is long when the emulator itself has to wait.
	expect_why '(share(.kind == "other" and (.part | IN("idle", "poll", "runqueue") | not)) | between(0; 0.04)),
		(share(.kind == "other" and .part == "runqueue") | between(0; 0.1))'
}

# The first sentence matches the regular expression.
says() {
	expect_why 'why.vms[0].sentence | test($wanted)' --arg wanted "$1"
}

# Takes the ids above info that the VM must have; no others may be there.
raises() {
	expect_why '[advice.findings[] | select(is_staged).id] | sort == ($ARGS.positional | sort)' --args "$@"
}

# Takes an id, what its action must match, and what no action for this VM may match.
advises() {
	expect_why '(advice.findings[] | select(.id == $id).action | test($right)), any(advice.findings[]; .id == $id),
		all(advice.findings[].action; test($wrong; "i") | not)' --arg id "$1" --arg right "$2" --arg wrong "$3" || {
		jq -r '.findings[]? | "\(.id): \(.action)"' "$BATS_TEST_TMPDIR/seen.json"
		return 1
	}
}

# Takes the names that trace_waits must have seen. Each one's share of the wait is within 5 points.
expect_shares_as_traced() {
	expect_why 'sum(.[] | select(.behind).ns) as $traced | (time_of(.part == "runqueue") | near($traced; 0.1)),
		($ARGS.positional[] as $name | (first(.[] | select(.behind == $name)).ns / $traced) as $share
			| share(.part == "runqueue" and .culprit == $name; .part == "runqueue") - $share | between(-0.05; 0.05)),
		([.[].behind] | contains($ARGS.positional))' --args "$@"
}
