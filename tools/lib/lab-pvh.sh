# shellcheck shell=bash
# Prepares a boot through the kernel's PVH entry. Under Bochs, reading a kernel from a disc and
# unpacking it would take longer than all the rest of the boot.

# Prints the 32-bit number at an offset in a file.
number_at() {
	od -An -tu4 -j "$(($2))" -N4 "$1"
}

# Writes the ELF file inside a bzImage. Documentation/arch/x86/boot.rst has the offsets.
unpack_kernel() {
	local image=$1 elf=$2 start length program
	start=$(((($(number_at "$image" 0x1f1) & 0xff) + 1) * 512 + $(number_at "$image" 0x248)))
	length=$(($(number_at "$image" 0x24c) - 4)) # the unpacked size follows the stream
	case $(($(number_at "$image" "$start") & 0xffff)) in
	$((0x37fd))) program=xz ;;
	$((0xb528))) program=zstd ;;
	$((0x8b1f))) program=gzip length=$((length + 4)) ;;
	*) die "$image is packed with none of xz, zstd and gzip" ;;
	esac
	need "$program"
	copy_bytes "$image" skip="$start" count="$length" | "$program" -dc >"$elf" ||
		die "cannot unpack $image"
}

copy_bytes() {
	dd if="$1" "${@:2}" bs=1M iflag=skip_bytes,count_bytes oflag=seek_bytes conv=notrunc \
		status=none
}

# Writes FOLDER/ram, to be loaded at RAM_START and ending at RAM_END, and the boot sector
# FOLDER/floppy.
make_boot_images() {
	local folder=$1 initrd=$2 command_line=$3 elf=$1/vmlinux
	local note entry offset address size span end=0
	unpack_kernel "$KERNEL_IMAGE" "$elf"
	note=$(LC_ALL=C readelf -nW "$elf" | grep -oP 'Xen.*\(0x00000012\).*data: \K.*') ||
		die "the Intel lab needs a kernel built with CONFIG_PVH"
	entry=$(awk '{ print "0x" $4 $3 $2 $1 }' <<<"$note")

	RAM_START=''
	while read -r _ offset _ address size span _; do
		: "${RAM_START:=$((address))}"
		copy_bytes "$elf" of="$folder/ram" skip=$((offset)) count=$((size)) \
			seek=$((address - RAM_START))
		end=$((address + span))
	done < <(LC_ALL=C readelf -lW "$elf" | grep -w LOAD)
	rm "$elf"

	# The kernel claims its memory in pieces of 2 MiB.
	end=$(((end | 0x1fffff) + 1))
	printf '%s\0' "$command_line" |
		copy_bytes /dev/stdin of="$folder/ram" seek=$((end - RAM_START))
	address=$((end + 0x10000)) size=$(stat -c %s "$initrd")
	copy_bytes "$initrd" of="$folder/ram" seek=$((address - RAM_START))
	# shellcheck disable=SC2034 # for the caller
	RAM_END=$((address + size))

	cc -c -DENTRY="$entry" -DCOMMAND_LINE="$end" -DINITRD="$address" -DINITRD_SIZE="$size" \
		-o "$folder/boot.o" "$PROJECT/tools/lib/lab-boot.S" ||
		die "cannot build the boot sector"
	ld -Ttext=0x7c00 --oformat=binary -o "$folder/floppy" "$folder/boot.o"
	truncate -s 1440K "$folder/floppy"
}
