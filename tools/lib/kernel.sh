# shellcheck shell=bash
# Finds, downloads and caches the kernels that the lab and its guests boot.

# shellcheck source=tools/lib/kernel-packages.sh
. "$PROJECT/tools/lib/kernel-packages.sh"

# Kernel options that only save time. The first skips a search for writable code.
# shellcheck disable=SC2034 # for those that boot one
QUICK_BOOT=(
	rodata=off init_on_alloc=0 cryptomgr.notests
	"initcall_blacklist=$(printf %s, jent_mod_init trace_eval_init init_blk_tracer \
		ftrace_check_for_weak_functions load_system_certificate_list)bpf_tcp_ca_kfunc_init"
)

kernel_folder() {
	if [[ $KERNEL_ARCH == amd64 ]]; then echo "$CACHE/kernel-$1"; else echo "$CACHE/kernel-$1-$KERNEL_ARCH"; fi
}

kernel_available() {
	[[ -d $(kernel_folder "$1") ]] || find_kernel_package "$1"
}

default_kernel() {
	if kernel_available 6.12; then echo 6.12; else echo host; fi
}

download_kernel() {
	local unpacked
	find_kernel_package "$1" ||
		die "apt offers no Debian kernel $1 here; try 'apt-get update', or the kernel 'host'"
	need depmod
	unpacked=$(mktemp -d "$CACHE/download.XXXXXX")
	say "downloading $PACKAGE into $CACHE (once)"
	if ! (cd "$unpacked" && unpack_kernel_package) >&2; then
		rm -rf "$unpacked"
		die "could not fetch $PACKAGE"
	fi
	chmod 755 "$unpacked"
	mv -T "$unpacked" "$(kernel_folder "$1")"
}

# Sets KERNEL_ROOT, KERNEL_RELEASE and KERNEL_IMAGE from a series, a release, "oldest", "newest",
# "host", or a folder laid out like an unpacked kernel package.
find_kernel() {
	local images lock
	if [[ $1 == host ]]; then
		KERNEL_ROOT=/
		images=("/boot/vmlinuz-$(uname -r)")
	elif [[ $1 == */* ]]; then
		KERNEL_ROOT=$(realpath "$1")
		images=("$KERNEL_ROOT"/boot/vmlinuz-*)
	else
		[[ $1 =~ ^(oldest|newest|[0-9]+\.[0-9][-+.a-z0-9]*)$ ]] ||
			die "a kernel is oldest, newest, host, a version or a path with a slash, not '$1'"
		KERNEL_ROOT=$(kernel_folder "$1")
		mkdir -p "$CACHE"
		exec {lock}>"$CACHE/lock-$1-$KERNEL_ARCH"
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
