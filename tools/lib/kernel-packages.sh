# shellcheck shell=bash
# Finds and unpacks Debian's kernel packages.

# shellcheck source=tools/lib/private-apt.sh
. "$PROJECT/tools/lib/private-apt.sh"

# Searched for a kernel that the system's own suites lack.
: "${KVMLENS_KERNEL_SUITES:=oldoldstable oldstable stable stable-backports unstable}"
# As Debian names it. A lab of another architecture changes it.
if [[ $HOSTTYPE == aarch64 ]]; then OWN_ARCH=arm64; else OWN_ARCH=amd64; fi
KERNEL_ARCH=$OWN_ARCH

# Prints the package for "oldest", "newest", a series or a release, among those that apt now sees.
pick_kernel_package() {
	local order=-Vr pattern=.
	case $1 in
	oldest) order=-V ;;
	newest) ;;
	*) pattern="^linux-image-\\Q${1%-"$KERNEL_ARCH"}\\E[-.+]" ;;
	esac
	# Not in a pipe: grep stops at its match, and sort could then die of SIGPIPE.
	grep -m1 -P "$pattern" <<<"$(apt-cache "${APT_OPTIONS[@]}" pkgnames linux-image- |
		grep -E '^linux-image-[0-9]+\.[0-9]+\.[0-9]+(-[0-9]+|\+deb[0-9.]+)?-'"$KERNEL_ARCH\$" | sort "$order")"
}

# Sets PACKAGE, and the APT_OPTIONS under which apt knows it.
find_kernel_package() {
	APT_OPTIONS=()
	command -v apt-cache >/dev/null || return
	[[ $KERNEL_ARCH == "$OWN_ARCH" ]] || use_own_suites "$KERNEL_ARCH" || return
	if [[ $1 != oldest && $1 != newest ]] && PACKAGE=$(pick_kernel_package "$1"); then return; fi
	# shellcheck disable=SC2086 # a list of words
	use_other_suites "$KERNEL_ARCH" $KVMLENS_KERNEL_SUITES && PACKAGE=$(pick_kernel_package "$1")
}

# Unpacks PACKAGE into the current folder.
unpack_kernel_package() {
	local release=${PACKAGE#linux-image-} parts archive
	# From 6.19 the image and the modules are packages of their own.
	mapfile -t parts < <(LC_ALL=C apt-cache "${APT_OPTIONS[@]}" depends "$PACKAGE" |
		grep -oP "Depends: \\Klinux-(base|binary|modules)-\\Q$release\\E$" | sort -u)
	apt-get "${APT_OPTIONS[@]}" -o "APT::Sandbox::User=$(id -un)" download "$PACKAGE" \
		"${parts[@]}" || return
	say "unpacking $PACKAGE"
	for archive in ./*.deb; do
		# No lab has the hardware of these drivers, and depmod would read them all.
		dpkg --fsys-tarfile "$archive" | tar -x --exclude='*/kernel/sound' \
			--exclude='*/kernel/drivers/'{gpu,media,iio,infiniband,staging,net/ethernet,net/wireless} &&
			rm "$archive" || return
	done
	[[ -d lib ]] || ln -s usr/lib lib
	# The newest packages leave it to their scripts to put the image there.
	[[ -d boot ]] ||
		{ mkdir boot && ln -s "../lib/modules/$release/vmlinuz" "boot/vmlinuz-$release"; }
	depmod -b . "$release"
}
