# docker compose -f deploy/container/compose.yaml up --build
# Every port is published on loopback only.
name: poolwatch

services:
  poolwatch:
    image: poolwatch:1.2.0
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    command: [serve, --state-dir=/var/lib/poolwatch]
    volumes: ["poolwatch:/var/lib/poolwatch"]
    environment:
      # Docker forwards the published port from the bridge's address, so your browser is not a local client.
      - POOLWATCH_ADMIN_READERS=anyone
      # Taken from the shell, if they are set there.
      - POOLWATCH_POLICY
      - POOLWATCH_ADMIN_TOKEN
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9464:9464"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than shutdown_grace, so that the daemon gets to name what is stuck.
    stop_grace_period: 20s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - ./targets.yml:/etc/prometheus/targets.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.6.0
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/poolwatch.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
    restart: unless-stopped

volumes:
  poolwatch:
  prometheus:
