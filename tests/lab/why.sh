# shellcheck shell=sh
# What the tests of `why` stage their culprits with.

# Takes a name and a cgroup, and keeps such a process busy. A third argument is its weight, where
# an ordinary process has 100.
hog() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	rm -f /run/hog
	# shellcheck disable=SC2016 # the dollars are the inner shell's
	background in_cgroup "$2" sh -c 'printf %s "$0" >/proc/self/comm; : >/run/hog; while :; do :; done' "$1"
	eventually test -e /run/hog
	echo "${3-100}" >"/sys/fs/cgroup/$2/cpu.weight"
}

end_cgroup() {
	[ -e "/sys/fs/cgroup/$1" ] || return 0
	echo 1 >"/sys/fs/cgroup/$1/cgroup.kill"
	eventually busybox rmdir "/sys/fs/cgroup/$1" 2>/dev/null
}

# Records while a script runs, and prints the recording in base64 as a line of JSON. The script has
# the functions of this file, and of the file in this folder that the first argument names.
record_on() {
	# shellcheck disable=SC2016 # the dollars are the inner shell's
	kvmlens record --force -o /run/spans.kvl -i 200ms -- sh -ec \
		'read -r began _ </proc/uptime; . "$LAB_JOBS"; . "${LAB_JOBS%/*}/$0"; eval "$1"' "$1" "$2"
	echo "{\"recording\":\"$(busybox base64 -w0 /run/spans.kvl)\"}"
}

# Lets what is staged settle, and prints as JSON where the next seconds are in the recording.
span() {
	sleep 0.3
	read -r from _ </proc/uptime
	sleep "${2-2}"
	read -r to _ </proc/uptime
	echo "{\"span\":\"$1\",\"began\":${began?},\"from\":$from,\"to\":$to}"
	sleep 0.2
}

# Runs a VM for a second. The arguments are its name, and then exitgen's.
run_vm() {
	exitgen -d 1 --name "$@"
}

# Takes a VM's name, a command that stops the process $pid, and one that lets it go on. It runs them
# eight times, or once if there is a fourth argument.
hold_vm() {
	in_cgroup held exitgen --forever --name "$1" spin &
	eventually grep -qs . /sys/fs/cgroup/held/cgroup.procs
	read -r pid </sys/fs/cgroup/held/cgroup.procs
	eventually has_threads "$pid" 1
	for _ in ${4-1 2 3 4 5 6 7 8}; do
		eval "$2"
		sleep 0.15
		eval "$3"
		sleep 0.01
	done
	kill "$pid"
	wait $!
	end_cgroup held
}

# Each read of this swap takes as many nanoseconds as given.
start_swap() {
	modprobe null_blk gb=1 memory_backed=1 irqmode=2 "completion_nsec=$1"
	busybox mkswap /dev/nullb0 >&2 && busybox swapon /dev/nullb0
	echo 0 >/proc/sys/vm/page-cluster
}

stop_swap() {
	echo 3 >/proc/sys/vm/page-cluster
	[ ! -e /dev/nullb0 ] || { busybox swapoff /dev/nullb0 && rmmod null_blk; }
}

# Takes a cgroup, and a number of bytes of anonymous memory.
holds_more_than() {
	[ -e "/sys/fs/cgroup/$1" ] && read -r _ bytes <"/sys/fs/cgroup/$1/memory.stat" && [ "$bytes" -gt "$2" ]
}

# Takes a cgroup, and moves its memory to swap. It stays frozen.
swap_out() {
	echo 1 >"/sys/fs/cgroup/$1/cgroup.freeze"
	# Before Linux 6.11 the first is refused, and both fail if there is less to reclaim.
	for how in '200M swappiness=200' 200M; do
		echo "$how" 2>/dev/null >"/sys/fs/cgroup/$1/memory.reclaim" || true
	done
}

reserve_huge_pages() {
	mkdir -p /dev/hugepages
	grep -q /dev/hugepages /proc/mounts || mount -t hugetlbfs none /dev/hugepages
	echo 40 >/proc/sys/vm/nr_hugepages
}

drop_huge_pages() {
	echo 0 >/proc/sys/vm/nr_hugepages
}

# Those that the remedies set, and one that they must leave off.
# shellcheck disable=SC2034 # for libvirt.sh and qemu.sh
CPU_PROPERTIES='hv-time hv-stimer hv-stimer-direct hv-ipi hv-avic x2apic tsc-deadline kvm-pv-ipi svm'

# Ends the cgroups that these tests make, and the swap.
undo_staging() {
	for group in batch.service steady.service a.service b.service c.service held swapped db web mail; do
		end_cgroup $group
	done
	stop_swap
}

# Takes how many processes to start. Each inherits a name of its own, and ends at once.
churn() {
	for number in $(seq "$1"); do
		printf 'p%s\033[2J\n"' "$number" >/proc/self/comm
		(:)
	done
}
