# shellcheck shell=sh
# The faults that faults.bats and two_cpus.bats stage in the lab. Each names its VMs after itself,
# and prints what exitgen did.

# Stages the faults in turn before three kvmlens, one of each mode, with a census after each.
# LIMIT can hold an option for all three.
before_three() {
	stat="kvmlens stat -i 0.5 --format json ${LIMIT-} --by vm,vcpu,reason"
	# shellcheck disable=SC2086,SC2016 # words; and the dollars are the inner shell's
	$stat -o /run/times -- $stat --counts-only -o /run/counts -- $stat,cause -o /run/causes -- \
		sh -ec '. "$LAB_JOBS"; . "${LAB_JOBS%/*}/faults.sh"; stage "$@"' sh "$@"
	for watcher in times counts causes; do
		sed "s/^{/{\"watcher\":\"$watcher\",/" /run/$watcher
	done
	at_rest end
}

has_lines() {
	[ "$(wc -l <"$1")" -ge "$2" ]
}

# Memory goes back one reading after the stats.
await_readings() {
	for goal in $(busybox wc -l /run/times /run/counts /run/causes | awk '/run/ { print $2 ":" $1 + 2 }'); do
		eventually has_lines "${goal%:*}" "${goal#*:}"
	done
}

stage() {
	watchers=$(busybox pidof kvmlens)
	# shellcheck disable=SC2086 # a list
	for fault in warm_up "$@"; do
		$fault
		at_rest "$fault" $watchers >/dev/null
		await_readings
		census "$fault" $watchers || true
	done
}

warm_up() {
	exitgen cpuid,io -n 10 --vcpus 4 --name warm_up
}

# Takes how many, and their name. No two in a row make as many exits.
one_after_another() {
	for index in $(seq "$1"); do
		exitgen cpuid,io -n $((1 + index % 7)) --name "$2"
	done
}

few_vms() { one_after_another 30 few_vms; }
thousand_vms() { one_after_another 1000 thousand_vms; }

sleeps_in() {
	grep -qs "$2" "/proc/$1/task/"*/wchan
}

# Takes the kernel function in which a thread sleeps once the exit is under way, then exitgen's arguments.
kill_in() {
	where=$1
	shift
	background exitgen cpuid -n 500 --forever --name killed "$@"
	eventually sleeps_in $! "$where"
	kill -9 $!
	wait $! 2>/dev/null || true
}

killed() {
	kill_in nanosleep --then io --hang
	kill_in kvm_vcpu_block --then hlt --halt 100
	kill_in nanosleep --then fault --fault-delay 100
}

# Takes the pid and the number of rounds.
run_as_pid() {
	echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
	exitgen cpuid -n "$2" --name same_pid
}

# The first two have both ended before any kvmlens looks.
same_pid() {
	# shellcheck disable=SC2086 # a list
	kill -STOP $watchers
	run_as_pid 30000 11
	run_as_pid 30000 22
	# shellcheck disable=SC2086
	kill -CONT $watchers
	run_as_pid 30000 33
	run_as_pid 30000 44
}

plugged() {
	exitgen cpuid,hlt-vmm --halt 20ms -n 30 --stagger 1 --vcpus 4 --plug 0.2 --name plugged
}

handed_over() {
	exitgen work,io --work 30ms -n 30 --hand-over --name handed_over
}

# For a limit of 32. The last vCPUs run longest, and so get the places of the first.
crowd() {
	exitgen cpuid,hlt-vmm -n 15 --stagger 1 --halt 70ms --vcpus 40 --name crowd
}

set_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

# The second CPU is offline at first. The vCPUs use it while it comes and goes, and it stays.
cpu_plugged() {
	exitgen cpuid,io,hlt --halt 1ms --forever --vcpus 4 --hop --name cpu_plugged &
	eventually has_threads $! 5
	for state in 1 0 1 0 1; do
		set_online $state
		sleep 0.4
	done
	kill $!
	wait $!
}

# Runs kvmlens, whose reader goes away after the first byte, and prints how it ended.
into_closed_pipe() {
	{
		status=0
		kvmlens "$@" 2>/run/complaint || status=$?
		echo "{\"status\": $status, \"complaint\": \"$(grep -m 1 cannot /run/complaint || true)\"}" >/run/ending
	} | head -c 1 >/dev/null
	cat /run/ending
}
