apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: poolwatch
spec:
  maxUnavailable: 1
  # Otherwise pods that cannot start, as with a bad config, would hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: poolwatch}
