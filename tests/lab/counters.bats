#!/usr/bin/env bats
# What KVM itself knows of a VM: its statistics, its doorbells and its memory.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab

# A VM that stands still, and one that lives and dies within the span.
BOTH='vm hlt --name still --vcpus 2 -d 60
	still=$!
	kill -STOP $still
	kvmlens record -o /run/counters.kvl --force -i 300ms -- exitgen cpuid --name brief --vcpus 2 -n 3000
	kvmlens counters /run/counters.kvl --format json --vm brief
	kvmlens counters -d 100ms --format json --vm still --by vm
	for file in /sys/kernel/debug/kvm/$still-*/*; do
		[ ! -f "$file" ] || case $file in
		*_hist | */mmu_rmaps_stat) ;;
		*) read -r value <"$file" && echo "{\"file\":\"${file##*/}\",\"value\":$value}" ;;
		esac
	done'

# bats test_tags=on:amd
@test "counters has each statistic of KVM's debugfs, with its value" {
	observe_shared BOTH
	expect '(reports[1].rows | map([.name, .value]) | sort) == (map(select(.file) | [.file, .value]) | sort)'
	expect 'reports[1].rows | length > 30 and all(.change == 0)'
	expect 'reports[1].rows[] | select(.name == "halt_exits") | .value > 0 and .type == "counter"'
	expect 'reports[1].rows[] | select(.name == "pages_4k") | .value > 0 and .type == "gauge" and .scope == "vm"'
}

# bats test_tags=on:amd
@test "a VM that begins and ends within a recording has all its exits in counters" {
	observe_shared BOTH
	expect '[report.rows[] | select(.name == "exits") | [.vcpu, .value, .change]]
		== (truths | map([.vcpu, .exits, .exits]) | sort)'
	expect 'truths | length == 2'
}

# bats test_tags=once
@test "a VM's memory is that of /proc, and its limit is the tightest of its cgroups" {
	UNDO='rmdir /sys/fs/cgroup/outer/inner /sys/fs/cgroup/outer'
	observe 'cd /sys/fs/cgroup
		mkdir -p outer/inner
		echo +memory >cgroup.subtree_control
		echo +memory >outer/cgroup.subtree_control
		echo 200M >outer/memory.high
		echo 300M >outer/inner/memory.max
		vm hlt --name limited -d 60
		echo $! >outer/inner/cgroup.procs
		awk "/^VmRSS/ { print \"{\\\"rss_kb\\\":\" \$2 \"}\" }" /proc/$!/status
		kvmlens why --format json -- exitgen fault --name small -n 2000'
	expect '.[0].rss_kb as $kb | report.vms[] | select(.vm == "limited").memory
		| .limit_bytes == 200 * 1048576 and .limit_cgroup == "outer" and .limit_file == "memory.high"
		and .swap_bytes == 0 and (.resident_bytes / 1024 - $kb | fabs < 1024)'
	expect 'report.vms[] | select(.vm == "small").memory
		| .limit_bytes == 0 and .huge_page_ratio == 0 and .resident_bytes > 2000 * 4096'
}

# bats test_tags=once
@test "the doorbells and registers of virtio have names" {
	needs_qemu
	observe '. "${LAB_JOBS%/*}/tickets.sh"
		kvmlens stat --format json --by cause -o /run/report -- \
			sh -c "touch /run/watching; while [ -e /run/watching ]; do sleep 0.2; done" &
		watcher=$!
		eventually test -e /run/watching
		exitgen mmio-fast -n 100 >/dev/null
		start_qemu db disk -drive if=none,id=disk,format=raw,file=null-co:// \
			-device virtio-blk-pci,drive=disk,addr=4,bootindex=-1
		sleep 1
		rm /run/watching
		wait $watcher
		cat /run/report'
	expect '[rows | select(.cause == "0xd0001000") | [.cause_name, .exits]] == [["doorbell", 100]]'
	expect '[rows | select(.cause_name == "virtio doorbell") | .exits] | add > 10'
	expect 'any(rows; .cause_name == "virtio status")'
}
