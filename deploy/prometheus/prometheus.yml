# An example. Rule files are found beside this one.
global:
  scrape_interval: 30s
  evaluation_interval: 1m

rule_files: [rules.yml, alerts.yml]

scrape_configs:
  - job_name: kvmlens
    static_configs:
      - targets: ["127.0.0.1:19486"]
