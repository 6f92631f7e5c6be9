# shellcheck shell=bash
# The Intel lab: Bochs, with an initramfs as the root. lab-relay.c says which port carries what.
# shellcheck disable=SC2154,SC2034 # the variables belong to tools/lab

# shellcheck source=tools/lib/lab-files.sh
. "$PROJECT/tools/lib/lab-files.sh"
# shellcheck source=tools/lib/lab-pvh.sh
. "$PROJECT/tools/lib/lab-pvh.sh"

# Instructions in one second of the lab's clock, and so also the rate of its TSC.
IPS=100000000

KERNEL_OPTIONS=(
	'console=ttyS0,115200' quiet
	8250.nr_uarts=1 # the other ports are the relay's
	panic=-1 reboot=t # a triple fault, at which Bochs stops
	tsc=reliable "tsc_early_khz=$((IPS / 1000))" # CPUID claims 3.5 GHz
	'clearcpuid=xsaves,xsavec' # Bochs gets their size wrong, and the kernel would drop XSAVE
	pti=off # saves time, as it skips a search for writable code
	"${QUICK_BOOT[@]}"
)

check_options() {
	[[ -z $icount ]] || die "--icount does not work in the Intel lab"
	((${#shares[@]} == 0)) || die "--share does not work in the Intel lab; --with copies files in"
	((memory >= 256 && memory <= 2048)) || die "the Intel lab takes 256 to 2048 MB of memory"
	need bochs cc ld objcopy readelf
}

# The kernel searches all symbols of a module once for each of its functions, which takes seconds
# here. These name nothing that can be traced. The signature, also slow, goes with them.
trim_modules() {
	local module
	for module in "$1"/modules/*.ko; do
		objcopy --wildcard \
			--strip-unneeded-symbol=__{pfx,kstrtab,ksymtab,crc,UNIQUE_ID}'*' "$module"
	done
}

fill_root() {
	local root=$work/root name
	busybox_root "$root" "$PROJECT/tools/lib/lab-bochs-init"
	lay_out_root "$root"
	mkdir -p "$root$PWD"
	copy_modules "$root" kvm_intel
	trim_modules "$root"
	copy_terminfo "$root"
	cc -O2 -D_GNU_SOURCE -o "$root/lab-relay" "$PROJECT/tools/lib/lab-relay.c" -lutil ||
		die "cannot build the relay"
	copy_libraries "$root" "$root/lab-relay"
	for name in kvmlens exitgen "$1"; do
		if find_program "$name" >/dev/null; then copy_in "$root" "$name"; fi
	done
	for name in "${extras[@]}"; do copy_in "$root" "$name"; done
}

# Paths are relative to the work folder, since this format cannot quote every name.
print_configuration() {
	cat <<EOF
display_library: term
cpu: model=corei7_skylake_x, count=$cpus, ips=$IPS, reset_on_triple_fault=0
memory: guest=$memory, host=$memory
clock: sync=slowdown, time0=utc
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/vgabios/vgabios.bin
vga: update_freq=1
optramimage1: file=ram, address=$(printf '%#x' "$RAM_START")
floppya: 1_44=floppy, status=inserted
boot: floppy
com1: enabled=1, mode=file, dev=console-link
com2: enabled=1, mode=term, dev=stdin
com3: enabled=1, mode=term, dev=orders
com4: enabled=1, mode=file, dev=control/status
parport1: enabled=1, file=stdout
parport2: enabled=1, file=stderr
speaker: enabled=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
error: action=ignore
info: action=ignore
EOF
}

# Bochs hands out its memory in blocks, in order of first use, but loads an image as if they were
# in address order. Touching them in that order before anything runs makes it true.
print_debugger_commands() {
	local address
	for ((address = RAM_START; address < RAM_END + 0x20000; address += 0x20000)); do
		printf 'xp /1bx %#x\n' "$address"
	done
	printf '%s\n' continue quit
}

follow_window_size() {
	local size known=''
	while size=$(stty size </dev/tty); do
		[[ $size == "$known" ]] || echo "size $size"
		known=$size
		sleep 0.5
	done
}

# A serial line has no end of file, so the relay is told after how many bytes it comes.
connect_input() {
	if [[ $terminal ]]; then
		saved_terminal=$(stty -g)
		stty raw -echo
		follow_window_size >&"$orders" &
		cat <&0 >"$work/stdin" &
	elif [[ -t 0 ]]; then
		echo 'end 0' >&"$orders"
	else
		mkfifo "$work/copy"
		{ echo "end $(wc -c)"; } <"$work/copy" >&"$orders" &
		tee "$work/copy" <&0 >"$work/stdin" &
	fi
}

start_emulator() {
	local orders
	make_boot_images "$work" "$work/initrd" "${KERNEL_OPTIONS[*]}$append"
	((RAM_END * 2 < memory << 20)) || die "the files do not fit in $memory MB of memory"
	print_configuration >"$work/bochsrc"
	print_debugger_commands >"$work/debugger"
	: >"$console" || die "cannot write to $console"
	ln -s "$(realpath "$console")" "$work/console-link"

	mkfifo "$work"/{stdin,stdout,stderr,orders}
	exec {orders}<>"$work/orders"
	connect_input
	cat "$work/stdout" &
	relays+=($!)
	cat "$work/stderr" >&2 &
	relays+=($!)
	# Bochs opens an output only at its first byte. Descriptors 3 and 4 end the relays even if
	# that never comes.
	env -C "$work" --ignore-signal=PIPE TERM=vt100 \
		timeout --foreground -k 0.2 "$limit" bochs -f bochsrc -rc debugger \
		</dev/null &>"$work/bochs.out" 3>"$work/stdout" 4>"$work/stderr" &
	emulator=$!
}
