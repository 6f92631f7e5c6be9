#!/usr/bin/env bats
# bats file_tags=once,full
# shellcheck disable=SC2016 # the dollars are the lab's

load lab
load ../docs

@test "each live command that the manual shows works on a host with VMs" {
	local command seconds count=0
	on_intel && skip "the examples name AMD's parameters"
	PATH=$PROJECT/build:$PATH
	lab 'mkdir -p /var/lib/kvmlens /var/lib/prometheus/node-exporter
		for name in web db; do vm cpuid,io,hlt --halt 20ms --forever --name $name; done'
	while read -r command; do
		! reads_recording "$command" || continue
		# Whatever would run for longer is stopped as by Ctrl-C. Only doctor has no answer then.
		if [[ $command == *doctor* ]]; then seconds=100; else seconds=6; fi
		run lab "mkdir /run/example$((++count)); cd /run/example$count; $(inputs_of "$command")
			timeout --preserve-status -s INT $seconds $command"
		echo "$command: $status: ${output: -400}"
		# These two fail if they are interrupted, or the finding does not hold.
		((status == 0)) || [[ $status == 1 && $command =~ tune\ (try|apply) ]]
		[[ $command != *--yes* ]] || lab 'kvmlens tune revert --all --yes'
	done < <(shown_commands)
	((count > 40))
	stop_lab
}
