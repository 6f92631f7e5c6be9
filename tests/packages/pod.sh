#!/bin/sh
# Usage: pod.sh ARGUMENT...
# In a lab, runs kvmlens as a container runtime would: from the image, confined by the manifest.
# The variables come from kubevirt.bats, which reads those two. There is no seccomp or LSM.
# shellcheck disable=SC2154,SC2086 # they hold lists of words
set -e
if [ -z "${UNSHARED-}" ]; then
	UNSHARED=yes exec /usr/bin/unshare --mount --ipc --uts --cgroup $NAMESPACES sh "$0" "$@"
fi
busybox ip link set lo up

root=/run/pod
mkdir -p $root
mount -t tmpfs tmpfs $root
for copy in $COPIES; do
	mkdir -p "$root$(dirname "${copy#*:}")"
	cp "$CONTEXT/${copy%:*}" "$root${copy#*:}"
done
cd $root
mkdir proc sys dev
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
touch dev/null
mount --bind /dev/null dev/null

bind() {
	mount --bind "$1" "$2"
	mount -o "remount,bind,$3" "$2"
}

# What Kubernetes hides or protects in every container that is not privileged.
for path in proc/acpi proc/asound proc/scsi sys/firmware proc/kcore proc/keys proc/timer_list; do
	if [ -d $path ]; then mount -t tmpfs -o ro tmpfs $path; fi
	if [ -f $path ]; then mount --bind /dev/null $path; fi
done
for path in proc/bus proc/fs proc/irq proc/sys; do bind $root/$path $root/$path ro; done

for volume in $VOLUMES; do
	target=${volume#*:}
	mkdir -p "$root${target%:*}"
	bind "${volume%%:*}" "$root${target%:*}" "${volume##*:}"
done
mount -o "remount,bind,$ROOT_MODE" $root

# capsh, since setpriv would have to be in the image to run after the chroot.
exec env -i $ENVIRONMENT /usr/sbin/capsh --chroot=$root --drop="$DROPPED" --uid="$USER_ID" \
	--shell="$ENTRYPOINT" -- "$@"
