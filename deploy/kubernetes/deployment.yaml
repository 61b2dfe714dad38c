apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolwatch
spec:
  replicas: 3
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # 5 s of preStop, 10 s of shutdown_grace, and 5 s to spare.
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      # Service links would set POOLWATCH_* variables, which the daemon reads as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: poolwatch}
          # So that a rollout spreads the new pods, whatever nodes the old ones are on.
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: poolwatch
          image: poolwatch
          args: [serve, --config=/etc/poolwatch/poolwatch.toml, --state-dir=/var/lib/poolwatch]
          env:
            # Without this secret, PUT /api/limits is refused and everything else works.
            - name: POOLWATCH_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: poolwatch-admin, key: token, optional: true}
          ports:
            - {name: work, containerPort: 8080}
            - {name: admin, containerPort: 9464}
          # The admin port answers while the pool starves, so a backlog never gets the pod killed.
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Keep accepting until every node has taken the pod out of the service.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            # The CPU limit is the pool's processor count, and so its default minimum.
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/poolwatch, readOnly: true}
            - {name: state, mountPath: /var/lib/poolwatch}
      volumes:
        - name: config
          configMap: {name: poolwatch}
        # The recording outlasts a container that crashes or is killed, and ends with the pod.
        - name: state
          emptyDir: {}
