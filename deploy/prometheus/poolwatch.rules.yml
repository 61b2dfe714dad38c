# Alerts on poolwatch's own series. tests/e2e/alerts/ has the cases in which they fire and stay silent.
groups:
  - name: poolwatch
    rules:
      - alert: PoolwatchStarved
        expr: poolwatch_verdict{verdict="starved"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): work waits because the pool's workers are blocked."
          runbook_url: docs/runbook.md#poolwatchstarved
          # Not a label: a change of culprit would then start the alert's clock again.
          culprit: &culprit >-
            {{ range printf "poolwatch_culprit{job=%q,instance=%q,pool=%q} == 1"
            $labels.job $labels.instance $labels.pool | query }}{{ .Labels.lane }}{{ end }}

      - alert: PoolwatchAtMaxThreads
        expr: poolwatch_verdict{verdict="at_max_threads"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): work waits, and the pool may not grow."
          runbook_url: docs/runbook.md#poolwatchatmaxthreads
          culprit: *culprit

      # The verdict itself has waited already. `for` lets a single slow call end without waking anyone.
      - alert: PoolwatchStuck
        expr: poolwatch_verdict{verdict="stuck"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): work that has started does not finish."
          runbook_url: docs/runbook.md#poolwatchstuck
          culprit: *culprit

      - alert: PoolwatchCpuSaturated
        expr: poolwatch_verdict{verdict="cpu_saturated"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): work waits for a processor. More threads will not help."
          runbook_url: docs/runbook.md#poolwatchcpusaturated
          culprit: *culprit

      # It pages, as starvation does: every request stands still, and the verdict keeps the .NET rules silent.
      - alert: PoolwatchGcPaused
        expr: poolwatch_verdict{verdict="gc_paused"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): the garbage collector's pauses hold work up. More threads will not help."
          runbook_url: docs/runbook.md#poolwatchgcpaused

      - alert: PoolwatchLaneLimited
        expr: poolwatch_verdict{verdict="lane_limited"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): one lane's work waits behind its limit."
          runbook_url: docs/runbook.md#poolwatchlanelimited
          culprit: *culprit

      - alert: PoolwatchCompensating
        expr: poolwatch_verdict{verdict="compensating"} == 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): extra threads have been absorbing blocking code for 30 minutes."
          runbook_url: docs/runbook.md#poolwatchcompensating
          culprit: *culprit

      # Stalls too short for the rules above, and even for a scrape to see.
      - alert: PoolwatchRepeatedStalls
        expr: sum without (verdict) (increase(poolwatch_episodes_total[10m])) >= 5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} ({{ $labels.pool }}): the pool stalled {{ printf "%.0f" $value }} times in 10 minutes.'
          runbook_url: docs/runbook.md#poolwatchrepeatedstalls

      # The rate outlasts an incident by its window. Without `unless`, it would page as soon as the alert that
      # inhibited it had resolved.
      - alert: PoolwatchRequestsDropped
        expr: |
          sum without (outcome) (rate(poolwatch_http_requests_total{outcome=~"shed|expired|timed_out"}[2m]))
            / sum without (outcome) (rate(poolwatch_http_requests_total[2m])) > 0.01
          unless on (job, instance) (
            max_over_time(ALERTS{alertname=~"Poolwatch(Starved|AtMaxThreads|Stuck)", alertstate="firing"}[2m])
            unless on (job, instance) ALERTS{alertname=~"Poolwatch(Starved|AtMaxThreads|Stuck)", alertstate="firing"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: {{ humanizePercentage $value }} of requests get 503 or 504."
          runbook_url: docs/runbook.md#poolwatchrequestsdropped

      - alert: PoolwatchThreadStartFailing
        expr: increase(poolwatch_thread_start_failures_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} ({{ $labels.pool }}): the system refuses to start threads."
          runbook_url: docs/runbook.md#poolwatchthreadstartfailing

      # While this holds, the silence of the alerts above proves nothing.
      - alert: PoolwatchNoVerdict
        expr: |
          group without (verdict) (poolwatch_source_up == 0 or poolwatch_verdict{verdict="unknown"} == 1)
          or group without (version) (poolwatch_build_info unless on (job, instance) poolwatch_verdict)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }}{{ with $labels.pool }} ({{ . }}): the state of the pool is unknown.
            {{- else }} watches no pool.{{ end }}
          runbook_url: docs/runbook.md#poolwatchnoverdict

      - alert: PoolwatchDown
        expr: up{job="poolwatch"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer its scrapes."
          runbook_url: docs/runbook.md#poolwatchdown
