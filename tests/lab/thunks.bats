#!/usr/bin/env bats
# Every thunk of KVM's modules.
# shellcheck disable=SC2016,SC2034 # the dollars are the lab's and jq's; scripts are read by name

load lab
# shellcheck source=tools/lib/kernel.sh
. "$PROJECT/tools/lib/kernel.sh"

# The sites as the modules' files have them, which kvmlens never reads.
sites_in_files() {
	local module
	find_kernel "$LAB_KERNEL"
	copy_modules "$BATS_TEST_TMPDIR" "kvm-$LAB_VENDOR"
	for module in "$BATS_TEST_TMPDIR"/modules/*-kvm*.ko; do
		objdump -dr --no-show-raw-insn -j .text -j .text.unlikely "$module" | awk -v module="${module#*/modules/??-}" '
			function number(hex, i, n) { for (i = 1; i <= length(hex); i++) n = 16 * n + index("123456789abcdef", substr(hex, i, 1)); return n }
			BEGIN { sub(/\.ko/, "", module); sub(/-/, "_", module) }
			/>:$/ { start = number($1); name = substr($2, 2, length($2) - 3) }
			/R_X86_64_PLT32.*__x86_indirect_thunk/ && name !~ /^__traceiter_/ { print module ":" name "+" at - start }
			/^ +[0-9a-f]+:\t/ { at = number(substr($1, 1, length($1) - 1)) }'
	done
}

# bats test_tags=full
@test "each site's hits equal those of kprobes set through tracefs, for five kinds of exit" {
	local sites
	sites=$(sites_in_files)
	with_patience 4
	! on_intel || with_module ept=0 # or the guest owns CR0.WP
	observe "echo $(quote "$sites") >/run/sites"'
		kvmlens record --probes -o /run/thunks.kvl --force -- sh -ec ". \"${LAB_JOBS%/*}/ftrace.sh\"
			probe_sites /run/sites
			for kind in cpuid cr0-wp msr io mmio; do exitgen -q \$kind -n 1000 --name \$kind; site_hits \$kind; done"
		for kind in cpuid cr0-wp msr io mmio; do kvmlens dispatch /run/thunks.kvl --vm $kind --format json; done'
	stop_lab # which is quicker than removing the probes
	expect "report.thunk_coverage | .sites == $(wc -l <<<"$sites") and .probed + .refused == .sites and .missed == []"
	expect 'def decimal: ltrimstr("0x") | explode | reduce .[] as $digit (0; 16 * . + $digit - if $digit > 57 then 87 else 48 end);
		def often: with_entries(select(.value >= 500));
		. as $seen | ["cpuid", "cr0-wp", "msr", "io", "mmio"] as $kinds | range(5) as $i
		| def traced($kind): $seen | map(select(.site and .after == $kind) | {(.site): .hits}) | add // {};
		(traced($kinds[$i]) | with_entries(.value -= (traced(([null] + $kinds)[$i])[.key] // 0)) | often) as $traced
		| $seen | reports[$i].thunk_sites | group_by(.site)
		| map({(.[0].site | split("+") | "\(.[0])+\(.[1] | decimal)"): sum(.[].hits)}) | add // {} | often
		| if . == $traced then true else error("\($kinds[$i]): \(.) against \($traced)") end'
	expect 'reports[] | sum(.thunk_sites[].hits) == sum(.rows[].all_thunk_hits)'
	expect 'reports[4] | sum(.thunk_sites[].hits) > 10000'
	expect 'reports[].thunk_sites[] | "\(.site) \(.target)" | test("^[a-z_][a-z_0-9.]+\\+0x[0-9a-f]{1,4} [a-z_][a-z_0-9.]+$")'
}

# Older kernels cannot watch for calls, and so probe every site, which takes long.
# bats test_tags=once
@test "sites in use are probed, a later one is reported, and kill -9 leaves no probe" {
	[[ $LAB_KERNEL != 6.1 ]] || skip "it has no fprobe"
	with_patience 2
	observe 'vm io --rate 200 --forever --name early
		background kvmlens dispatch -i 0.5 --format json -o /run/series; watcher=$!
		until [ -s /run/series ]; do kill -0 $watcher; sleep 0.2; done
		exitgen -q cpuid -n 1000 --name late
		eventually grep -q "\"calls\"" /run/series
		census watching || true; kill -9 $watcher; stop_background; at_rest end; grep "}$" /run/series; rm /run/series'
	expect 'report | .thunk_coverage | .sites > 300 and .probed < .sites / 4'
	expect 'report.rows[] | select(.class == "io") | .exits > 10 and (.all_thunk_hits - 2 * .exits | fabs) <= 4'
	expect 'report.thunk_ranking | any(.top_target == "io_interception" or .top_target == "handle_io") and all(.targets == 1)'
	expect 'reports | any(.[].thunk_coverage.missed[]; .function == "kvm_fetch_guest_virt" or .function == "kvm_emulate_cpuid")'
	expect 'rows("cpuid") | .source.all_thunk_hits == "partial"'
	expect 'census("watching").kprobes > 6'
	expect_detached end
}

# bats test_tags=full
@test "diff of two boots says that the one with spectre_v2=off takes no thunk" {
	local job='vm cpuid --rate 500 --forever; kvmlens record --probes -i 0.25 -d 3 -o - | busybox base64'
	with_patience 2
	lab "$job" | base64 -d >"$BATS_TEST_TMPDIR/on.kvl"
	with_lab --append spectre_v2=off
	lab "$job" | base64 -d >"$BATS_TEST_TMPDIR/off.kvl"
	"$PROGRAMS/kvmlens" diff "$BATS_TEST_TMPDIR"/{on,off}.kvl --format json >"$BATS_TEST_TMPDIR/seen.json"
	expect 'report | .verdict == "changed" and (.summary | test("B takes no thunk"))'
	expect 'rows("cpuid") | select(.by == "reason").thunks_per_exit | .a >= 0.99 and .b == 0 and .verdict == "lower"'
}
