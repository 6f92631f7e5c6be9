# shellcheck shell=bash
# The arm64 lab: QEMU. Its root is made of Debian's arm64 packages, with build/arm64 as build/.
# shellcheck disable=SC2154,SC2034 # the variables belong to tools/lab

# shellcheck source=tools/lib/lab-qemu.sh
. "$PROJECT/tools/lib/lab-qemu.sh"

KERNEL_ARCH=arm64

check_options() {
	need qemu-system-aarch64
	[[ -z ${module_options// /} ]] ||
		die "KVM is built in on arm64, so give its options with --append, as in kvm-arm.mode=nvhe"
}

# A program of this machine stands for its arm64 build. Anything else is shown as it is.
take_extra() {
	local path package
	path=$(PATH=$PROJECT/build/arm64:$PATH type -P -- "$1") || path=$1
	[[ -e $path ]] || die "'$1' is neither a program nor a file"
	path=$(realpath "$path")
	[[ $path != "$PROJECT"/* ]] || return 0
	if [[ -f $path && $(head -c 4 "$path" | tr -d '\0') == $'\177ELF' ]] &&
		package=$(dpkg -S "$path" "${path#/usr}" 2>/dev/null | grep -vm 1 '^diversion '; true) && [[ $package ]]; then
		packages+=("${package%%:*}")
	else
		shown+=("$path")
	fi
}

fill_root() {
	local name packages=(busybox-static ncurses-base) shown=("$PROJECT" "$CACHE" "$PWD")
	mkdir -p "$PROJECT/build"
	env -u MAKEFLAGS flock "$PROJECT/build" make -s -C "$PROJECT" -j "$(nproc)" ARCH=arm64 for-lab >&2 ||
		die "the cross build failed; 'make deps' installs what it needs"
	for name in "${extras[@]}"; do take_extra "$name"; done
	! type -P -- "$1" >/dev/null || [[ $1 == sh ]] || take_extra "$1"
	sysroot=$("$PROJECT/tools/sysroot" "${packages[@]}")
	busybox_root "$work/root" "$PROJECT/tools/lib/lab-init" "$sysroot/bin/busybox"
	copy_modules "$work/root" "${QEMU_MODULES[@]}"
	printf '%s\n' "${shown[@]}" | grep -vx / | sort -u >"$work/root/shown"
	echo "root=$(quote "$sysroot") project=$(quote "$PROJECT")" >"$work/root/foreign"
}

start_emulator() {
	start_qemu console=ttyAMA0 qemu-system-aarch64 -M virt,virtualization=on,gic-version=3 -cpu neoverse-n1
}
