# The alerts and the dashboard build on these. Each keeps the labels that name a host.
groups:
  - name: kvmlens
    rules:
      - record: vm:kvmlens_exits:rate5m
        expr: sum without (reason) (rate(kvmlens_exits_total[5m]))

      # Host CPUs in use: this finds the culprits.
      - record: vm:kvmlens_cpu_seconds:rate5m
        expr: sum without (threads) (rate(kvmlens_cpu_seconds_total[5m]))

      # The share of the vCPUs' time that the guest wanted and did not get: this finds the victims.
      - record: vm:kvmlens_stall:ratio_rate5m
        expr: >
          sum without (part) (rate(kvmlens_vcpu_seconds_total{part=~"kernel|vmm|blocked|runqueue"}[5m]))
          / (sum without (part) (rate(kvmlens_vcpu_seconds_total[5m])) > 0)

      # The part of that which its own exits cost.
      - record: vm:kvmlens_handling:ratio_rate5m
        expr: >
          sum without (part) (rate(kvmlens_vcpu_seconds_total{part=~"kernel|vmm|blocked"}[5m]))
          / (sum without (part) (rate(kvmlens_vcpu_seconds_total[5m])) > 0)

      # The part of that which it waited for a CPU.
      - record: vm:kvmlens_runqueue:ratio_rate5m
        expr: >
          sum without (part) (rate(kvmlens_vcpu_seconds_total{part="runqueue"}[5m]))
          / (sum without (part) (rate(kvmlens_vcpu_seconds_total[5m])) > 0)

      - record: instance_reason:kvmlens_host_exits:rate5m
        expr: rate(kvmlens_host_exits_total[5m])

      # An idle host has no percentile, and so no series.
      - record: instance:kvmlens_stall_duration_seconds:p99_rate5m
        expr: >
          histogram_quantile(0.99, sum without (reason) (rate(kvmlens_stall_duration_seconds_bucket[5m])))
          >= 0
