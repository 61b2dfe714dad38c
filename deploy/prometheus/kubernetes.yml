# For a Prometheus inside the cluster, whose service account may list and watch pods.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - "*.rules.yml"

scrape_configs:
  - job_name: poolwatch
    # The DaemonSet's poolwatch_source_info names the pod that it watches, which is not its own.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            field: status.phase=Running
    relabel_configs:
      # The daemon's port "admin", and the port "poolwatch" of the DaemonSet or of a sidecar in any pod.
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: poolwatch;admin|.*;poolwatch
        action: keep
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
      - {source_labels: [__meta_kubernetes_pod_container_name], target_label: container}
      - {source_labels: [__meta_kubernetes_pod_node_name], target_label: node}
