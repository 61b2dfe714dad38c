# prometheus --config.file=deploy/prometheus/prometheus.yml
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - "*.rules.yml"

scrape_configs:
  - job_name: poolwatch
    file_sd_configs:
      - files: [targets.yml]
