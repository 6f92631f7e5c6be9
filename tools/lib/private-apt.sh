# shellcheck shell=bash
# Lets apt see other suites and architectures. The system's own apt state is left alone.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# Takes a name for the state, an architecture, and lines of "MIRROR SUITE". Sets APT_OPTIONS.
use_private_apt() {
	local state=$CACHE/$1 arch=$2 sources=$3 stamp lock
	[[ $sources ]] || return
	stamp=fetched-$(cksum <<<"$sources" | tr ' ' -)
	mkdir -p "$state"/{lists/partial,archives/partial,no-parts}
	APT_OPTIONS=(-o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/no-parts"
		-o Dir::State::status=/dev/null -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -c "$state/apt.conf")
	exec {lock}>"$state/lock"
	flock "$lock"
	if [[ -z $(find "$state" -maxdepth 1 -name "$stamp" -mtime 0) ]]; then
		rm -f "$state"/fetched*
		# The system's hooks would work on the system's state.
		printf '%s\n' '#clear APT::Update;' "APT::Sandbox::User \"$(id -un)\";" \
			'Acquire::Languages "none";' >"$state/apt.conf"
		# shellcheck disable=SC2001 # for each line
		sed "s,.*,deb [arch=$arch signed-by=$DEBIAN_KEYRING] & main," <<<"$sources" >"$state/sources.list"
		say "reading the package lists for $arch"
		apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update >&2 ||
			say "some package lists could not be fetched; going on with the others"
		! compgen -G "$state/lists/*Packages*" >/dev/null || touch "$state/$stamp"
	fi
	exec {lock}>&-
}

# The system's own suites of Debian, for an architecture.
use_own_suites() {
	# shellcheck disable=SC2016 # the dollars are apt's
	use_private_apt "apt-$1" "$1" "$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | sort -u)"
}

# Takes an architecture, and the names of suites on the system's mirror.
use_other_suites() {
	local arch=$1 mirror
	shift
	# shellcheck disable=SC2016 # the dollar is apt's
	read -r mirror < <(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian') || return
	use_private_apt "apt-others-$arch" "$arch" "$(printf "${mirror//%/%%} %s\n" "$@")"
}
