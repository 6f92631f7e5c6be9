#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are the lab's and jq's

load lab

UUID=5b0f3c1e-8a52-4d0b-9c11-2f6e7d8a9b0c
HOSTILE='name=$(printf "=cmd()\033[2J\"q\",\nx")'

# bats test_tags=once
@test "a VM is named by its VMM's arguments" {
	observe "report -- sh -c '
		exitgen -q cpuid -n 1 -- -name guest=web,,1,debug-threads=on -uuid ${UUID^^}
		exitgen -q cpuid -n 1 -- -id 100 -name mail,debug-threads=on
		exitgen -q cpuid -n 1 -- --id fire --api-sock /run/x.sock
		exitgen -q cpuid -n 1 -- --api-socket path=/run/cloud/api.sock
		exitgen -q cpuid -n 1 -- run --socket /run/cros.sock
		exitgen -q cpuid -n 1'"
	expect 'report.vms | map([.vm, .vmm]) | sort == [["cloud", "cloud-hypervisor"], ["cros", "crosvm"],
		["exitgen", null], ["fire", "firecracker"], ["mail", "qemu"], ["web,1", "qemu"]]'
	expect 'report.vms[] | select(.vm == "web,1") | .vm_id == $uuid and .uuid == $uuid' --arg uuid "$UUID"
}

# bats test_tags=once
@test "an OpenStack instance has the name and project of its domain's metadata" {
	observe "mkdir -p /run/libvirt/qemu
		echo $(base64 -w0 "$PROJECT/tests/fixtures/nova-status.xml") | base64 -d >/run/libvirt/qemu/instance-0000abcd.xml
		report --vm 'Billing & Tax' -- exitgen cpuid -n 1 -- -name guest=instance-0000abcd -uuid $UUID"
	expect 'report.vms | map([.vm, .display_name, .tenant]) == [["instance-0000abcd", "billing & tax", "finance"]]'
}

# bats test_tags=on:amd
@test "a VM that is gone before kvmlens looks still has its name" {
	observe 'report -- sh -c "kill -STOP \$PPID; exitgen cpuid -n 1 --name brief; kill -CONT \$PPID"'
	expect 'report.vms | map([.vm, .ended]) == [["brief", true]]'
}

# bats test_tags=once
@test "a name at the end of very long arguments is found" {
	observe 'report -- exitgen hlt-vmm --halt 1 -n 1 -- $(seq 3000) -name last'
	expect 'report.vms[0].vm == "last"'
}

# bats test_tags=once
@test "two VMs of one name and UUID stay apart" {
	local twin="exitgen hlt-vmm --halt 0.5 -q -n"
	observe "report -- sh -c '$twin 3 -- -name twin -uuid $UUID & $twin 4 -- -name twin -uuid $UUID; wait'"
	expect '[rows("halt") | [.vm, .exits]] | sort == [["twin", 3], ["twin", 4]]'
	expect 'report.vms | map(.vm_id) | unique | length == 2'
	run lab 'kvmlens stat -- sh -c "exitgen -q cpuid -n 1 --name twin; exitgen -q cpuid -n 2 --name twin"'
	has_line "$output" '^twin\[[0-9]+\] +'"$CPUID"' +1 '
	has_line "$output" '^twin\[[0-9]+\] +'"$CPUID"' +2 '
}

# bats test_tags=once
@test "a hostile name stays text in JSON, CSV and the table" {
	observe "$HOSTILE; report -- exitgen cpuid -n 1 --name \"\$name\""
	expect 'rows | .vm == "=cmd()\u001b[2J\"q\",\nx"'
	run lab "$HOSTILE; kvmlens stat --format csv --reason cpuid -- exitgen -q cpuid -n 1 --name \"\$name\""
	((${#lines[@]} == 2))
	[[ ${lines[1]} == "\"'=cmd()\\x1b[2J\"\"q\"\",\\nx\","* ]]
	run lab "$HOSTILE; kvmlens stat -- exitgen -q io --hang -d 2 --name \"\$name\""
	has_line "$output" '^=cmd\(\)\\x1b\[2J"q",\\nx '
	has_no_line "$output" '[[:cntrl:]]'
}
