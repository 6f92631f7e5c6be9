# shellcheck shell=bash
# Finds and unpacks Debian's kernel packages. The system's own apt state is left alone.

# Searched for a kernel that the system's own suites lack.
: "${KVMLENS_KERNEL_SUITES:=oldoldstable oldstable stable stable-backports unstable}"
PRIVATE_APT=$CACHE/apt
DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
KERNEL_PACKAGE='^linux-image-[0-9]+\.[0-9]+\.[0-9]+(-[0-9]+|\+deb[0-9.]+)?-amd64$'

# Gives apt the lists of those suites, from the system's mirror and with a state of its own.
use_other_suites() {
	local mirror suite lock
	# shellcheck disable=SC2016 # the dollar is apt's
	read -r mirror < <(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian') || return
	mkdir -p "$PRIVATE_APT"/{lists/partial,no-parts}
	APT_OPTIONS=(-o "Dir::Etc::SourceList=$PRIVATE_APT/sources.list"
		-o "Dir::Etc::SourceParts=$PRIVATE_APT/no-parts" -o Dir::State::status=/dev/null
		-o "Dir::State::Lists=$PRIVATE_APT/lists" -o "Dir::Cache=$PRIVATE_APT"
		-c "$PRIVATE_APT/apt.conf")
	exec {lock}>"$PRIVATE_APT/lock"
	flock "$lock"
	if [[ -z $(find "$PRIVATE_APT" -maxdepth 1 -name "fetched $KVMLENS_KERNEL_SUITES" -mtime 0) ]]; then
		rm -f "$PRIVATE_APT"/fetched*
		# The system's hooks would work on the system's state.
		printf '%s\n' '#clear APT::Update;' "APT::Sandbox::User \"$(id -un)\";" \
			'Acquire::Languages "none";' >"$PRIVATE_APT/apt.conf"
		for suite in $KVMLENS_KERNEL_SUITES; do
			echo "deb [arch=amd64 signed-by=$DEBIAN_KEYRING] $mirror $suite main"
		done >"$PRIVATE_APT/sources.list"
		say "reading the package lists of $KVMLENS_KERNEL_SUITES"
		apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update >&2 ||
			say "some package lists could not be fetched; going on with the others"
		! compgen -G "$PRIVATE_APT/lists/*Packages*" >/dev/null ||
			touch "$PRIVATE_APT/fetched $KVMLENS_KERNEL_SUITES"
	fi
	exec {lock}>&-
}

# Prints the package for "oldest", "newest", a series or a release, among those that apt now sees.
pick_kernel_package() {
	local order=-Vr pattern=.
	case $1 in
	oldest) order=-V ;;
	newest) ;;
	*) pattern="^linux-image-\\Q${1%-amd64}\\E[-.+]" ;;
	esac
	# Not in a pipe: grep stops at its match, and sort could then die of SIGPIPE.
	grep -m1 -P "$pattern" <<<"$(apt-cache "${APT_OPTIONS[@]}" pkgnames linux-image- |
		grep -E "$KERNEL_PACKAGE" | sort "$order")"
}

# Sets PACKAGE, and the APT_OPTIONS under which apt knows it.
find_kernel_package() {
	APT_OPTIONS=()
	command -v apt-cache >/dev/null || return
	if [[ $1 != oldest && $1 != newest ]] && PACKAGE=$(pick_kernel_package "$1"); then return; fi
	use_other_suites && PACKAGE=$(pick_kernel_package "$1")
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
		dpkg -x "$archive" . && rm "$archive" || return
	done
	[[ -d lib ]] || ln -s usr/lib lib
	# The newest packages leave it to their scripts to put the image there.
	[[ -d boot ]] ||
		{ mkdir boot && ln -s "../lib/modules/$release/vmlinuz" "boot/vmlinuz-$release"; }
	depmod -b . "$release"
}
