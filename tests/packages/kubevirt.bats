#!/usr/bin/env bats
# The image and the DaemonSet, as namespaces, a chroot and capabilities in both labs.
# shellcheck disable=SC2016 # the dollars are jq's and the lab's

load ../lab/lab
load ../manifest

CONTAINERFILE=$PROJECT/deploy/kubevirt/Containerfile
UUID=5d307ca9-b3ef-428c-8861-06e72d69f223

# Prints the variables that pod.sh wants.
describe_pod() {
	local added
	manifest '$container.securityContext.capabilities.drop == ["ALL"]' >/dev/null
	added=$(manifest '$container.securityContext.capabilities.add[] | "cap_" + ascii_downcase')
	quote export "CONTEXT=$PROJECT/build/static" \
		"COPIES=$(awk '$1 == "COPY" { print $2 ":" $3 }' "$CONTAINERFILE")" \
		"ENVIRONMENT=$(sed -n 's/^ENV //p' "$CONTAINERFILE")" \
		"ENTRYPOINT=$(sed -n 's/^ENTRYPOINT //p' "$CONTAINERFILE" | jq -r '.[0]')" \
		"DROPPED=$(capsh --decode=1ffffffffff | cut -d= -f2 | tr , '\n' | grep -vxF "$added" | paste -sd,)" \
		"USER_ID=$(manifest '$container.securityContext.runAsUser')" \
		"ROOT_MODE=$(manifest 'if $container.securityContext.readOnlyRootFilesystem then "ro" else "rw" end')" \
		"NAMESPACES=$(manifest '[if $pod.hostPID then empty else "--pid --fork" end,
			if $pod.hostNetwork then empty else "--net" end] | join(" ")')" \
		"VOLUMES=$(manifest '$container.volumeMounts[] | . as $mount | $pod.volumes[]
			| select(.name == $mount.name)
			| "\(.hostPath.path):\($mount.mountPath):\(if $mount.readOnly then "ro" else "rw" end)"')"
}

# The VM is as virt-launcher has it: another user's, in a pid namespace of its own.
launch_vm() {
	echo "cp '$PROJECT/build/static/exitgen' /run/qemu-kvm; chmod 666 /dev/kvm
		/usr/bin/unshare --pid --fork --net --mount-proc /usr/bin/setpriv --reuid 107 --regid 107 \
			--clear-groups /run/qemu-kvm $* -- -name guest=shop_cart-0,debug-threads=on -uuid $UUID \
			-object secret,id=masterKey0,file=/var/run/kubevirt-private/libvirt/qemu/master-key.aes"
}

setup() {
	POD="$BATS_TEST_DIRNAME/pod.sh"
	with_lab --with={capsh,setpriv,"$POD"} --with="$PROJECT"/build/static/{kvmlens,exitgen,NOTICES}
}

@test "$LAB_VENDOR: the pod names and counts a VM, and drops CAP_SYS_ADMIN" {
	local port page
	port=$(manifest '$container.ports[0].containerPort')
	page=$(lab "$(describe_pod)
		background sh '$POD' $(manifest '$container.args | @sh')
		pod=\$!
		get() { busybox nsenter -t \$pod -n busybox wget -qO- http://127.0.0.1:$port\$1; }
		ready() { get $(manifest '$container.readinessProbe.httpGet.path') 2>/dev/null | grep -q ok; }
		eventually ready || { cat /run/background.log >&2; exit 1; }
		$(launch_vm cpuid -n 700 --vcpus 2 --linger 1 --quiet)
		get /metrics
		grep ^Cap /proc/\$pod/status")
	has_line "$page" "^kvmlens_exits_total.vm=\"shop_cart-0\",vm_id=\"$UUID\",reason=\"$CPUID\"} 1400$"
	has_line "$page" '^kvmlens_vm_info.*display_name="cart-0",tenant="shop",platform="kubevirt"'
	has_line "$page" "^kvmlens_thunk_hits_total.vm=\"shop_cart-0\".*\"$CPUID\"} 1400$"
	has_line "$page" '^kvmlens_cpu_seconds_total.vm="shop_cart-0".*"vcpu"} [0.]*[1-9]'
	has_no_line "$page" '^kvmlens_lost_total.* [1-9]'
	has_line "$page" '^CapBnd:.0000008400200000'
	has_line "$page" '^CapPrm:.0000008400000000'
}

@test "$LAB_VENDOR: a command run in the pod sees causes and guest addresses" {
	observe "$(describe_pod)
		vm_of_pod() { $(launch_vm port --port 0x70 --forever --rate 200 --quiet); }
		background vm_of_pod
		eventually busybox pidof qemu-kvm >/dev/null
		busybox pidof qemu-kvm >>/run/background
		sh '$POD' stat -d 1 --by vm,cause,rip --format json"
	expect 'report.vms | map([.display_name, .tenant]) == [["cart-0", "shop"]]'
	expect '[rows | select(.cause == "0x70" and .rip != null).exits] | add > 0'
}
