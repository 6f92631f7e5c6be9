# shellcheck shell=sh
# What ftrace sees, to compare kvmlens with.

TRACING=/sys/kernel/tracing

start_tracing() {
	echo mono >$TRACING/trace_clock
	echo "$@" >$TRACING/set_event
}

stop_tracing() {
	echo >$TRACING/set_event
	echo >$TRACING/trace
}

# Prints each event as its time in seconds, its name, its thread and the rest.
traced_events() {
	sed -nE 's/^.*-([0-9]+) +\[[0-9]+\] [^ ]+ +([0-9.]+): ([a-z_]+):/\2 \3 \1/p' $TRACING/trace
}

# Runs a command, and prints how long its vCPU took from each wake-up until KVM had it on a CPU.
trace_wake_ups() {
	echo 'p:loaded kvm_arch_vcpu_load' >$TRACING/kprobe_events
	start_tracing sched_waking kprobes:loaded
	"$@"
	echo >$TRACING/set_event
	traced_events | awk '
		$2 == "sched_waking" { split($5, pid, "="); woken[pid[2]] = $1 }
		$2 == "loaded" && woken[$3] { sum += $1 - woken[$3]; woken[$3] = 0 }
		END { printf "{\"woken_ns\":%.0f}\n", sum * 1e9 }'
	echo >$TRACING/kprobe_events
}

trace_page_waits() {
	start_tracing kvm_async_pf_not_present kvm_async_pf_ready kvm_exit kvm_entry
	"$@"
	echo >$TRACING/set_event
}

# After that, prints how long a guest was halted with an asynchronous fault outstanding.
page_waits() {
	traced_events | awk '
		$2 == "kvm_async_pf_not_present" { awaited[$5]; count++ }
		$2 == "kvm_async_pf_ready" && $5 in awaited { delete awaited[$5]; count-- }
		$2 == "kvm_exit" && count && / reason (hlt|HLT) / { since = $1 }
		$2 == "kvm_entry" && since { sum += $1 - since; since = 0 }
		END { printf "{\"page_wait_ns\":%.0f}\n", sum * 1e9 }'
}

# Runs exitgen with one vCPU, and prints who ran on the vCPU's CPU while it waited, and how long.
trace_waits() {
	start_tracing sched_switch sched_wakeup
	"$@" >/run/truth
	echo >$TRACING/set_event
	cat /run/truth
	awk -v vcpu="$(sed 's/.*"tid":\([0-9]*\).*/\1/' /run/truth)" '
		function field(name) { return match($0, name "=[^ ]*") ? substr($0, RSTART + length(name) + 1, RLENGTH - length(name) - 1) : "" }
		!match($0, /\[[0-9]+\] /) { next }
		{ cpu = substr($0, RSTART + 1, RLENGTH - 3) + 0; match($0, / [0-9]+\.[0-9]+: /); now = substr($0, RSTART + 1, RLENGTH - 3) }
		/ sched_wakeup: / && field(" pid") == vcpu && !running && !since { since = now; queue = field("target_cpu") + 0 }
		/ sched_switch: / {
			if (since && cpu == queue) { behind[field("prev_comm")] += now - since; since = now }
			if (field("next_pid") == vcpu) { running = 1; since = 0 }
			if (field("prev_pid") == vcpu) { running = 0; queue = cpu; since = field("prev_state") ~ /^R/ ? now : 0 }
		}
		END { for (name in behind) printf "{\"behind\":\"%s\",\"ns\":%.0f}\n", name, behind[name] * 1e9 }' $TRACING/trace
	stop_tracing
}

# Sets a kprobe on each site in the file, which has a line of MODULE:FUNCTION+OFFSET for each.
probe_sites() {
	number=0
	while read -r site; do
		echo "p:site$((number += 1)) $site" 2>/dev/null >>$TRACING/kprobe_events || true
	done <"$1"
	echo 1 >$TRACING/events/kprobes/enable
}

# Prints the hits of each site so far, under a label.
site_hits() {
	awk -v label="$1" 'FNR == NR { sub(/.*\//, "", $1); sub(/.*:/, "", $2); site[$1] = $2; next }
		$2 { printf "{\"after\":\"%s\",\"site\":\"%s\",\"hits\":%d}\n", label, site[$1], $2 }' \
		$TRACING/kprobe_events $TRACING/kprobe_profile
}
