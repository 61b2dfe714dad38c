#!/usr/bin/env bash
# Prints the rule files of deploy/prometheus as one PrometheusRule: make-rule.sh >prometheus-rule.yaml
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../../prometheus"

cat <<'END'
# Made by make-rule.sh from deploy/prometheus/*.rules.yml. Edit those, and run it again.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: poolwatch
spec:
  groups:
END
for file in *.rules.yml; do
  sed -e '1,/^groups:$/d' -e 's/^./  &/' "$file"
done
