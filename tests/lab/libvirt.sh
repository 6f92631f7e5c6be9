# shellcheck shell=sh
# A real libvirt, and the domain of domain.xml.

# shellcheck source=tests/lab/why.sh
. "${LAB_JOBS%/*}/why.sh"

DOMAIN="it's web"

start_libvirt() {
	mkdir -p /etc/libvirt /var/log/libvirt/qemu /var/lib/libvirt/qemu /var/cache/libvirt/qemu
	printf '%s\n' 'user="root"' 'group="root"' 'security_driver="none"' 'namespaces=[]' \
		'stdio_handler="file"' 'remember_owner=0' 'seccomp_sandbox=0' >/etc/libvirt/qemu.conf
	echo libvirt-qemu:x:64055:64055::/:/bin/false >>/etc/passwd
	printf '%s\n' libvirt-qemu:x:64055: kvm:x:64056: >>/etc/group
	echo +cpu +memory +cpuset +io >/sys/fs/cgroup/cgroup.subtree_control
	cp "$(command -v tiny-guest)" /run
	for drive in vda hda hdb hdc; do busybox truncate -s 1M /run/$drive.img; done
	reserve_huge_pages
	background libvirtd
	eventually test -e /run/libvirt/libvirt-sock
}

stop_libvirt() {
	end_domain
	undo_staging
	stop_background
	drop_huge_pages
	rm -rf /run/libvirt /etc/libvirt/qemu
}

# Takes the guest's mode.
define_domain() {
	# The disk's driver needs an x2APIC.
	sed -e "s/>spin</>$1</" -e "$([ "$1" != disk ] || echo "/x2apic/s/disable/require/")" "${LAB_JOBS%/*}/domain.xml" >/run/domain.xml
	virsh -q define /run/domain.xml
}

start_domain() {
	rm -f /run/domain.console
	virsh -q start "$DOMAIN"
	eventually grep -qs 'The guest is up' /run/domain.console || {
		virsh -q domstate --reason "$DOMAIN" >&2
		virsh -q qemu-monitor-command "$DOMAIN" --hmp 'info registers' >&2
		tail -n 30 "/var/log/libvirt/qemu/$DOMAIN.log" >&2
		return 1
	}
}

end_domain() {
	virsh -q destroy "$DOMAIN" 2>/dev/null || true
	virsh -q undefine "$DOMAIN" 2>/dev/null || true
}

# One advisor serves all tests, since a start of kvmlens takes seconds.
start_advisor() {
	background kvmlens advise -i 1.5 --format json -o /run/advice
	eventually test -s /run/advice
}

# Prints the findings of an interval that lies wholly after now, with a name.
advice() {
	wanted=$(($(wc -l </run/advice) + 2))
	sleep 3 # polling would keep a CPU busy
	until [ "$(wc -l </run/advice)" -ge "$wanted" ]; do sleep 0.2; done
	echo "{\"name\":\"$1\",\"advice\":$(sed -n "${wanted}p" /run/advice)}" | tee /run/last
}

# Runs each command of the JSON that comes in, unedited, and prints what it said as JSON.
paste_commands() {
	jq -r "$1" >/run/commands
	[ -s /run/commands ] || { cat /run/last >&2 && return 1; }
	while read -r command; do
		sh -ec "$command" </dev/null >/run/said
		jq -Rsc --arg command "$command" '{command: $command, said: .}' /run/said
	done </run/commands
}

follow_advice() {
	paste_commands ".advice.findings[] | select(.id == \"$1\").commands[] | select(startswith(\"kvmlens\") | not)" </run/last
}

restart_domain() {
	virsh -q destroy "$DOMAIN"
	start_domain
}

# Takes a finding that the domain has now, and what its commands need to take effect.
cure() {
	advice "$1"
	follow_advice "$1"
	"${2-:}"
	advice "after $1"
}

# A single virsh is much quicker than several.
tell() {
	virsh -q "$(printf '%s\n' "$@" | sed "s/^[^ ]*/& \"$DOMAIN\"/" | tr '\n' ';')" >&2
}

live_cures() {
	define_domain spin
	start_domain
	tell 'schedinfo --live --set global_period=100000 --set global_quota=20000'
	sleep 2 # kvmlens looks at libvirt's file this often
	cure cpu-throttled

	tell suspend
	advice vm-paused
	follow_advice vm-paused
	end_domain

	define_domain disk
	start_domain
	tell 'blkdeviotune vda --write-iops-sec 5 --live'
	sleep 2
	cure io-wait
	end_domain
}

# Needs two CPUs.
pinning_cure() {
	define_domain spin
	# With two CPUs, the emulator can give the guest's BIOS an interrupt twice, which hangs it.
	echo 0 >/sys/devices/system/cpu/cpu1/online
	start_domain
	echo 1 >/sys/devices/system/cpu/cpu1/online
	tell 'vcpupin 0 1' 'emulatorpin 1'
	hog backup batch.service
	busybox taskset -p 2 "$(cat /sys/fs/cgroup/batch.service/cgroup.procs)" >/dev/null
	cure cpu-overcommit
}

# Takes the guest's mode, and the finding that it raises.
cure_with_restart() {
	define_domain "$1"
	start_domain
	cure "$2" restart_domain
	end_domain
}

# Prints the running domain's XML, and what QEMU itself says of the VM.
show_domain() {
	{
		virsh -q dumpxml --security-info "$DOMAIN"
		for property in $CPU_PROPERTIES; do
			printf '%s=' "$property"
			virsh -q qemu-monitor-command "$DOMAIN" --hmp "qom-get /machine/unattached/device[0] $property"
		done
		virsh -q qemu-monitor-command "$DOMAIN" --hmp 'info qtree'
		grep HugetlbPages "/proc/$(busybox pidof qemu-system-x86_64)/status"
	} | tr -d '\r' | jq -Rsc --arg name "$1" '{name: $name, text: .}'
}

# Applies every command that kvmlens has for the domain. Only Intel has the enlightened VMCS.
every_remedy() {
	define_domain spin
	start_domain
	tell suspend 'schedinfo --live --set global_quota=20000 --set vcpu_quota=20000' \
		'blkdeviotune hdb --read-bytes-sec 9000 --read-bytes-sec-max 90000 --live' \
		'memtune --hard-limit 900M --soft-limit 800M --live'
	show_domain before
	remedies "$(busybox pidof qemu-system-x86_64)" | paste_commands '.commands[]'
	show_domain live
	virsh -q destroy "$DOMAIN"
	virsh -q dumpxml --security-info "$DOMAIN" >/run/domain.xml
	virsh -q domxml-to-native qemu-argv /run/domain.xml | jq -Rsc '{name: "arguments", text: .}'
	! grep -q AuthenticAMD /proc/cpuinfo || sed -i /evmcs/d /run/domain.xml
	# The one remedy that is only in words.
	sed -i 's,<vcpu ,<memoryBacking><hugepages/></memoryBacking>&,' /run/domain.xml
	virsh -q define /run/domain.xml
	start_domain
	show_domain restarted
	end_domain
}
