# Adds `poolwatch attach` to the pods of a .NET service, and leaves the service's container as it is:
#   kubectl patch deployment shop --patch-file sidecar.yaml
# First set the image, and the user and group to those of the service.
spec:
  template:
    spec:
      # The sidecar finds the socket and the PDBs through /proc/PID/root, so no volume is shared.
      shareProcessNamespace: true
      containers:
        - name: poolwatch-attach
          image: poolwatch:1.1.0
          args: [attach, --state-dir=/var/lib/poolwatch]
          ports:
            - {name: poolwatch, containerPort: 9464}
          # No readiness probe: a fault here must not take the service's pod out of service.
          livenessProbe:
            httpGet: {path: /healthz, port: poolwatch}
            timeoutSeconds: 3
          # No CPU limit: the runtime goes on sampling stacks for as long as a capture is throttled.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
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
        - name: poolwatch-state
          emptyDir: {}
