#!/usr/bin/env bats
# The host's stacks.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab

GUESTS='vm cpuid --forever --name asks; vm mmio --forever --name stores'

# bats test_tags=once
@test "each VM and reason has its own stacks, and only sleeps that stall are in them" {
	observe "$GUESTS"'; vm io,hlt --halt 20ms --vmm-delay 20ms --forever --name waits
		vm io --vmm-delay 1000s --forever --name hung
		kvmlens profile -d 2 --format json'
	expect 'def has($vm; $name): any(rows; .vm == $vm and .function == $name);
		has("asks"; "kvm_emulate_cpuid"), has("stores"; "kvm_mmu_page_fault"),
		(has("stores"; "kvm_emulate_cpuid") or has("asks"; "kvm_mmu_page_fault") | not)'
	expect 'rows | select(.function == "kvm_emulate_cpuid").reason | test("cpuid"; "i")'
	expect '[rows | select(.state == "asleep" and .self_ns > (50 | ms)) | [.vm, .reason, .function]] | sort
		== [["hung", $io, "hrtimer_nanosleep"], ["waits", $io, "hrtimer_nanosleep"]]' --arg io "$IO"
	expect 'report | .duration_ns as $span | .reasons[] | select(.vm == "hung").asleep_ns | near($span; 0.1)'
	expect 'report | .reasons[] | select(.vm == "waits" and .reason == $io) | .asleep_ns / .exits | between(18 | ms; 30 | ms)' --arg io "$IO"
	expect 'report | sum(.reasons[].samples) == sum(.rows[].samples | numbers) and sum(.reasons[].samples) > 200'
	expect 'report.sampling | .event == "cpu-clock" and .misses_interrupts_off and .dropped == 0 and .in_guest > 0'
}

# bats test_tags=full
@test "the top functions agree with perf record -g on the same load" {
	! on_intel || skip "the Intel lab has no perf"
	with_patience 2
	observe "$GUESTS"'
		kvmlens profile -d 8 --format json
		kvmlens stat -o /dev/null -- perf record -qB --synth=no -a -g -e cpu-clock -F 997 -o /run/perf.data sleep 8
		perf script -i /run/perf.data -F pid,ip,sym --max-stack 1 |
			awk "NF == 1 { pid = \$1 } NF == 2 && \$1 ~ /^ffff/ { n[pid \" \" \$2]++ }
				END { for (key in n) { split(key, part); printf \"{\\\"pid\\\":%d,\\\"leaf\\\":\\\"%s\\\",\\\"samples\\\":%d}\", part[1], part[2], n[key] } }"'
	# perf also has the ticks that KVM takes for the guest's time, in the loop that runs it.
	expect '. as $seen | report.vms[].pid as $pid
		| def shares: map(select(.[0] | test("^\\[|^(kvm_arch_vcpu_ioctl_run|vcpu_run|vcpu_enter_guest|svm_vcpu_run)") | not))
			| sum(.[][1]) as $all | group_by(.[0]) | map({key: .[0][0], value: (sum(.[][1]) / $all)}) | sort_by(-.value);
		([rows | select(.pid == $pid and .state == "on-cpu") | [.function, .samples]] | shares) as $ours
		| (map(select(.leaf and .pid == $pid) | [.leaf, .samples]) | shares) as $perf
		| ($ours[:5][] | .value - ($perf | from_entries)[.key]), ($perf[:5][] | .value - ($ours | from_entries)[.key])
		| between(-0.03; 0.03)'
}

# bats test_tags=once
@test "a name stays text in folded stacks and in the page, and neither has an address" {
	output=$(lab 'vm cpuid --forever --name "a;<b>$(printf "\n\033")"
		kvmlens profile --format html -o /run/page -- kvmlens profile -d 1 --format folded 2>/dev/null; cat /run/page')
	has_line "$output" "^a:<b>.n.x1b;$CPUID;entry_SYSCALL_64_after_hwframe;.*;kvm_emulate_cpuid.* [0-9]+$"
	has_line "$output" '<bdi>a:&#60;b&#62;.n.x1b</bdi>'
	has_line "$output" '<bdi>kvm_emulate_cpuid</bdi>'
	has_no_line "${output#*<!DOCTYPE}" 'a:<b>'
	has_no_line "$output" 'ffff[0-9a-f]{8}'
}
