# Cases for `promtool test rules`. Each lists all the alerts that fire, so every other one must be silent.
rule_files: [../../../deploy/prometheus/poolwatch.rules.yml]
evaluation_interval: 10s

tests:
  - name: starvation fires after 30 s with its own pool's culprit, outlasts a change of it, and resolves
    interval: 10s
    input_series:
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="p",verdict="starved"}', values: 0 1x6 0}
      - {series: 'poolwatch_culprit_info{job="j",instance="a",pool="p",lane="GET /first"}', values: _ 1 1 stale}
      - {series: 'poolwatch_culprit_info{job="j",instance="a",pool="p",lane="GET /report"}', values: _x3 1x4 stale}
      - {series: 'poolwatch_verdict{job="j",instance="b",pool="p",verdict="starved"}', values: 0x8}
      - {series: 'poolwatch_culprit_info{job="j",instance="b",pool="p",lane="GET /other"}', values: 1x8}
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="q",verdict="starved"}', values: 0x8}
      - {series: 'poolwatch_culprit_info{job="j",instance="a",pool="q",lane="neighbour"}', values: 1x8}
    alert_rule_test:
      - {eval_time: 30s, alertname: PoolwatchStarved}
      - eval_time: 40s
        alertname: PoolwatchStarved
        exp_alerts:
          - exp_labels: {job: j, instance: a, pool: p, workload: j, verdict: starved, severity: critical}
            exp_annotations:
              summary: "j: work waits because the pool's workers are blocked."
              source: a (p)
              culprit: GET /report
              runbook_url: docs/runbook.md#poolwatchstarved
      - {eval_time: 80s, alertname: PoolwatchStarved}

  - name: each verdict has its own alert and its own patience, and health has none
    interval: 1m
    input_series:
      - {series: 'poolwatch_verdict{instance="max",verdict="at_max_threads"}', values: 1x31}
      - {series: 'poolwatch_verdict{instance="cpu",verdict="cpu_saturated"}', values: 1x31}
      - {series: 'poolwatch_verdict{instance="lane",verdict="lane_limited"}', values: 1x31}
      - {series: 'poolwatch_verdict{instance="extra",verdict="compensating"}', values: 1x31}
      - {series: 'poolwatch_verdict{instance="deadlock",verdict="stuck"}', values: 1x31}
      - {series: 'poolwatch_verdict{instance="slow call",verdict="stuck"}', values: 1 1 0x29}
      - {series: 'poolwatch_verdict{instance="well",verdict="healthy"}', values: 1x31}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20s
      - expr: *firing
        eval_time: 110s
        exp_samples:
          - &max {labels: '{alertname="PoolwatchAtMaxThreads",instance="max"}', value: 1}
      - expr: *firing
        eval_time: 29m
        exp_samples:
          - *max
          - &stuck {labels: '{alertname="PoolwatchStuck",instance="deadlock"}', value: 1}
          - &cpu {labels: '{alertname="PoolwatchCpuSaturated",instance="cpu"}', value: 1}
          - &lane {labels: '{alertname="PoolwatchLaneLimited",instance="lane"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - *max
          - *stuck
          - *cpu
          - *lane
          - {labels: '{alertname="PoolwatchCompensating",instance="extra"}', value: 1}

  - name: the collector fires when its pauses last a minute, but not for a burst, or for bursts with calm between
    interval: 10s
    input_series:
      - {series: 'poolwatch_verdict{job="j",instance="a",pool="shop",verdict="gc_paused"}', values: 1x9 0x3}
      - {series: 'poolwatch_verdict{instance="warming up",verdict="gc_paused"}', values: 1x4 0x8}
      - {series: 'poolwatch_verdict{instance="now and then",verdict="gc_paused"}', values: 1 1 0 1 1 0 1 1 0 1 1 0 1}
      - {series: 'poolwatch_verdict{instance="well",verdict="gc_paused"}', values: 0x12}
    alert_rule_test:
      - {eval_time: 50s, alertname: PoolwatchGcPaused}
      - eval_time: 1m
        alertname: PoolwatchGcPaused
        exp_alerts:
          - exp_labels: {job: j, instance: a, pool: shop, workload: j, verdict: gc_paused, severity: critical}
            exp_annotations:
              summary: "j: the garbage collector's pauses hold work up. More threads will not help."
              source: a (shop)
              runbook_url: docs/runbook.md#poolwatchgcpaused
      - {eval_time: 100s, alertname: PoolwatchGcPaused}

  - name: stalls between scrapes fire when they recur, whatever their kind, but not once or before a restart
    interval: 1m
    input_series:
      - {series: 'poolwatch_source_info{instance="often"}', values: 1x10}
      - {series: 'poolwatch_source_info{instance="once"}', values: 1x10}
      - {series: 'poolwatch_source_info{instance="restarted"}', values: 1x10}
      - {series: 'poolwatch_episodes_total{instance="often",verdict="starved"}', values: 0 1 1 2 2 3x6}
      - {series: 'poolwatch_episodes_total{instance="often",verdict="lane_limited"}', values: 0 0 1 1 2 3x6}
      - {series: 'poolwatch_episodes_total{instance="once",verdict="starved"}', values: 0 1x10}
      - {series: 'poolwatch_episodes_total{instance="restarted",verdict="starved"}', values: 90x4 0x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="PoolwatchRepeatedStalls",instance="often"}', value: 1}

  - name: dropped requests fire when they last, but not as a trickle, one burst, wrong paths or no traffic
    interval: 30s
    input_series:
      - {series: 'poolwatch_source_info{instance="full"}', values: 1x12}
      - {series: 'poolwatch_source_info{instance="trickle"}', values: 1x12}
      - {series: 'poolwatch_source_info{instance="burst"}', values: 1x12}
      - {series: 'poolwatch_source_info{instance="idle"}', values: 1x12}
      - {series: 'poolwatch_http_requests_total{instance="full",outcome="served"}', values: 0+980x12}
      - {series: 'poolwatch_http_requests_total{instance="full",outcome="shed"}', values: 0+4x12}
      - {series: 'poolwatch_http_requests_total{instance="full",outcome="expired"}', values: 0+4x12}
      - {series: 'poolwatch_http_requests_total{instance="full",outcome="timed_out"}', values: 0+4x12}
      - {series: 'poolwatch_http_requests_total{instance="trickle",outcome="served"}', values: 0+1000x12}
      - {series: 'poolwatch_http_requests_total{instance="trickle",outcome="expired"}', values: 0+1x12}
      - {series: 'poolwatch_http_requests_total{instance="trickle",outcome="unrouted"}', values: 0+500x12}
      - {series: 'poolwatch_http_requests_total{instance="burst",outcome="shed"}', values: 0x5 900x6}
      - {series: 'poolwatch_http_requests_total{instance="idle",outcome="shed"}', values: 0x12}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m30s
        exp_samples:
          - {labels: '{alertname="PoolwatchRequestsDropped",instance="full"}', value: 1}

  - name: dropped requests do not outlast the starvation that caused them, unless they go on
    interval: 10s
    input_series:
      - {series: 'poolwatch_verdict{instance="over",pool="p",verdict="starved"}', values: &until_5m 1x29 0x40}
      - {series: 'poolwatch_http_requests_total{instance="over",outcome="served"}', values: &served 0+100x70}
      - {series: 'poolwatch_http_requests_total{instance="over",outcome="shed"}', values: 0+100x29 2900x40}
      - {series: 'poolwatch_verdict{instance="on",pool="p",verdict="starved"}', values: *until_5m}
      - {series: 'poolwatch_http_requests_total{instance="on",outcome="served"}', values: *served}
      - {series: 'poolwatch_http_requests_total{instance="on",outcome="shed"}', values: 0+100x70}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PoolwatchRequestsDropped",alertstate="firing"})
        eval_time: 4m50s
        exp_samples: [{value: 2}]
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="PoolwatchRequestsDropped",instance="on"}', value: 1}

  - name: a source without a verdict fires once, but not its neighbour or one that is only starting
    interval: 1m
    input_series:
      - {series: 'poolwatch_source_up{instance="a",pool="frozen"}', values: 0x3}
      - {series: 'poolwatch_verdict{instance="a",pool="frozen",verdict="unknown"}', values: 1x3}
      - {series: 'poolwatch_source_up{instance="a",pool="unclear"}', values: 1x3}
      - {series: 'poolwatch_verdict{instance="a",pool="unclear",verdict="unknown"}', values: 1x3}
      - {series: 'poolwatch_source_up{instance="a",pool="well"}', values: 1x3}
      - {series: 'poolwatch_verdict{instance="a",pool="starting",verdict="unknown"}', values: 1 stale}
    promql_expr_test:
      - expr: count by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="PoolwatchNoVerdict",pool="frozen"}', value: 1}
          - {labels: '{alertname="PoolwatchNoVerdict",pool="unclear"}', value: 1}

  - name: an admin port that has found nothing to watch fires, unless it watches a node
    interval: 1m
    input_series:
      - {series: 'poolwatch_build_info{instance="blind",version="1"}', values: 1x3}
      - {series: 'poolwatch_build_info{instance="node without .NET",pod="poolwatch-node-x"}', values: 1x3}
      - {series: 'poolwatch_build_info{instance="well",version="1"}', values: 1x3}
      - {series: 'poolwatch_verdict{instance="well",pool="p",verdict="healthy"}', values: 1x3}
    alert_rule_test:
      - eval_time: 3m
        alertname: PoolwatchNoVerdict
        exp_alerts:
          - exp_labels: {instance: blind, severity: warning}
            exp_annotations:
              summary: blind watches no pool.
              source: blind
              runbook_url: docs/runbook.md#poolwatchnoverdict

  - name: a refused thread fires, but not one of long ago
    interval: 1m
    input_series:
      - {series: 'poolwatch_source_info{instance="now"}', values: 1x10}
      - {series: 'poolwatch_source_info{instance="earlier"}', values: 1x10}
      - {series: 'poolwatch_thread_start_failures_total{instance="now"}', values: 0x8 3x2}
      - {series: 'poolwatch_thread_start_failures_total{instance="earlier"}', values: 0 3x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="PoolwatchThreadStartFailing",instance="now"}', value: 1}

  - name: a daemon that stays away fires, but not a restart or another job
    interval: 10s
    input_series:
      - {series: 'up{job="poolwatch",instance="gone"}', values: 1 0x8}
      - {series: 'up{job="poolwatch",instance="restarting"}', values: 1x5 0x3}
      - {series: 'up{job="other",instance="other"}', values: 0x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 80s
        exp_samples:
          - {labels: '{alertname="PoolwatchDown",instance="gone"}', value: 1}
