# shellcheck shell=bash
# What every script under tools/ needs.

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${KVMLENS_CACHE:-${XDG_CACHE_HOME:-~/.cache}/kvmlens}
PATH=$PATH:/usr/sbin:/sbin
export PROJECT CACHE

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${FAILURE_STATUS:-1}"
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || die "$program is missing; 'make deps' installs it"
	done
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints the arguments so that any POSIX shell reads them back unchanged.
quote() {
	local word
	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# Prints the folder as an initramfs archive.
pack() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

# Makes the folder a root file system that holds busybox and the given script as /init. A third
# argument names another busybox than this machine's.
busybox_root() {
	local root=$1 init=$2 busybox=${3-$(command -v busybox)}
	need busybox cpio
	if ldd "$busybox" &>/dev/null; then
		die "busybox is not the static build; 'make deps' installs it"
	fi
	mkdir -p "$root"/{bin,dev,proc,sys}
	cp "$busybox" "$root/bin/busybox"
	ln -s busybox "$root/bin/sh"
	cp "$init" "$root/init"
	chmod 755 "$root/init"
}
