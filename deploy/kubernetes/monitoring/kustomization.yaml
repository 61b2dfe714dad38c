# For the Prometheus Operator: kubectl apply -k deploy/kubernetes/monitoring -n monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - pod-monitors.yaml
  - prometheus-rule.yaml

# Add the labels that your Prometheus selects by, such as kube-prometheus-stack's `release`.
labels:
  - pairs: {app.kubernetes.io/name: poolwatch}
