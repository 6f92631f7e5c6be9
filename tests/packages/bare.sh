#!/bin/sh
# Strips an initramfs down to busybox, kvmlens and exitgen, and profiles a VM there. It is the
# first process on AMD, and the lab's command on Intel. All goes to the serial console.
# The argument is the folder with the two programs.
set -e
if [ $$ = 1 ]; then
	busybox mount -t proc proc /proc
	busybox --install -s /bin
	trap 'poweroff -f' EXIT
	mount -t sysfs sysfs /sys
	mount -t devtmpfs devtmpfs /dev
	for module in /modules/*.ko; do insmod "$module" || true; done
	set -- /static
fi
if ! grep -qw kvmlens_bare_test /proc/cmdline; then
	echo 'this deletes every file, so it runs only where static.bats boots it' >&2
	exit 1
fi
exec </dev/ttyS0 >/dev/ttyS0 2>&1
cd /
mv "$1/kvmlens" "$1/exitgen" /bin
find / -xdev -type f ! -path '*/bin/busybox' ! -path '*/bin/kvmlens' ! -path '*/bin/exitgen' \
	-exec rm {} +
# shellcheck disable=SC2114 # they are the initramfs's
rm -rf /tmp /var /etc
stty rows 24 cols 100 -onlcr
export PATH=/bin
unset LANG LC_ALL LC_CTYPE TERM

echo "root: $(awk '$2 == "/" { print $3 }' /proc/mounts)"
echo "files: $(find / -xdev -type f | sed 's,.*/,,' | sort | xargs)"
kvmlens stat --by vm,reason,cause --format json -- exitgen cpuid,io -n 500 --name café

exitgen hlt-vmm --halt 20ms --forever --quiet --name café &
stty onlcr
echo '<top>'
LANG=en_US.UTF-8 TERM=xterm-256color kvmlens top -i 0.5 -d 2
echo "</top> status $?"
kill $!
stty sane # which waits until all is sent
