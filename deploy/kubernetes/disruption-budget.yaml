apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: poolwatch
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: poolwatch}
