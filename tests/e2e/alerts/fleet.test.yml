# Whom and what an alert names, however poolwatch is deployed and scraped.
rule_files: [../../../deploy/prometheus/poolwatch.rules.yml, ../../../deploy/prometheus/dotnet.rules.yml]
group_eval_order: [poolwatch, dotnet-thread-pool]
evaluation_interval: 10s

tests:
  - name: a DaemonSet's alert names the service's pod and line, and outlasts a new culprit and a late version
    interval: 10s
    input_series:
      - series: 'poolwatch_source_info{job="j",instance="n",pool="p",kind="dotnet",namespace="shop",pod="cart-1",container="app",workload="cart"}'
        values: 1 1 stale
      - series: 'poolwatch_source_info{job="j",instance="n",pool="p",kind="dotnet",namespace="shop",pod="cart-1",container="app",workload="cart",version="2.0"}'
        values: _x2 1x4
      - {series: 'poolwatch_verdict{job="j",instance="n",pool="p",verdict="starved"}', values: 1x6}
      - {series: 'poolwatch_culprit_info{job="j",instance="n",pool="p",site="Old (A.cs:1)",kind="lock"}', values: 1 1 1 stale}
      - {series: 'poolwatch_culprit_info{job="j",instance="n",pool="p",site="Cart.Get (Cart.cs:15)",kind="task"}', values: _x3 1x3}
      - {series: 'poolwatch_culprit_info{job="j",instance="n",pool="q",site="Neighbour (B.cs:2)",kind="sleep"}', values: 1x6}
    alert_rule_test:
      - eval_time: 30s
        alertname: PoolwatchStarved
        exp_alerts:
          - exp_labels: {job: j, instance: n, pool: p, namespace: shop, pod: cart-1, container: app, workload: cart,
                         verdict: starved, severity: critical}
            exp_annotations:
              summary: "cart: work waits because the pool's workers are blocked."
              source: pod shop/cart-1 (p), version 2.0
              culprit: "Cart.Get (Cart.cs:15), kind of wait: task"
              runbook_url: docs/runbook.md#poolwatchstarved

  - name: a pool of ours names its lane and line, a probe its origin, and an unknown culprit nothing
    interval: 10s
    input_series:
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="own",verdict="stuck"}', values: &holds 1x30}
      - series: 'poolwatch_culprit_info{job="j",instance="a",pool="own",lane="GET /a",origin="main.cpp:3",site="load (db.cpp:9)",kind="socket"}'
        values: *holds
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="probe",verdict="stuck"}', values: *holds}
      - {series: 'poolwatch_culprit_info{job="j",instance="a",pool="probe",origin="render.cpp:7"}', values: *holds}
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="unclear",verdict="stuck"}', values: *holds}
      - {series: 'poolwatch_culprit_info{job="j",instance="a",pool="unclear",site="earlier (a.cpp:1)"}', values: 1 stale}
    alert_rule_test:
      - eval_time: 2m
        alertname: PoolwatchStuck
        exp_alerts:
          - exp_labels: {job: j, instance: a, pool: own, workload: j, verdict: stuck, severity: critical}
            exp_annotations:
              summary: "j: work that has started does not finish."
              source: a (own)
              culprit: "GET /a at load (db.cpp:9), kind of wait: socket"
              runbook_url: docs/runbook.md#poolwatchstuck
          - exp_labels: {job: j, instance: a, pool: probe, workload: j, verdict: stuck, severity: critical}
            exp_annotations:
              summary: "j: work that has started does not finish."
              source: a (probe)
              culprit: render.cpp:7
              runbook_url: docs/runbook.md#poolwatchstuck
          - exp_labels: {job: j, instance: a, pool: unclear, workload: j, verdict: stuck, severity: critical}
            exp_annotations:
              summary: "j: work that has started does not finish."
              source: a (unclear)
              culprit: ""
              runbook_url: docs/runbook.md#poolwatchstuck

  - name: the labels are the service's and never the DaemonSet's own, and every source has a workload
    interval: 10s
    input_series:
      - series: 'poolwatch_source_info{instance="renamed",pool="p",namespace="ops",pod="poolwatch-node-x",exported_namespace="shop",exported_pod="cart-1",workload="cart"}'
        values: *holds
      - {series: 'poolwatch_verdict{instance="renamed",pool="p",namespace="ops",pod="poolwatch-node-x",verdict="starved"}', values: *holds}
      - {series: 'poolwatch_source_info{instance="honoured",pool="p",namespace="shop",pod="cart-2",workload="cart"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="honoured",pool="p",namespace="ops",pod="poolwatch-node-y",verdict="starved"}', values: *holds}
      - series: 'poolwatch_source_info{instance="in no pod",pool="Agent",kind="dotnet",namespace="ops",pod="poolwatch-node-z",workload="agent.service"}'
        values: *holds
      - {series: 'poolwatch_verdict{instance="in no pod",pool="Agent",namespace="ops",pod="poolwatch-node-z",verdict="starved"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="deployment",pool="p",pod="web-api-7d9c5b6f4-x2x9k",verdict="starved"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="stateful set",pool="p",pod="db-12",verdict="starved"}', values: *holds}
      - {series: 'poolwatch_source_info{instance="host",pool="Shop-2",kind="dotnet"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="host",pool="Shop-2",verdict="starved"}', values: *holds}
      # A restart of Prometheus leaves no mark of staleness, so one source can have two series for a while.
      - {series: 'poolwatch_source_info{instance="twice",pool="p",workload="mail",version="1"}', values: "1"}
      - {series: 'poolwatch_source_info{instance="twice",pool="p",workload="mail",version="2"}', values: _ 1x29}
      - {series: 'poolwatch_verdict{instance="twice",pool="p",verdict="starved"}', values: *holds}
    promql_expr_test:
      - expr: count by (instance, namespace, pod, workload) (ALERTS{alertstate="firing"})
        eval_time: 30s
        exp_samples:
          - {labels: '{instance="renamed",namespace="shop",pod="cart-1",workload="cart"}', value: 1}
          - {labels: '{instance="honoured",namespace="shop",pod="cart-2",workload="cart"}', value: 1}
          - {labels: '{instance="in no pod",workload="agent.service"}', value: 1}
          - {labels: '{instance="deployment",pod="web-api-7d9c5b6f4-x2x9k",workload="web-api"}', value: 1}
          - {labels: '{instance="stateful set",pod="db-12",workload="db"}', value: 1}
          - {labels: '{instance="host",workload="Shop"}', value: 1}
          - {labels: '{instance="twice",workload="mail"}', value: 1}

  - name: stalls that have ended name the line that was blamed most often
    interval: 1m
    input_series:
      - {series: 'poolwatch_source_info{instance="n",pool="p",pod="cart-1",workload="cart"}', values: 1x10}
      - {series: 'poolwatch_episodes_total{instance="n",pool="p",verdict="starved"}', values: 0+1x6 6x3}
      - {series: 'poolwatch_culprit_info{instance="n",pool="p",site="Often (A.cs:1)",kind="lock"}', values: _ 1 1 1 stale}
      - {series: 'poolwatch_culprit_info{instance="n",pool="p",site="Once (B.cs:2)",kind="task"}', values: _x5 1 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: PoolwatchRepeatedStalls
        exp_alerts:
          - exp_labels: {instance: n, pool: p, pod: cart-1, workload: cart, severity: warning}
            exp_annotations:
              summary: "cart: the pool stalled 6 times in 10 minutes."
              source: pod cart-1 (p)
              culprit: "Often (A.cs:1), kind of wait: lock"
              runbook_url: docs/runbook.md#poolwatchrepeatedstalls

  - name: a DaemonSet's verdict serves the service's own series, and its .NET alerts name the service's pod
    interval: 10s
    input_series:
      - {series: 'poolwatch_source_info{instance="n",pool="p",kind="dotnet",pod="cart-1",workload="cart"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="n",pool="p",pod="poolwatch-node-x",verdict="cpu_saturated"}', values: *holds}
      - {series: 'dotnet_thread_pool_queue_length{instance="n",pool="p",pod="poolwatch-node-x"}', values: &queue 400x30}
      - {series: 'dotnet_thread_pool_queue_length{instance="service",pod="cart-1"}', values: *queue}
      - {series: 'poolwatch_source_info{instance="n",pool="q",kind="dotnet",pod="mail-1",workload="mail"}', values: *holds}
      - {series: 'dotnet_thread_pool_thread_count{instance="n",pool="q",pod="poolwatch-node-x"}', values: 4+10x30}
    promql_expr_test:
      - expr: count by (alertname, instance, pod, workload) (ALERTS{alertstate="firing",alertname=~"DotNet.+"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="n",pod="cart-1",workload="cart"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="service",pod="cart-1"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="n",pod="mail-1",workload="mail"}', value: 1}
