# shellcheck shell=bash
# Fetches what the peers need and Debian has no package to install for.
# shellcheck source=tools/lib/kernel.sh
. "$PROJECT/tools/lib/kernel.sh"

PEERS_FOLDER=$CACHE/peers
PEERS_SERIES=6.12

# Unpacks the packages into the current folder.
unpack_packages() {
	local package
	apt-get -o "APT::Sandbox::User=$(id -un)" download "$@" || return
	for package in *.deb; do dpkg -x "$package" . && rm "$package" || return; done
}

fetch_kvm_stat() {
	local source=linux-source-$PEERS_SERIES
	[[ ! -e $PEERS_FOLDER/kvm_stat ]] || return 0
	say "taking kvm_stat from $source into $PEERS_FOLDER"
	unpack_packages "$source" &&
		tar -xf "usr/src/$source.tar.xz" --occurrence=1 "$source/tools/kvm/kvm_stat/kvm_stat" &&
		install -D -t "$PEERS_FOLDER" "$source/tools/kvm/kvm_stat/kvm_stat"
}

fetch_peers() (
	kernel_available "$PEERS_SERIES" || return 0
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work" || return
	fetch_kvm_stat || say "going on without kvm_stat"
)
