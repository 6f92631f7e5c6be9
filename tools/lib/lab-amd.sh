# shellcheck shell=bash
# The AMD lab: QEMU, with all of this machine's files.
# shellcheck disable=SC2154,SC2034 # the variables belong to tools/lab

# shellcheck source=tools/lib/lab-qemu.sh
. "$PROJECT/tools/lib/lab-qemu.sh"

check_options() {
	need qemu-system-x86_64
}

fill_root() {
	busybox_root "$work/root" "$PROJECT/tools/lib/lab-init"
	copy_modules "$work/root" "${QEMU_MODULES[@]}" kvm_amd
}

start_emulator() {
	local cpu=max,la57=off
	# QEMU copies strings a byte at a time.
	[[ $icount ]] || cpu+=,erms=off,fsrm=off
	start_qemu 'console=ttyS0 tsc=reliable' qemu-system-x86_64 -cpu "$cpu"
}
