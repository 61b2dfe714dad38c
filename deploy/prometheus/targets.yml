# Admin ports. Prometheus follows changes to this file without a restart.
- targets: ["127.0.0.1:9464"]
