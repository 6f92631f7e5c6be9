#!/usr/bin/env bats
# Drives the live screen in tmux.
# bats file_tags=once
# shellcheck disable=SC2016,SC2154 # the dollars are the lab's, and sees sets screen

load lab
load ../screen

# shellcheck disable=SC2034 # for the teardown
UNDO='tmux kill-server 2>/dev/null || true; rm -rf /run/top-state'

# Takes the command line, which runs under a shell that then shows how it left the terminal.
open_top() {
	local script="stty -g >/run/before; sh -c 'echo \$\$ >/run/pid; exec env $1'; echo \"ended \$?\"
		stty -g | cmp - /run/before && echo restored; exec sleep 600"
	lab "tmux -u -f /dev/null set -g default-shell /bin/sh \\; set -g status off \\; \
		set -g default-terminal xterm-256color \\; \
		new-session -d -x 80 -y 24 $(quote "$script") >/dev/null 2>&1"
}

on_screen() {
	lab "tmux $(quote "$@")"
}

click() {
	lab "tmux send-keys -l \"\$(printf '\\033[<0;$1;$2M\\033[<0;$1;$2m')\""
}

two_vms() {
	lab 'vm io,cpuid --vmm-delay 20ms --forever --vcpus 2 --name slow-disk
		vm hlt-vmm --halt 5ms --forever --name dozing'
}

@test "it says that no VM runs, then shows one that starts and drops it when it stops" {
	open_top 'kvmlens -i 0.5'
	sees '^No VM is running on this host'
	lab 'vm hlt-vmm --halt 20ms --forever --name newcomer'
	sees '^newcomer .* (kernel|vmm|runqueue) .*·'
	lab stop_background
	sees '^No VM is running on this host'
	press q
	sees 'ended 0\nrestored'
}

@test "the first screen has the header, the VMs and the reasons; Enter drills down and Esc back" {
	two_vms
	open_top 'kvmlens top -i 0.5'
	sees '^kvmlens lab +kvm_\w+ +1 CPU .* last \d'
	sees '^Exits [\d.]+k?/s +Stall [\d.]+% of vCPU time +Lost 0 +Own CPU [<\d.]+%'
	sees '^VM +CPU% +STALL% +EXITS/S +MOSTLY +CULPRIT +TIME SPLIT +TREND *\nslow-disk .* vmm +VMM asleep +■+ +[▁-▇]+ *\ndozing '
	sees '^REASON .*\n'"$IO"' .* [12]\d\.\dms +[\d.]+ms vmm'
	sees '^\? Help q Quit Enter Open'
	press w
	sees '^host > why *\nslow-disk: stalled for .* mostly in its VMM, asleep in\s+\w+sleep\(\)\.\n  vmm +\d(.*\n)+dozing: '
	press Escape
	sees '^VM +CPU%'
	press Enter
	sees '^host > slow-disk *\npid \d+ +CPU: vCPUs .*\n(AVIC|APICv) off: disabled *\nVCPU .*\n[01] .*\n[01] '
	press Enter
	sees '^host > slow-disk > vCPU [01] *\nREASON'
	press Enter
	sees '^host > slow-disk > vCPU [01] > '"$IO"' *\nThe guest used an I/O port'
	sees 'STALL PER EXIT *\n.*ms - .*ms +\d+ ■'
	press Escape
	sees '^host > slow-disk > vCPU [01] *$'
	press Left Left
	sees '^VM +CPU%'
}

@test "sort, search, pause, totals, reset and help" {
	two_vms
	open_top 'kvmlens top -i 0.5'
	sees '^slow-disk .*\ndozing'
	press i
	sees '^dozing .*\nslow-disk'
	press i S
	sees '^dozing .*\nslow-disk'
	press / S L O W Enter
	sees '^VM .*\nslow-disk .*\n *\nREASON .*\n\(nothing matches'
	press Escape
	sees '^dozing'
	press p
	sees PAUSED
	local frozen=$screen
	lab 'sleep 1.5'
	sees PAUSED
	[[ $screen == "$frozen" ]]
	press p t
	sees 'total of ([4-9]\.|\d\d\.)\d+s'
	press r
	sees 'total of (\d+ms|[12]\.\d+s)'
	press '?'
	sees '^ runqueue \* +waiting for a CPU'
	press x
	sees '^VM +CPU%'
}

@test "the mouse selects, opens, sorts and presses keys" {
	two_vms
	open_top 'kvmlens top -i 0.5'
	sees '^slow-disk .*\ndozing'
	click 3 6
	click 3 6
	sees '^host > dozing'
	click 28 24
	sees '^slow-disk .*\ndozing'
	click 1 4
	sees '^dozing .*\nslow-disk'
}

@test "it follows the window's size, and scrolls a long list" {
	lab 'vm hlt-vmm --halt 100 --forever --vcpus 30 --name wide'
	open_top 'kvmlens top --sort name'
	sees '^wide '
	press Enter End
	sees '^29 .*\n\(\d+-30 of 30\)'
	press C-S-F12 # its escape sequence is no Esc
	lab 'tmux resize-window -x 140 -y 50'
	sees '^VCPU .* EXITS +P50 +P99 +MAX .*\n0 '
	lab 'tmux resize-window -x 20 -y 5'
	sees 'too\ssmall'
}

# bats test_tags=full
@test "colour goes with NO_COLOR, and all but ASCII without UTF-8" {
	two_vms
	open_top 'kvmlens top -i 0.5'
	sees '\e\[35m■' -e
	lab 'tmux kill-server'
	open_top 'NO_COLOR=1 kvmlens top -i 0.5'
	sees 'vvvv' -e
	has_no_line "$screen" '\[([0-9]+;)*[34][0-7][;m]'
	lab 'tmux kill-server'
	open_top 'LC_ALL=C kvmlens top -i 0.5'
	sees '^slow-disk .* vvvv.*[#*]'
	LC_ALL=C has_no_line "$screen" '[^ -~]'
}

# bats test_tags=full
@test "any signal leaves the terminal as it was" {
	for signal in INT TERM HUP QUIT SEGV USR1; do
		open_top 'kvmlens --counts-only -i 0.2' # which starts in half the time
		sees '^No VM'
		lab "kill -$signal \$(cat /run/pid)"
		sees 'ended \d+\nrestored'
		[[ $(lab 'tmux display -p "#{alternate_on}#{cursor_flag}#{mouse_any_flag}" \; kill-server') == 010 ]]
	done
}

@test "a hostile name and a stuck VMM are shown as text" {
	lab 'vm io --hang --forever --name "$(printf "\033[2J\"\n=cmd()")"'
	open_top kvmlens
	sees '^\\x1b\[2J"\\n=cmd\(\) .* 100% .* vmm'
	sees '^Unfinished for about [\d.]+s: \w+ exit in vmm, vCPU 0 of \\x1b\[2J"\\n=cmd\(\)'
}

# bats test_tags=full
@test "of one CPU hog and two starved VMs, the screen shows which is which" {
	lab 'vm spin --forever --name starved-1; first=$!
		vm spin --forever --name starved-2; second=$!
		vm spin --forever --name hog
		busybox renice 15 $(ls /proc/$first/task) $(ls /proc/$second/task)'
	open_top 'kvmlens top -i 2'
	# Looking at the screen takes CPU from the hog, so leave it alone for whole intervals.
	PATIENCE=$((5 * SLOWNESS)) sees '^(starved-\d +\d\.\d% +(9\d\.\d|100)% .* runqueue +VM hog .*\n){2}hog +[6-9]\d\.\d% +[1-3]?\d\.\d% '
	press c
	sees '^VM .*\nhog '
}

@test "causes are a level below reasons, and dispatch is a page; both detach when left" {
	lab 'vm port,cpuid --port 0x70 --vmm-delay 10ms --forever --name clock'
	open_top 'kvmlens -i 0.5'
	sees '^REASON .*\n(io|IO_INSTRUCTION) '
	links=$(lab count_links)
	press a
	sees '^CAUSE .*\nport 0x70 write RTC index .*\ncpuid 0x0 '
	(($(lab count_links) > links))
	press a Tab Enter
	sees '^host > (io|IO_INSTRUCTION) *$'
	sees '^CAUSE, last .*\nport 0x70 write RTC index .*\n(?!cpuid)'
	press Tab Enter
	sees '^host > \w+ > port 0x70 write RTC index *\nExits [1-9](.*\n)+.*STALL PER EXIT(.*\n)+clock '
	press Left Left d
	sees '^host > dispatch *\nThe table.s branch .* retpoline'
	sees '^(cpuid|CPUID) +(\d+) +\? +\2d kvm_emulate_cpuid'
	press Enter
	sees '^(cpuid|CPUID) +(\d+) +\S+ +\2  kvm_emulate_cpuid'
	press Escape
	sees '^VM +CPU%'
	lab "eventually has_links $links"
	sees 'Lost 0'
}

# No load moves these findings: one is a hang, and one a count in a VM that goes before all else.
@test "a hint names a finding, and the page applies one only after a y" {
	local ignore=/sys/module/kvm/parameters/ignore_msrs
	lab 'vm io --vmm-delay 1000s --forever --name hung'
	open_top 'kvmlens -i 0.5 --state-dir /run/top-state'
	PATIENCE=2 sees '^v Advice: stuck-vcpu \(high\) on hung'
	lab 'stop_background; echo N >/sys/module/kvm/parameters/report_ignored_msrs
		background chrt -f 1 exitgen any-msr-read,hlt --halt 100ms --forever --name prober'
	sees '^VM .*\nprober .*\n\n'
	press v
	PATIENCE=2 sees '^FINDING .*\nunknown-msr +\w+ +prober(.*\n)+Evidence: .*MSR access(.*\n)+Risk: '
	press Enter
	sees '^Change kvm.ignore_msrs from N to Y, for 1 running VM\?'
	press n
	sees 'Enter Apply'
	[[ $(lab "cat $ignore") == N ]]
	press Enter
	sees '^y changes it'
	press y
	sees '^(\d+) of \1 rules checked(.*\n)+Changed; '
	[[ $(lab "cat $ignore") == Y ]]
	lab "kvmlens tune history --state-dir /run/top-state | grep -q 'top unknown-msr'"
}
