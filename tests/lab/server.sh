# shellcheck shell=sh
# Runs in the lab. Each line of input is a job in base64; each line of output answers one.

# A report as JSON. The output of a command that it wraps comes along, and so can be compared.
report() {
	kvmlens stat --format json -o /run/report "$@" && cat /run/report
}

# Runs a command until the end of the test; $! is its pid.
background() {
	"$@" >>/run/background.log 2>&1 &
	echo $! >>/run/background
}

stop_background() {
	[ -e /run/background ] || return 0
	while read -r pid; do
		kill -9 "$pid" 2>/dev/null || true
		while [ -e "/proc/$pid/exe" ]; do sleep 0.1; done
	done </run/background
	rm /run/background
}

# Waits until a command succeeds.
eventually() {
	tries=0
	until "$@"; do
		[ $((tries += 1)) -lt 200 ] || { echo "timed out on: $*" >&2 && return 1; }
		sleep 0.1
	done
}

has_threads() {
	set -- "$2" "/proc/$1/task/"*
	[ $# -gt "$1" ]
}

# Starts exitgen in the background, and waits until its vCPUs run.
vm() {
	background exitgen "$@"
	eventually has_threads $! 2
	sleep 0.5
}

export LANG=C.UTF-8 TMUX_TMPDIR=/run
while read -r job; do
	job=$(echo "$job" | busybox base64 -d)
	(
		set -e
		eval "$job"
	) >/run/out 2>/run/err </dev/null
	echo "$?:$(busybox base64 -w0 /run/out):$(busybox base64 -w0 /run/err)"
done
