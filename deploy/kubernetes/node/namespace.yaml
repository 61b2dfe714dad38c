apiVersion: v1
kind: Namespace
metadata:
  name: poolwatch-system
  labels:
    # No other standard allows the host's pid namespace. The services' namespaces keep theirs.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
