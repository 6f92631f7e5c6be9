# shellcheck shell=bash
# What the two labs on QEMU share. They see this machine's files over 9p.
# shellcheck disable=SC2154,SC2034 # the variables belong to tools/lab

QEMU_MODULES=(virtio_pci virtio_console 9pnet_virtio 9p overlay)

# QEMU reads a doubled comma as a literal one.
add_share() {
	local where=path=${2//,/,,},mount_tag=$1
	qemu+=(-virtfs "local,$where,security_model=none,multidevs=remap${3-}")
}

connect_terminal() {
	stty size >"$work/control/size"
	saved_terminal=$(stty -g)
	while sleep 0.5; do
		stty size </dev/tty >"$work/size" && mv "$work/size" "$work/control/size"
	done &
	qemu+=(-chardev 'stdio,id=tty,signal=off' -device 'virtconsole,chardev=tty')
}

connect_pipes() {
	local stream
	qemu+=(-chardev 'stdio,id=stdin' -device 'virtserialport,chardev=stdin,name=stdin')
	for stream in stdout stderr; do
		mkfifo "$work/$stream"
		qemu+=(-chardev "file,id=$stream,path=$work/$stream"
			-device "virtserialport,chardev=$stream,name=$stream")
	done
	cat "$work/stdout" &
	relays+=($!)
	cat "$work/stderr" >&2 &
	relays+=($!)
}

# Takes options of the kernel, and then QEMU with its machine.
start_qemu() {
	local options=$1 index quick=''
	shift
	# QEMU translates a program again at each new address. Where instructions are counted, the
	# kernel is left as it is.
	[[ $icount ]] || quick=" norandmaps ${QUICK_BOOT[*]}"
	((!spare_cpus)) || quick+=" maxcpus=$cpus"
	# With a thread per CPU, QEMU can run stale code while the kernel patches its own text, as
	# it does for every hook, and the kernel dies on a leftover int3.
	qemu=("$@" -accel 'tcg,thread=single' -m "$memory"
		-nodefaults -nic none -display none -no-reboot
		-kernel "$KERNEL_IMAGE" -initrd "$work/initrd"
		-serial "file:$console" -device virtio-serial
		-append "$options quiet panic=-1$quick$append")
	if [[ $icount ]]; then
		qemu+=(-smp $((1 + spare_cpus)) -icount 'shift=0,sleep=off')
	else
		qemu+=(-smp $((cpus + spare_cpus)))
	fi
	add_share root / ,readonly=on
	add_share control "$work/control"
	for index in "${!shares[@]}"; do add_share "share$index" "${shares[index]}"; done

	if [[ $terminal ]]; then
		connect_terminal
		timeout --foreground "$limit" "${qemu[@]}" <&0 &
	else
		connect_pipes
		if [[ -t 0 ]]; then exec </dev/null; fi
		timeout --foreground "$limit" "${qemu[@]}" <&0 >/dev/null &
	fi
	emulator=$!
}
