# shellcheck shell=bash
# Reads and types on a screen in tmux. The test file defines on_screen, which runs a tmux command.

press() {
	on_screen send-keys "$@"
}

# Waits for the screen to match a Perl expression, in which ^ and $ stand at each line's ends.
sees() {
	local give_up=$((SECONDS + 30 * ${SLOWNESS:-1}))
	while ((SECONDS < give_up)); do
		sleep "${PATIENCE:-0.2}"
		screen=$(on_screen capture-pane -p "${@:2}")
		LC_ALL=C.UTF-8 grep -qzP -- "(?m)$1" <<<"$screen" && return
	done
	printf 'never saw /%s/ on:\n%s\n' "$1" "$screen"
	return 1
}
