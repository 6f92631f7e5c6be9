# shellcheck shell=bash
# The tools that are compared. describe_row sets, for one of them:
#   command  starts it; it writes to $out, and SIGINT ends it
#   awake    a pattern that its output has once it watches
#   counter  a function that prints how many exits of PLAIN_KIND it reported, if it reports them
#   needs    the programs and files that it takes
# shellcheck disable=SC2034,SC2016,SC2154 # the variables belong to measure.sh

KVMLENS_ROWS=(counts-only stat why top record export export-causes cause rip trace dispatch-no-probes
	dispatch-no-thunks dispatch profile advise)
PEER_ROWS=(perf-record perf-live kvm_stat bpftrace-counts bpftrace-histogram)
ALL_ROWS=(floor-exit floor "${KVMLENS_ROWS[@]}" "${PEER_ROWS[@]}")
# A start takes Bochs up to minutes.
INTEL_ROWS=(floor counts-only stat top cause perf-record)

ARM64_ROWS=(floor counts-only stat why record cause perf-record)

interval=0.1
# The kind of exit that each tool must have seen, and its reason in small letters.
if [[ $HOSTTYPE == aarch64 ]]; then PLAIN_KIND=hypercall PLAIN=hvc64; else PLAIN_KIND=cpuid PLAIN=cpuid; fi

# For a tool that prints nothing until it ends, but runs a command once it watches.
ANNOUNCE=(sh -c 'echo attached; exec sleep 86400')

BPFTRACE_COUNTS='tracepoint:kvm:kvm_exit { @[args->exit_reason] = count() }
	interval:ms:100 { print(@) }'
BPFTRACE_HISTOGRAM='tracepoint:kvm:kvm_exit { @since[tid] = nsecs; @why[tid] = args->exit_reason }
	tracepoint:kvm:kvm_entry /@since[tid]/ { @ns[@why[tid]] = hist(nsecs - @since[tid]) }
	interval:ms:100 { print(@ns) }'

count_in_json() {
	jq -s --arg plain $PLAIN '[.[].rows[] | select(.reason | ascii_downcase == $plain).exits] | add // 0' "${1-$out}"
}

count_in_recording() {
	kvmlens report "$work/data" --format json | count_in_json -
}

count_in_metrics() {
	awk -v plain=$PLAIN 'tolower($1) ~ "^kvmlens_host_exits_total.*\"" plain "\"" { n += $2 } END { print n + 0 }' "$out"
}

# These tables have the reason and its count side by side.
count_in_table() {
	awk -v plain=$PLAIN '{ for (i = 1; i < NF; i++) if (tolower($i) == plain) n += $(i + 1) }
		END { print n + 0 }' "${1-$out}"
}

count_in_perf_data() {
	perf kvm -i "$work/data" stat report --stdio 2>&1 | count_in_table - | grep -vx 0 ||
		perf kvm -i "$work/data" stat report 2>&1 | count_in_table - # before --stdio
}

count_in_perf_live() {
	cat "$out" "$work/errors" | count_in_table -
}

count_in_kvm_stat() {
	awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "kvm_exit(CPUID)") at = i; next }
		at { n += $at } END { print n + 0 }' "$out"
}

cpuid_code() {
	if [[ -d /sys/module/kvm_intel ]]; then echo 10; else echo 114; fi
}

count_in_bpftrace_counts() {
	awk -v key="@[$(cpuid_code)]:" '$1 == key { n = $2 } END { print n + 0 }' "$out"
}

count_in_bpftrace_histogram() {
	awk -F '[])|]' -v key="@ns[$(cpuid_code)]:" '/^@/ { inside = index($0, key); if (inside) n = 0 }
		inside && /^\[/ { n += $2 } END { print n + 0 }' "$out"
}

series() {
	command=(kvmlens "$@" -i "$interval" --format json) awake='"rows":' counter=count_in_json
}

# Prints the first of the programs that is installed, or else the last.
either() {
	local name
	for name; do command -v "$name" >/dev/null && break; done
	echo "$name"
}

describe_row() {
	local program
	awake=attached counter='' needs=()
	case $1 in
	floor-exit) command=("$PROJECT/build/benchmarks/floor" kvm_exit) ;;
	floor) command=("$PROJECT/build/benchmarks/floor" kvm_exit kvm_entry) ;;
	counts-only) series stat --counts-only ;;
	stat) series stat ;;
	why) series why && counter='' ;;
	cause) series stat --by reason,cause ;;
	rip) series stat --by reason,cause,rip ;;
	dispatch-no-probes) series dispatch --no-probes ;;
	dispatch-no-thunks) series dispatch --no-thunks ;;
	dispatch) series dispatch && command+=(-- "${ANNOUNCE[@]}") ;; # so that every site has its probe
	top)
		command=(script -qfec 'stty rows 50 cols 120; TERM=xterm exec kvmlens top' /dev/null)
		awake=bystander
		;;
	record)
		command=(kvmlens record --force -o "$work/data" -- "${ANNOUNCE[@]}")
		counter=count_in_recording
		;;
	export | export-causes)
		command=(kvmlens export -i "$interval" --textfile "$out")
		[[ $1 == export ]] || command+=(--causes)
		awake='kvmlens_exits_total\{' counter=count_in_metrics
		;;
	trace) command=(kvmlens trace --slower-than 10ms) awake=bystander ;;
	advise) command=(kvmlens advise -- "${ANNOUNCE[@]}") ;;
	profile) command=(kvmlens profile -- "${ANNOUNCE[@]}") ;;
	perf-record)
		command=(perf kvm -o "$work/data" stat record -a -- "${ANNOUNCE[@]}")
		counter=count_in_perf_data
		;;
	perf-live)
		command=(perf kvm stat live) awake='Total Samples' counter=count_in_perf_live
		;;
	kvm_stat)
		program=$(either kvm_stat "$CACHE/peers/kvm_stat")
		command=(/usr/bin/python3 -u "$(command -v "$program")" -t -l -c -s "$interval")
		needs=("$program") awake='[0-9]:[0-9]+,' counter=count_in_kvm_stat
		;;
	bpftrace-counts)
		command=(bpftrace -B line -e "$BPFTRACE_COUNTS")
		awake='@\[' counter=count_in_bpftrace_counts
		;;
	bpftrace-histogram)
		command=(bpftrace -B line -e "$BPFTRACE_HISTOGRAM")
		awake='@ns\[' counter=count_in_bpftrace_histogram
		;;
	*) die "'$1' is no row; see --help" ;;
	esac
	needs+=("${command[0]}")
}
