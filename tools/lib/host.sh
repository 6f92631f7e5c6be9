# shellcheck shell=bash
# Whether this host's own KVM can be profiled.

KVMLENS=$PROJECT/build/kvmlens

# The first check that fails, or nothing. Asks for root only if that is all that is missing.
obstacle() {
	local failures
	failures=$("$KVMLENS" doctor --format csv | grep '^[^,]*,fail,' || true)
	if [[ $failures == privileges,* && $failures != *$'\n'* ]] && ((EUID)) && command -v sudo >/dev/null; then
		say "this host has KVM, and watching it takes root"
		failures=$(as_root "$KVMLENS" doctor --format csv | grep '^[^,]*,fail,' || true)
		sudo -n true 2>/dev/null || failures='privileges,fail,sudo was refused'
	fi
	echo "${failures%%,*}"
}
