#!/usr/bin/env bats
# Holds the manual against the program. tests/lab/docs.bats runs the live commands on real KVM.
# shellcheck disable=SC2013 # a link is one word

setup() {
	PROJECT=$BATS_TEST_DIRNAME/../..
	load ../assert
	PATH=$PROGRAMS:$PROJECT/build:$PATH
	load ../docs
}

# So that no example can change this machine.
without_privileges() {
	if ((EUID)); then "$@"; else setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; fi
}

@test "each command shown works on a recording, or gets as far as asking for privileges" {
	local command count=0
	cd "$BATS_TEST_TMPDIR"
	cp "$PROGRAMS/kvmlens" .
	"$PROJECT/build/benchmarks/long_recording" made-up.kvl 1500 2 1 1
	chmod -R a+rX .
	while read -r command; do
		mkdir -m 777 "$((++count))" && cd "$count"
		(umask 022 && eval "$(inputs_of "$command")")
		run without_privileges env PATH="..:$PATH" timeout 20 bash -o pipefail -c "$command" </dev/null
		echo "$command: $status: ${output:0:400}"
		if reads_recording "$command"; then
			((status == 0))
		else
			((status < 4))
			# Which parameters exist depends on the machine.
			((status != 2)) || [[ $output =~ 'is not loaded'|'does not have it'|'only when its module' ]]
		fi
		cd ..
	done < <(shown_commands)
	((count > 60))
}

@test "each option is on its command's manual page, and somewhere in the docs" {
	local words option page count=0 docs
	docs=$(cat "$PROJECT"/docs/*.md)
	while read -ra words; do
		page=$(sed 's/\\f[BIRP]//g; s/\\-/-/g' "$PROJECT/build/man/kvmlens$(printf -- -%s "${words[@]}").1")
		[[ $page == *'.SH EXAMPLES'* ]]
		for option in $(kvmlens "${words[@]}" --help | sed -nE 's/^ {2}(-., | {4})(--[a-z-]+).*/\2/p'); do
			echo "${words[*]} $option"
			[[ $page == *"$option"* ]]
			[[ $docs =~ ${option}[^a-z-] ]]
			((++count))
		done
	done < <(all_commands)
	((count > 150))
}

@test "each link leads to a file and a heading, and the README lists each page" {
	local page link file
	for page in "$PROJECT"/README.md "$PROJECT"/docs/*.md; do
		[[ $page == */README.md ]] || grep -qF "(docs/${page##*/})" "$PROJECT/README.md" || { echo "$page" && false; }
		for link in $(grep -oP '\]\(\K(?!https?:)[^)]+' "$page"); do
			echo "$page: $link"
			file=${page%/*}/${link%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]]
			[[ $link != *'#'* ]] || sed -nE 's/^#+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -d "\`,'.:" | grep -qxF "${link#*#}"
		done
	done
}
