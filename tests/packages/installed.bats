#!/usr/bin/env bats
# The tarball, the packages and a clone. They are installed only in the lab, which drops its writes.
# shellcheck disable=SC2016 # the dollars are the lab's

bats_require_minimum_version 1.5.0
load ../lab/lab

VERSION=$("$PROJECT/build/kvmlens" --version | cut -d ' ' -f 2)
DEB=$PROJECT/build/deb/kvmlens_$VERSION-1_amd64.deb
UNIT=kvmlens-export.service

setup() {
	! on_intel || skip "only the AMD lab has a system to install into"
}

# The program at this path profiles a guest, while the checkout is hidden.
profiles_a_guest() {
	observe "cp '$PROJECT/build/static/exitgen' /run; cd /
		/usr/bin/unshare --mount sh -ec \"mount -t tmpfs tmpfs '$PROJECT'
			'$1' stat --format json -- /run/exitgen cpuid -n 900 --name guest\""
	expect 'rows("cpuid") | .vm == "guest" and .exits == 900'
}

@test "the tarball builds with no git and no kernel's BTF" {
	unshare -rm true || skip "user namespaces are not allowed, and so nothing can be hidden"
	cd "$BATS_TEST_TMPDIR"
	tar -xf "$PROJECT/build/kvmlens-$VERSION.tar.gz" --strip-components=1
	unshare -rm sh -ec 'mount -t tmpfs tmpfs /sys/kernel; mount --bind /bin/false "$(command -v git)"
		make -s -j "$(nproc)" CFLAGS=-O0 all dist'
	has_line "$(build/kvmlens --version)" "^kvmlens $VERSION "
	cmp build/*.tar.gz "$PROJECT/build/kvmlens-$VERSION.tar.gz"
}

@test "lintian finds no error and no warning" {
	lintian --fail-on error,warning "$PROJECT"/build/deb/*.changes
}

@test "the .deb installs with its unit off, profiles a guest, upgrades and goes away" {
	# The package's scripts see a running systemd, whose orders are written down.
	local stand_in='mkdir -p /run/systemd/system /run/bin; : >/run/orders
		for name in systemctl deb-systemd-invoke; do
			printf "#!/bin/sh\necho \"\$*\" >>/run/orders\n" >/run/bin/$name; chmod +x /run/bin/$name
		done
		dpkg() { PATH=/run/bin:$PATH /usr/bin/dpkg --no-triggers --force-unsafe-io "$@" >&2; }'
	run -0 lab "$stand_in; dpkg -i '$DEB'; cat /run/orders; systemctl --root=/ is-enabled $UNIT || true
		grep ^ExecStart /lib/systemd/system/$UNIT; ls /usr/share/man/man1/kvmlens-stat.1.gz"
	has_line "$output" '^disabled$'
	has_line "$output" '^ExecStart=/usr/bin/kvmlens export'
	has_line "$output" daemon-reload
	has_no_line "$output" "start.* $UNIT"
	profiles_a_guest /usr/bin/kvmlens

	run -0 lab "$stand_in; systemctl --root=/ enable $UNIT; dpkg -i '$DEB'; cat /run/orders
		systemctl --root=/ is-enabled $UNIT"
	has_line "$output" "^try-restart $UNIT"
	has_line "$output" '^enabled$'

	run -0 lab "$stand_in; dpkg --purge kvmlens; cat /run/orders
		ls -d /usr/bin/kvmlens /usr/share/doc/kvmlens /etc/systemd/system/*/$UNIT 2>/dev/null || true"
	has_line "$output" "^stop $UNIT"
	has_no_line "$output" '^/(usr|etc)/'
}

@test "the .rpm holds the program and the unit, and its program profiles a guest" {
	local package=("$PROJECT"/build/rpm/RPMS/x86_64/kvmlens-"$VERSION"-*.rpm)
	run -0 rpm --dbpath "$BATS_TEST_TMPDIR/db" -qp --list --requires --scripts "${package[0]}"
	has_line "$output" "^/usr/lib/systemd/system/$UNIT"
	has_line "$output" '^/usr/share/man/man1/kvmlens-stat.1'
	has_line "$output" '^libbpf.so.1'
	has_no_line "$output" 'systemctl.* (enable|preset|start)'
	rpm2cpio "${package[0]}" | cpio --quiet -id -D "$BATS_TEST_TMPDIR/unpacked"
	profiles_a_guest "$BATS_TEST_TMPDIR/unpacked/usr/bin/kvmlens"
}

@test "a clone builds and stays clean, and what it installs profiles a guest" {
	[[ -e $PROJECT/.git ]] || skip "this is no git checkout"
	cd "$BATS_TEST_TMPDIR"
	git clone -q "file://$PROJECT" clone
	make -s -C clone -j "$(nproc)" install "PREFIX=$PWD/prefix"
	[[ -z $(git -C clone status --porcelain) ]]
	rm -rf clone
	profiles_a_guest "$PWD/prefix/bin/kvmlens"
}
