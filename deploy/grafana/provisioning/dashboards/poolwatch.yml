apiVersion: 1
providers:
  - name: poolwatch
    type: file
    options:
      path: /etc/grafana/dashboards
