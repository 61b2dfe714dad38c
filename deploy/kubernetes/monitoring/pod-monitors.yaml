# The DaemonSet, and sidecars in any namespace.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: poolwatch-attach
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {poolwatch: attach}
  podMetricsEndpoints:
    - port: poolwatch
      interval: 10s
      # The DaemonSet's poolwatch_source_info names the pod that it watches, which is not its own.
      honorLabels: true
      relabelings:
        # PoolwatchDown looks for this job.
        - {targetLabel: job, replacement: poolwatch}
        - {targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
---
# The deployment of `poolwatch serve`.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: poolwatch-serve
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {app.kubernetes.io/name: poolwatch}
  podMetricsEndpoints:
    - port: admin
      interval: 10s
      honorLabels: true
      relabelings:
        - {targetLabel: job, replacement: poolwatch}
        - {targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
