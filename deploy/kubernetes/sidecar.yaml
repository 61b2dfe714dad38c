# Adds `poolwatch attach` to the pods of a .NET service, where the DaemonSet in node/ is not allowed.
# First set the name, the image, and the user and group to those of the service. Then list this file under
# `patches` in a kustomization, or run: kubectl patch deployment shop --patch-file sidecar.yaml
#
# It restarts the pods. As with any container, a pod does not start until this image is pulled, and is unready
# while this container is down.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    metadata:
      labels:
        poolwatch: attach
      # A pod has only one such port. If the service has its own, delete these and use monitoring/.
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # The sidecar finds the socket and the PDBs through /proc/PID/root, so no volume is shared.
      shareProcessNamespace: true
      # As an init container that keeps running, it leaves the service first in `containers`, and stops after it.
      # It comes before any other init container, so address those by name and not by index.
      initContainers:
        - name: poolwatch-attach
          restartPolicy: Always
          image: poolwatch:1.2.0
          # OpenTelemetry's exporter may listen on 9464 too. If so, change the port throughout this file.
          args: [attach, --state-dir=/var/lib/poolwatch, --admin-listen=0.0.0.0:9464]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: poolwatch, containerPort: 9464}
          # It has no probe, since each kind could hold the pod back or make it unready.
          # Equal requests and limits keep a Guaranteed pod so, and satisfy a quota. Do not lower the CPU: the
          # runtime goes on sampling stacks for as long as a capture is throttled.
          resources:
            requests: {cpu: 200m, memory: 256Mi}
            limits: {cpu: 200m, memory: 256Mi}
          securityContext:
            # The user "app" of Microsoft's images. As the service's own user, it needs no capability.
            runAsUser: 1654
            runAsGroup: 1654
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: poolwatch-state, mountPath: /var/lib/poolwatch}
      volumes:
        # The recording ends with the pod. Only the DaemonSet's outlives a rollout.
        - name: poolwatch-state
          emptyDir: {}
