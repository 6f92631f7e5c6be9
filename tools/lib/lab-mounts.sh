# shellcheck shell=sh
# What every lab mounts.

# Completes a root that has /proc, /sys and /dev.
mount_pseudo_file_systems() {
	mount -t debugfs debugfs "$1"/sys/kernel/debug
	mount -t tracefs tracefs "$1"/sys/kernel/tracing
	mount -t securityfs securityfs "$1"/sys/kernel/security
	mount -t cgroup2 cgroup2 "$1"/sys/fs/cgroup
	mkdir -p "$1"/dev/pts "$1"/dev/shm
	mount -t devpts devpts "$1"/dev/pts
	mount -t tmpfs tmpfs "$1"/dev/shm
	mount -t tmpfs tmpfs "$1"/run
	ln -s /proc/self/fd "$1"/dev/fd
	ln -s fd/0 "$1"/dev/stdin
	ln -s fd/1 "$1"/dev/stdout
	ln -s fd/2 "$1"/dev/stderr
}
