# shellcheck shell=bash
# The commands that the manual and --help show.
# shellcheck disable=SC2013,SC2016,SC2028 # file names here are single words, and scripts are text

# Each command of kvmlens, as words.
all_commands() {
	local name
	(($# == 0)) || echo "$*"
	for name in $(kvmlens "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		all_commands "$@" "$name"
	done
}

shown_commands() {
	local words
	{
		sed -n '/^```\(sh\|console\)/,/^```$/p' "$PROJECT"/README.md "$PROJECT"/docs/*.md
		# shellcheck disable=SC2016 # backquotes
		grep -o '`kvmlens[^`]*`' "$PROJECT/docs/peers.md" | tr -d '`'
		all_commands | while read -ra words; do kvmlens "${words[@]}" --help | sed -n 's/^  kvm/kvm/p'; done
	} | sed -nE 's/ +#.*//; s/^(\$ )?(sudo )?(build\/)?(kvmlens( .*)?)$/\4/p' | sort -u
}

# A script that makes, in the current folder, the files that a command reads.
inputs_of() {
	local file
	for file in $(sed -E 's/\$\([^)]*\)//; s/(-o|--record) +[^ ]+//' <<<"$1" | grep -oE '[^ /]+\.kvl'); do
		echo "cp ../made-up.kvl $file"
	done
	for file in $(grep -oP -- '--guest-symbols \K\S+' <<<"$1"); do echo "exitgen --map >$file"; done
	for file in $(grep -oP ' \K\./\S+' <<<"$1"); do
		echo "printf '#!/bin/sh\nexitgen -q hlt -n 20; echo 1\n' >$file; chmod +x $file"
	done
}

reads_recording() {
	[[ $(inputs_of "$1") == *.kvl* ]]
}
