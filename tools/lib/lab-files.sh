# shellcheck shell=bash
# Copies files of this machine into a root, at the same paths, for a lab that cannot share them.

# Gives a busybox root the usual folders, with /bin and its kin as links into /usr.
lay_out_root() {
	local root=$1 name
	mkdir -p "$root"/{etc,root,run,tmp,var/tmp,usr/{sbin,lib,lib64}}
	chmod 1777 "$root/tmp" "$root/var/tmp"
	mv "$root/bin" "$root/usr"
	for name in bin sbin lib lib64; do ln -s "usr/$name" "$root/$name"; done
	printf '%s:x:%d:%d::%s:/bin/sh\n' root 0 0 /root nobody 65534 65534 / >"$root/etc/passwd"
	printf '%s:x:%d:\n' root 0 nogroup 65534 >"$root/etc/group"
}

copy_path() {
	local root=$1 path
	path=$(realpath -s "$2")
	mkdir -p "$root${path%/*}"
	# Without --remove-destination, a copy of sh would go through the link and replace busybox.
	cp -RHT --preserve=mode --remove-destination "$path" "$root$path" || die "cannot copy $path"
}

copy_libraries() {
	local root=$1 library
	for library in $(ldd "$2" 2>/dev/null | grep -oP '(^\t|=> )\K/\S+'); do
		[[ -e $root$library ]] || copy_path "$root" "$library"
	done
}

# Prints the path of a program on the lab's PATH.
find_program() {
	PATH=$PROJECT/build:$PATH type -P -- "$1"
}

# Copies a program, file or folder; a program brings its libraries or its interpreter.
copy_in() {
	local root=$1 path interpreter argument
	path=$(find_program "$2") || path=$2
	[[ -e $path ]] || die "'$2' is neither a program nor a file"
	copy_path "$root" "$path"
	[[ -f $path && -x $path ]] || return 0
	copy_libraries "$root" "$path"
	read -r interpreter argument _ < <(sed -n '1s/^#!//p;q' "$path") || return 0
	[[ $interpreter != */env ]] || interpreter=$argument
	if find_program "$interpreter" >/dev/null; then copy_in "$root" "$interpreter"; fi
}

copy_terminfo() {
	local root=$1 name path
	for name in dumb linux vt100 {xterm,screen,tmux}{,-256color} "${TERM:-dumb}"; do
		for path in {/etc,/lib,/usr/share}/terminfo/"${name:0:1}/$name"; do
			[[ ! -f $path || -e $root$path ]] || copy_path "$root" "$path"
		done
	done
}
