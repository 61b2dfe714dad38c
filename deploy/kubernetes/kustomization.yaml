apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml

labels:
  - pairs: {app.kubernetes.io/name: poolwatch}
    includeSelectors: true

# Add newName to say where you pushed the image.
images:
  - {name: poolwatch, newTag: 1.2.0}

# The map's name carries a hash, so a change to the file rolls the pods.
configMapGenerator:
  - name: poolwatch
    files: [poolwatch.toml]
