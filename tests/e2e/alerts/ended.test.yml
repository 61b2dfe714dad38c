# Cases for `promtool test rules`, of sources that end.
rule_files: [../../../deploy/prometheus/poolwatch.rules.yml]
evaluation_interval: 10s

tests:
  - name: a starved pod that is killed goes on paging, with its own pod and line, until its series goes
    interval: 10s
    input_series:
      - series: >-
          poolwatch_ended_in_trouble_seconds{job="j",instance="a",pool="p",verdict="starved",
          namespace="ops",pod="poolwatch-node-b2c4d",exported_namespace="shop",exported_pod="orders-1",
          workload="orders",version="2.0",site="Get (Orders.cs:7)",kind="task"}
        values: _x2 45x30 stale
    alert_rule_test:
      - {eval_time: 10s, alertname: PoolwatchEndedInTrouble}
      - eval_time: 20s
        alertname: PoolwatchEndedInTrouble
        exp_alerts:
          - exp_labels: {job: j, instance: a, pool: p, verdict: starved, namespace: shop, pod: orders-1, workload: orders,
                         version: "2.0", site: "Get (Orders.cs:7)", kind: task, severity: critical}
            exp_annotations:
              summary: "orders: a process ended while its work was held up. It did not recover."
              source: pod shop/orders-1 (p), version 2.0
              culprit: "Get (Orders.cs:7), kind of wait: task"
              runbook_url: docs/runbook.md#poolwatchendedintrouble
      - {eval_time: 340s, alertname: PoolwatchEndedInTrouble}

  - name: it has the workload that the source's other alerts had, so that they make one page
    interval: 10s
    input_series:
      - series: 'poolwatch_ended_in_trouble_seconds{job="j",instance="sidecar",pool="p",verdict="stuck",pod="cart-5d9c7b6f4-x2k4q"}'
        values: 10x3
      - series: 'poolwatch_ended_in_trouble_seconds{job="j",instance="node",pool="Agent-2",verdict="gc_paused",runtime="9",pod="poolwatch-node-b2c4d"}'
        values: 10x3
      - series: 'poolwatch_ended_in_trouble_seconds{job="j",instance="library",pool="p",verdict="at_max_threads"}'
        values: 10x3
    promql_expr_test:
      - expr: count by (instance, workload, pod) (ALERTS{alertstate="firing"})
        eval_time: 20s
        exp_samples:
          - {labels: '{instance="sidecar",workload="cart",pod="cart-5d9c7b6f4-x2k4q"}', value: 1}
          - {labels: '{instance="node",workload="Agent"}', value: 1}
          - {labels: '{instance="library",workload="j"}', value: 1}

  - name: a rollout, a stall at shutdown and a busy job that finishes page nobody
    interval: 10s
    input_series:
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="old",verdict="healthy"}', values: 1x3 stale}
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="new",verdict="healthy"}', values: _x2 1x28}
      - {series: 'poolwatch_sources_ended_total{job="j",instance="a"}', values: 0+5x30}
      - {series: 'poolwatch_ended_in_trouble_seconds{job="j",instance="a",pool="stall",verdict="starved"}', values: 9x30}
      - {series: 'poolwatch_ended_in_trouble_seconds{job="j",instance="a",pool="job",verdict="cpu_saturated"}', values: 600x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[5m])', eval_time: 5m}
