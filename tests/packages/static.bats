#!/usr/bin/env bats
# The static binary, where there is nothing else.

bats_require_minimum_version 1.5.0

setup() {
	load ../../tools/lib/common.sh
	load ../../tools/lib/kernel.sh
	load ../assert
	load ../screen
	STATIC=$PROJECT/build/static
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	on_screen kill-server 2>/dev/null || true
}

on_screen() {
	LC_ALL=C.UTF-8 tmux -S "$BATS_TEST_TMPDIR/tmux" -u "$@"
}

open_screen() {
	on_screen -f /dev/null new-session -d -x 100 -y 25 "$1; exec sleep 60"
}

# What bare.sh left on the console.
check_console() {
	cat -v console | cut -c -300
	has_line "$(<console)" '^root: rootfs'
	has_line "$(<console)" '^files: busybox exitgen kvmlens$'
	grep -a '^{' console >seen.json
	expect 'report.vms[0].vm == "café" and report.lost.total == 0'
	expect 'sum(rows("cpuid").exits) == 500 and sum(rows | select(.cause == "0x10").exits) == 500'
	has_line "$(<console)" '</top> status 0'

	# A terminal shows what top sent, up to where it left the screen.
	sed -n '/^<top>/,$p' console | sed -z 's/\x1b\[?1049l.*//' >drawn
	open_screen 'stty -onlcr; cat drawn'
	sees "^kvmlens .* $1 (.*\n)+café .* (vmm|kernel|runqueue) .* (■|·)+ (.*\n)+REASON"
}

@test "amd: stat and top work in an initramfs with nothing but busybox" {
	find_kernel 6.12
	busybox_root root "$BATS_TEST_DIRNAME/bare.sh"
	copy_modules root kvm_amd
	install -D -t root/static "$STATIC"/{kvmlens,exitgen}
	pack root >initrd
	timeout 300 qemu-system-x86_64 -accel tcg -cpu max,la57=off -m 1024 -nodefaults -nic none \
		-display none -no-reboot -kernel "$KERNEL_IMAGE" -initrd initrd -serial file:console \
		-append "console=ttyS0 quiet panic=-1 tsc=reliable kvmlens_bare_test ${QUICK_BOOT[*]}" </dev/null
	check_console kvm_amd
}

@test "intel: stat and top work in an initramfs with nothing but busybox" {
	"$PROJECT/tools/lab" --vendor intel --timeout 600 --console console --append kvmlens_bare_test \
		--with="$STATIC"/{kvmlens,exitgen} "$BATS_TEST_DIRNAME/bare.sh" "$STATIC" </dev/null ||
		{ cat -v console && false; }
	check_console kvm_intel
}

@test "the self-test passes from the static file, in each lab" {
	local vendor
	for vendor in amd arm64 intel; do
		"$PROJECT/tools/lab" --vendor $vendor --timeout 600 --no-tty --with "$STATIC/kvmlens" \
			sh -c "$STATIC/kvmlens doctor --self-test --format json" </dev/null >seen.json
		expect '.[0] | self_test_passes'
	done
}

@test "arm64: the static file counts, and its notices name no decoder" {
	"$PROJECT/tools/lab" --vendor arm64 --timeout 200 --no-tty sh -c \
		"$STATIC/kvmlens stat --format json -- exitgen hypercall -n 500" </dev/null >seen.json
	expect 'sum(report.rows[] | select(.reason == "HVC64").exits) == 500'
	has_line "$(<"$PROJECT/build/arm64/static/NOTICES")" '^==> libbpf [0-9]'
	has_no_line "$(<"$PROJECT/build/arm64/static/NOTICES")" '==> capstone'
}

# Plays a recording in a root that has only the program, with these variables.
play_alone() {
	unshare -r true || skip "user namespaces are not allowed, and so no chroot is"
	mkdir -p root
	cp "$STATIC/kvmlens" "$PROJECT/tests/fixtures/recording-v1.kvl" root
	on_screen kill-server 2>/dev/null || true
	rm -f tmux
	open_screen "env -i $* $(command -v unshare) -r --root=root /kvmlens top --replay /recording-v1.kvl
		echo ended \$?"
}

@test "it draws on the terminals that it carries and takes their keys, in ASCII unless told UTF-8" {
	local name
	for name in linux vt220 screen tmux-256color; do
		play_alone "TERM=$name" LANG=de_DE.ISO-8859-1
		sees '^web '
		# shellcheck disable=SC2154 # sees sets it
		has_no_line "$screen" '■|\?\?'
		press q
		sees 'ended 0'
	done
	play_alone TERM=tmux-256color LANG=C LC_CTYPE=ja_JP.utf8
	sees '^web .*■'
	press F1
	sees '(?i)quit'
}

@test "it finds the host's description of another terminal, and says so if there is none" {
	play_alone TERM=xterm-color
	sees 'set TERM(.*\n)+ended [1-9]'
	install -D -t root/usr/share/terminfo/x "$(infocmp xterm-color | sed -n '1s/.*file: //p')"
	play_alone TERM=xterm-color
	sees '^web '
}

@test "it listens on localhost without any file or library for names" {
	unshare -r true || skip "user namespaces are not allowed, and so no chroot is"
	install -D -t root "$STATIC/kvmlens"
	run -3 strace -f -e trace=file -o calls unshare -r --root=root /kvmlens export --listen localhost:0
	has_line "$(<calls)" 'execve."/kvmlens"'
	has_no_line "$(sed -n '/execve."\/kvmlens"/,$p' calls)" 'nss|resolv|/etc/hosts|\.so'
}
