# shellcheck shell=bash
# Finds, downloads and caches the kernels that the lab and its guests boot.

# Kernel options that only save time. The first skips a search for writable code.
# shellcheck disable=SC2034 # for those that boot one
QUICK_BOOT=(
	rodata=off init_on_alloc=0 cryptomgr.notests
	"initcall_blacklist=$(printf %s, jent_mod_init trace_eval_init init_blk_tracer \
		ftrace_check_for_weak_functions load_system_certificate_list)bpf_tcp_ca_kfunc_init"
)

# Prints the package that holds the newest Debian kernel of a series such as 6.12.
kernel_package() {
	command -v apt-cache >/dev/null || return 1
	# Not in a pipe: grep stops at its match, and apt-cache could then die of SIGPIPE.
	grep -m1 -oP "Depends: \\Klinux-image-\\Q$1\\E\\.\\d.*" \
		<<<"$(LC_ALL=C apt-cache depends "linux-image-$1-amd64" linux-image-amd64 2>/dev/null)"
}

kernel_available() {
	[[ -d $CACHE/kernel-$1 ]] || kernel_package "$1" >/dev/null
}

default_kernel() {
	if kernel_available 6.12; then echo 6.12; else echo host; fi
}

download_kernel() {
	local series=$1 package unpacked
	package=$(kernel_package "$series") ||
		die "apt offers no Debian kernel $series here; try 'apt-get update', or the kernel 'host'"
	need depmod
	unpacked=$(mktemp -d "$CACHE/download.XXXXXX")
	say "downloading $package into $CACHE (once)"
	if ! (
		cd "$unpacked" &&
			apt-get -o "APT::Sandbox::User=$(id -un)" download "$package" &&
			say "unpacking $package" &&
			dpkg -x ./*.deb . && rm ./*.deb &&
			{ [[ -d lib ]] || ln -s usr/lib lib; } &&
			depmod -b . "${package#linux-image-}"
	) >&2; then
		rm -rf "$unpacked"
		die "could not fetch $package"
	fi
	chmod 755 "$unpacked"
	mv -T "$unpacked" "$CACHE/kernel-$series"
}

# Sets KERNEL_ROOT, KERNEL_RELEASE and KERNEL_IMAGE from a series, the word "host", or a folder
# laid out like an unpacked kernel package.
find_kernel() {
	local images lock
	if [[ $1 == host ]]; then
		KERNEL_ROOT=/
		images=("/boot/vmlinuz-$(uname -r)")
	elif [[ $1 == */* ]]; then
		KERNEL_ROOT=$(realpath "$1")
		images=("$KERNEL_ROOT"/boot/vmlinuz-*)
	else
		KERNEL_ROOT=$CACHE/kernel-$1
		mkdir -p "$CACHE"
		exec {lock}>"$CACHE/lock"
		flock "$lock"
		[[ -d $KERNEL_ROOT ]] || download_kernel "$1"
		exec {lock}>&-
		images=("$KERNEL_ROOT"/boot/vmlinuz-*)
	fi
	KERNEL_IMAGE=${images[0]}
	KERNEL_RELEASE=${KERNEL_IMAGE##*/vmlinuz-}
	[[ -r $KERNEL_IMAGE ]] || die "cannot read the kernel image $KERNEL_IMAGE"
}

# Copies the named modules, and those they need, to ROOT/modules, numbered in loading order.
copy_modules() {
	local root=$1 order=10 path target
	shift
	need modprobe
	mkdir -p "$root/modules"
	while read -r path; do
		target=${path##*/}
		target=$root/modules/$((order++))-${target%%.ko*}.ko
		case $path in
		*.xz) xz -dc "$path" ;;
		*.zst) zstd -qdc "$path" ;;
		*) cat "$path" ;;
		esac >"$target"
	done < <(modprobe -C /dev/null -d "$KERNEL_ROOT" -S "$KERNEL_RELEASE" --show-depends -a "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
}
