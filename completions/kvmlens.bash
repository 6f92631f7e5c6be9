# shellcheck shell=bash
# Completion for bash. Commands, options and names all come from kvmlens itself.

_kvmlens_commands() {
	"$@" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# Fails if the option takes no value, and prints nothing if that is a file or free text.
_kvmlens_values() {
	local option=$1 help=$2 kvmlens=$3
	case $option in
	--format) grep -e '--format=' <<<"$help" | grep -oE 'table|json|csv|html|folded' ;;
	--by) grep -e '--by=' <<<"$help" | grep -owE 'vm|vcpu|reason|cause|rip' ;;
	--reason) "$kvmlens" reasons --format csv | awk -F, 'NR > 1 { print $3; print $4 }' ;;
	--part) sed -n 's/.*--part=PART .*: //p' <<<"$help" | sed 's/,\| or//g' ;;
	--sort) sed -n 's/.*--sort=KEY *Order by \(.*\);.*/\1/p' <<<"$help" | sed 's/,\| or//g' ;;
	*) [[ $option == -* ]] && grep -qE -e "^ +($option, --[a-z-]+|(-., )?$option)=" <<<"$help" ;;
	esac
}

_kvmlens() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=("${COMP_WORDS[0]/#\~/$HOME}") words='' help at chosen=''
	# Bash cuts words at an equals sign.
	if [[ $word == = ]]; then word=''; fi
	if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
	for ((at = 1; at < COMP_CWORD; at++)); do
		[[ ${COMP_WORDS[at]} != -- ]] || return 0
		if ((at == ${#command[@]})) && _kvmlens_commands "${command[@]}" | grep -qxF -e "${COMP_WORDS[at]}"; then
			command+=("${COMP_WORDS[at]}")
		fi
	done
	if ((COMP_CWORD == ${#command[@]})) && [[ $word != -* ]]; then
		words=$(_kvmlens_commands "${command[@]}")
	fi
	case ${command[*]:1} in
	'') command+=(top) ;;
	tune) command+=(list) ;;
	esac
	help=$(ARGP_HELP_FMT=rmargin=2000 "${command[@]}" --help 2>/dev/null)

	if [[ $words ]]; then
		:
	elif words=$(_kvmlens_values "$before" "$help" "${command[0]}"); then
		[[ $word != *,* ]] || chosen=${word%,*},
	elif [[ $word == -* ]]; then
		words=$(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")
	elif [[ ${command[*]:1} == 'tune set' || ${command[*]:1} == 'tune try' ]]; then
		words=$("${command[0]}" tune list --format csv 2>/dev/null | sed -nE '1d; s/^(kvm[a-z_]*\.)([a-z_0-9]+),.*/\1\2= \2=/p')
		compopt -o nospace 2>/dev/null
	elif [[ ${command[*]:1} == 'tune apply' ]]; then
		words=$("${command[0]}" advise --rules | grep '^[a-z]')
	fi
	mapfile -t COMPREPLY < <(compgen -P "$chosen" -W "$words" -- "${word#"$chosen"}" | sort -u)
}

complete -o default -F _kvmlens kvmlens
