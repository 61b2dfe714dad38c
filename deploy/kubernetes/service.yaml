# The admin port is not in the service: each pod has its own verdict, and Prometheus scrapes the pods.
apiVersion: v1
kind: Service
metadata:
  name: poolwatch
spec:
  ports:
    - {name: work, port: 80, targetPort: work, appProtocol: http}
