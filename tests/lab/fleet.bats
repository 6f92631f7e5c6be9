#!/usr/bin/env bats
# A real Prometheus, with the rules that we ship, collects the text files of three lab hosts.
# The hosts take turns, since each needs a CPU, and the rules' minutes become seconds.
# shellcheck disable=SC2016 # the dollars are the lab's, jq's and Grafana's

load lab
load ../../tools/lib/prometheus.sh

within() {
	local give_up=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < give_up)) || { echo "timed out on: $*" && return 1; }
		sleep 0.3
	done
}

# Of a process that was told to take any free port.
port_of() {
	local socket port
	for socket in $(find "/proc/$1/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n'); do
		port=$(awk -v inode="$socket" '$10 == inode && $4 == "0A" { print substr($2, 10) }' /proc/net/tcp)
		[[ -z $port ]] || { echo $((16#$port)) && return; }
	done
	return 1
}

start() {
	"$@" </dev/null >>"$BATS_TEST_TMPDIR/log" 2>&1 3>&- 4>&- &
	started+=($!)
}

teardown() {
	((${#started[@]})) || return 0
	kill "${started[@]}" 2>/dev/null || true
	wait "${started[@]}" || true
	tail -n 20 "$BATS_TEST_TMPDIR/log"
}

start_prometheus() {
	local file files_port host
	start busybox httpd -f -p 127.0.0.1:0 -h files
	files_port=$(within 10 port_of $!)
	for file in rules alerts; do
		sed 's/\[5m\]/[4s]/; s/for: [0-9]*m/for: 1s/' "$PROJECT/deploy/prometheus/$file.yml" >$file.yml
	done
	{
		echo 'global: { scrape_interval: 500ms, evaluation_interval: 500ms }'
		echo 'rule_files: [rules.yml, alerts.yml]'
		echo 'scrape_configs: [{ job_name: kvmlens, static_configs: ['
		for host in a b c; do
			echo "  { targets: ['127.0.0.1:$files_port'],"
			echo "    labels: { instance: $host, __metrics_path__: /$host.prom } },"
		done
		echo '  ] }]'
	} >prometheus.yml
	start prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:0
	port=$(within 30 port_of $!)
}

query() {
	curl --silent --noproxy '*' --max-time 10 --data-urlencode "query=$1" \
		"http://127.0.0.1:$port/api/v1/query" | jq -c '.data.result[]? | select(.value[1] != "NaN").metric'
}

has_data() {
	[[ -n $(query "$1") ]]
}

start_host() {
	start "$PROJECT/tools/lab" --kernel "$LAB_KERNEL" --no-tty --timeout 300 --share "$PWD/files" \
		kvmlens export "${@:3}" -i 0.5 --textfile "$PWD/files/$1.prom" -- sh -c "$2"
}

# bats test_tags=full
@test "fleet: Prometheus finds the noisy VM of three hosts, its alert fires, and the dashboard has data" {
	needs_qemu
	local host expression count=0 quiet='exitgen -q hlt --halt 20ms --forever'
	cd "$BATS_TEST_TMPDIR"
	mkdir files
	start_prometheus
	for host in a b; do
		start_host $host "$quiet --name web"
		within 90 has_data "vm:kvmlens_exits:rate5m{instance='$host'} > 10"
		kill $!
		wait $! || true
	done
	start_host c "$quiet --name web & exitgen -q kick --halt 100ms --forever --name disk &
		exitgen -q cpuid --forever --name noisy" --why
	within 90 has_data 'ALERTS{alertname="KvmlensNoisyVM", alertstate="firing"}'
	within 30 has_data 'ALERTS{alertname="KvmlensHighFinding", alertstate="firing", id="cpuid-storm"}'
	within 30 has_data 'ALERTS{alertname="KvmlensSlowDevice", alertstate="firing", vm="disk"}'
	within 30 has_data 'kvmlens_finding{id="io-wait", vm="disk"}'

	local rates='max_over_time(vm:kvmlens_exits:rate5m{vm!="disk"}[5m])'
	[[ $(query "$rates > 10" | jq -r '.instance + "/" + .vm' | sort | xargs) == 'a/web b/web c/noisy c/web' ]]
	[[ $(query "topk(1, $rates)" | jq -r '.instance + "/" + .vm') == c/noisy ]]
	[[ $(query 'count_over_time(ALERTS{alertname="KvmlensNoisyVM"}[5m])' | jq -r .vm | sort -u) == noisy ]]
	[[ $(query 'count_over_time(ALERTS{alertname="KvmlensSlowDevice"}[5m])' | jq -r .vm | sort -u) == disk ]]

	while read -r expression; do
		has_data "$expression" || { echo "no data: $expression" && false; }
		count=$((count + 1))
	done < <(jq -r '(.. | .expr? // empty), (.templating.list[].query | capture("^label_values[(](?<of>.*), ").of)
		| gsub("[$]__rate_interval"; "1m") | gsub("[$](host|vm)"; ".*")' "$PROJECT/deploy/grafana/kvmlens.json")
	((count > $(grep -c '"expr"' "$PROJECT/deploy/grafana/kvmlens.json")))
}
