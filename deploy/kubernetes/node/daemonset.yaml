apiVersion: apps/v1
kind: DaemonSet
metadata:
  # The alert rules tell these pods from the ones that they watch by this name.
  name: poolwatch-node
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: poolwatch-node}
  updateStrategy:
    # Two daemons on one node would share a recording, and pause each service twice as often.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: poolwatch-node
        poolwatch: attach
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      hostPID: true
      # A pod's name comes from the node, so the API server is never asked.
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: poolwatch
          image: poolwatch
          args: [attach, --state-dir=/var/lib/poolwatch, --log-format=json]
          env:
            # With this secret, a profile store may read /debug/pprof/block. /metrics needs none.
            - name: POOLWATCH_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: poolwatch-admin, key: token, optional: true}
          ports:
            - {name: poolwatch, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: poolwatch}
            timeoutSeconds: 3
          # A rollout stops at a daemon that cannot start.
          readinessProbe:
            httpGet: {path: /readyz, port: poolwatch}
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            # A quota may demand a CPU limit. It is high, since a runtime samples stacks while we are throttled.
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            # Kubernetes gives added capabilities only to root.
            runAsUser: 0
            runAsGroup: 0
            # The first opens /proc/PID/root of another user's process, and the second its socket.
            capabilities: {drop: [ALL], add: [SYS_PTRACE, DAC_OVERRIDE]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default AppArmor profile hides processes under any other, and SELinux those of other pods.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: state, mountPath: /var/lib/poolwatch}
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
      volumes:
        # On the node, the recording outlives a rollout of a service, and one of poolwatch.
        - name: state
          hostPath: {path: /var/lib/poolwatch-node, type: DirectoryOrCreate}
        # Only the names of its folders are read.
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
