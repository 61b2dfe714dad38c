# For a Prometheus inside the cluster, whose service account may list and watch pods.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - "*.rules.yml"

scrape_configs:
  - job_name: poolwatch
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=poolwatch
            field: status.phase=Running
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: admin, action: keep}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
      - {source_labels: [__meta_kubernetes_pod_container_name], target_label: container}
