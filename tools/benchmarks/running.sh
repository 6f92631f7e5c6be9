# shellcheck shell=bash
# Starts, weighs and stops the tool that describe_row has described.
# shellcheck disable=SC2154 # those variables belong to rows.sh

PATH=$PROJECT/build:$PATH
PATIENCE_SECONDS=600

# Unlike sleep, it starts no process.
nap() {
	read -rt "$1" -u "$silence" || true
}

# script only lends it a terminal.
tool_pid() {
	local pid=$tool
	[[ ${command[0]} != script ]] || read -r pid _ <"/proc/$tool/task/$tool/children" || true
	echo "$pid"
}

tool_cpu_ns() {
	local thread ns sum=0
	for thread in "/proc/$(tool_pid)/task/"*; do
		read -r ns _ <"$thread/schedstat" && sum=$((sum + ns))
	done
	echo "$sum"
}

newest_map() {
	bpftool -j map | jq 'map(.id) | max // 0'
}

# What it has resident, its perf buffers, and the BPF maps newer than that id, each once.
tool_megabytes() {
	local own_kb
	own_kb=$(awk '/^[0-9a-f]+-/ { field = /bpf-map/ ? "" : /perf_event/ ? "Size:" : "Rss:" }
		$1 == field { kb += $2 } END { print kb }' "/proc/$(tool_pid)/smaps")
	bpftool -j map | jq --argjson own "$own_kb" --argjson old "$1" \
		'(map(select(.id > $old).bytes_memlock) | add // 0) / 1024 + $own | . / 1024'
}

# Returns once it watches, or fails.
start_tool() {
	local give_up=$((SECONDS + PATIENCE_SECONDS))
	rm -f "$work"/data*
	: >"$out" 2>"$work/errors"
	set -m # a process group of its own, in which SIGINT is not ignored
	"${command[@]}" <&"$silence" >"$out" 2>"$work/errors" &
	tool=$!
	set +m
	until [[ $(<"$out") =~ $awake || $(<"$work/errors") =~ $awake ]]; do
		kill -0 "$tool" 2>/dev/null && ((SECONDS < give_up)) || return 1
		nap 0.02
	done
}

stop_tool() {
	local target=-$tool give_up=$((SECONDS + PATIENCE_SECONDS))
	[[ $tool ]] || return 0
	[[ ${command[0]} != script ]] || target=$(tool_pid)
	kill -INT -- "$target" || true
	while kill -0 "$tool"; do
		((SECONDS < give_up)) || kill -KILL -- "-$tool" || true
		nap 0.1
	done
	tool=''
} 2>/dev/null

stop_bystanders() {
	[[ -z $bystanders ]] || { kill "$bystanders" && wait "$bystanders"; } || true
	bystanders=''
}

work=$(mktemp -d -p /dev/shm) tool='' bystanders=''
out=$work/out.prom
trap 'stop_tool; stop_bystanders; rm -r "$work"' EXIT
mkfifo "$work/silence"
exec {silence}<>"$work/silence"
