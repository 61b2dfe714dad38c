# Watches every .NET pod of a cluster, and changes none of them: kubectl apply -k deploy/kubernetes/node
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: poolwatch-system

resources:
  - namespace.yaml
  - daemonset.yaml

# Add newName to say where you pushed the image.
images:
  - {name: poolwatch, newTag: 1.2.0}
