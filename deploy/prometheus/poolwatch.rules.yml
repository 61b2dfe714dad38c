# Alerts on poolwatch's own series. tests/e2e/alerts/ has the cases in which they fire and stay silent.
groups:
  - name: poolwatch
    rules:
      # Whose each source is, in one series for each. A DaemonSet watches other pods than its own, so what
      # poolwatch says beats the target's labels, also where the scrape has renamed it to exported_*.
      # A process of the node itself is not in the DaemonSet's pod. A daemon of release 1.0 has only its verdict.
      - record: pool:poolwatch_source_labels:info
        expr: |
          topk by (job, instance, pool) (1,
            group by (job, instance, pool, kind, version, workload) (
              poolwatch_source_info{pod=~".*poolwatch-node-.*", exported_pod=""})
            or on (job, instance, pool) group by (job, instance, pool, kind, version, namespace, pod, container, workload) (
              label_replace(label_replace(label_replace(label_replace(label_replace(poolwatch_source_info,
                "namespace", "$1", "exported_namespace", "(.+)"),
                "pod", "$1", "exported_pod", "(.+)"),
                "container", "$1", "exported_container", "(.+)"),
                "workload", "$1", "exported_workload", "(.+)"),
                "version", "$1", "exported_version", "(.+)"))
            or on (job, instance, pool) group by (job, instance, pool, namespace, pod, container) (poolwatch_verdict))

      # The same, and each has a workload, by which pages are grouped. If poolwatch names none, it is the pod's
      # name less what a controller adds, or else a .NET program's name, or else the job.
      - record: pool:poolwatch_source:info
        expr: |
          pool:poolwatch_source_labels:info{workload!=""}
          or on (job, instance, pool) label_replace(pool:poolwatch_source_labels:info{pod!=""}, "workload", "$1",
            "pod", "(.+?)(-[b-df-hj-np-tv-xz24-9]{6,10})?(-[b-df-hj-np-tv-xz24-9]{5}|-[0-9]+)?")
          or on (job, instance, pool) label_replace(pool:poolwatch_source_labels:info{kind="dotnet"}, "workload", "$1",
            "pool", "(.+?)(-[0-9]+)?")
          or on (job, instance, pool) label_replace(pool:poolwatch_source_labels:info, "workload", "$1", "job", "(.*)")

      # For a server's own series, which have no `pool`.
      - record: instance:poolwatch_source:info
        expr: |
          topk by (job, instance) (1,
            group by (job, instance, namespace, pod, container, workload) (pool:poolwatch_source:info{kind!="dotnet"}))

      # Each source's current verdict. It has no `version`, which would start an alert again once it was found.
      - record: pool:poolwatch_verdict:info
        expr: |
          (poolwatch_verdict == 1)
            * on (job, instance, pool) group_left (namespace, pod, container, workload) pool:poolwatch_source:info

      # A summary names no pod, so that it is common to all the alerts of one page.
      - alert: PoolwatchStarved
        expr: pool:poolwatch_verdict:info{verdict="starved"}
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: work waits because the pool's workers are blocked."
          runbook_url: docs/runbook.md#poolwatchstarved
          source: &source >-
            {{ with $labels.pod }}pod {{ with $labels.namespace }}{{ . }}/{{ end }}{{ . }}
            {{- else }}{{ $labels.instance }}{{ end }}{{ with $labels.pool }} ({{ . }}){{ end }}
            {{- range printf "pool:poolwatch_source:info{job=%q,instance=%q,pool=%q,version!=''}"
            $labels.job $labels.instance $labels.pool | query }}, version {{ .Labels.version }}{{ end }}
          # Not a label: a change of culprit would then start the alert's clock again. An alert with no verdict
          # is about the last minutes, and gets the culprit that was seen most often in them.
          culprit: &culprit >-
            {{ $series := printf "poolwatch_culprit_info{job=%q,instance=%q}" $labels.job $labels.instance }}
            {{- with $labels.pool }}{{ $series = printf "poolwatch_culprit_info{job=%q,instance=%q,pool=%q}"
            $labels.job $labels.instance . }}{{ end }}
            {{- if not $labels.verdict }}{{ $series = printf "count_over_time(%s[10m])" $series }}{{ end }}
            {{- range printf "topk(1, %s)" $series | query }}
            {{- $line := or .Labels.site .Labels.origin }}
            {{- .Labels.lane }}{{ if and .Labels.lane $line }} at {{ end }}{{ $line }}
            {{- if and .Labels.kind (or .Labels.lane $line) }}, {{ end }}
            {{- with .Labels.kind }}kind of wait: {{ . }}{{ end }}{{ end }}

      - alert: PoolwatchAtMaxThreads
        expr: pool:poolwatch_verdict:info{verdict="at_max_threads"}
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: work waits, and the pool may not grow."
          runbook_url: docs/runbook.md#poolwatchatmaxthreads
          source: *source
          culprit: *culprit

      # The verdict itself has waited already. `for` lets a single slow call end without waking anyone.
      - alert: PoolwatchStuck
        expr: pool:poolwatch_verdict:info{verdict="stuck"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: work that has started does not finish."
          runbook_url: docs/runbook.md#poolwatchstuck
          source: *source
          culprit: *culprit

      - alert: PoolwatchCpuSaturated
        expr: pool:poolwatch_verdict:info{verdict="cpu_saturated"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }}: work waits for a processor. More threads will not help."
          runbook_url: docs/runbook.md#poolwatchcpusaturated
          source: *source
          culprit: *culprit

      # It pages, as starvation does: every request stands still, and the verdict keeps the .NET rules silent.
      - alert: PoolwatchGcPaused
        expr: pool:poolwatch_verdict:info{verdict="gc_paused"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: the garbage collector's pauses hold work up. More threads will not help."
          runbook_url: docs/runbook.md#poolwatchgcpaused
          source: *source

      # A source that has ended has no other series, so its labels are put right as those of a live one are.
      - record: pool:poolwatch_ended_in_trouble:seconds
        expr: |
          max without (namespace, pod, container) (
            poolwatch_ended_in_trouble_seconds{pod=~".*poolwatch-node-.*", exported_pod=""})
          or on (job, instance, pool)
          max without (exported_namespace, exported_pod, exported_container, exported_workload, exported_version) (
            label_replace(label_replace(label_replace(label_replace(label_replace(poolwatch_ended_in_trouble_seconds,
              "namespace", "$1", "exported_namespace", "(.+)"),
              "pod", "$1", "exported_pod", "(.+)"),
              "container", "$1", "exported_container", "(.+)"),
              "workload", "$1", "exported_workload", "(.+)"),
              "version", "$1", "exported_version", "(.+)"))

      # The alerts above resolve when their process dies, which would read as a recovery. A stall of under 10 s
      # may be that of an ordinary shutdown, and a job that keeps its processors busy to the end is well.
      - alert: PoolwatchEndedInTrouble
        expr: |
          (pool:poolwatch_ended_in_trouble:seconds{workload!=""}
            or on (job, instance, pool) label_replace(pool:poolwatch_ended_in_trouble:seconds{pod!=""}, "workload", "$1",
              "pod", "(.+?)(-[b-df-hj-np-tv-xz24-9]{6,10})?(-[b-df-hj-np-tv-xz24-9]{5}|-[0-9]+)?")
            or on (job, instance, pool) label_replace(pool:poolwatch_ended_in_trouble:seconds{runtime!=""}, "workload", "$1",
              "pool", "(.+?)(-[0-9]+)?")
            or on (job, instance, pool) label_replace(pool:poolwatch_ended_in_trouble:seconds, "workload", "$1", "job", "(.*)"))
          and on (job, instance, pool)
            pool:poolwatch_ended_in_trouble:seconds{verdict=~"starved|at_max_threads|stuck|gc_paused"} >= 10
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: a process ended while its work was held up. It did not recover."
          runbook_url: docs/runbook.md#poolwatchendedintrouble
          source: >-
            {{ with $labels.pod }}pod {{ with $labels.namespace }}{{ . }}/{{ end }}{{ . }}
            {{- else }}{{ $labels.instance }}{{ end }} ({{ $labels.pool }})
            {{- with $labels.version }}, version {{ . }}{{ end }}
          culprit: >-
            {{ $line := or $labels.site $labels.origin }}
            {{- $labels.lane }}{{ if and $labels.lane $line }} at {{ end }}{{ $line }}
            {{- if and $labels.kind (or $labels.lane $line) }}, {{ end }}
            {{- with $labels.kind }}kind of wait: {{ . }}{{ end }}

      - alert: PoolwatchLaneLimited
        expr: pool:poolwatch_verdict:info{verdict="lane_limited"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }}: one lane's work waits behind its limit."
          runbook_url: docs/runbook.md#poolwatchlanelimited
          source: *source
          culprit: *culprit

      - alert: PoolwatchCompensating
        expr: pool:poolwatch_verdict:info{verdict="compensating"}
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }}: extra threads have been absorbing blocking code for 30 minutes."
          runbook_url: docs/runbook.md#poolwatchcompensating
          source: *source
          culprit: *culprit

      # Stalls too short for the rules above, and even for a scrape to see.
      - alert: PoolwatchRepeatedStalls
        expr: |
          (sum without (verdict) (increase(poolwatch_episodes_total[10m])) >= 5)
            * on (job, instance, pool) group_left (namespace, pod, container, workload) pool:poolwatch_source:info
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.workload }}: the pool stalled {{ printf "%.0f" $value }} times in 10 minutes.'
          runbook_url: docs/runbook.md#poolwatchrepeatedstalls
          source: *source
          culprit: *culprit

      # The rate outlasts an incident by its window. Without `unless`, it would page as soon as the alert that
      # inhibited it had resolved.
      - alert: PoolwatchRequestsDropped
        expr: |
          (sum without (outcome) (rate(poolwatch_http_requests_total{outcome=~"shed|expired|timed_out"}[2m]))
            / sum without (outcome) (rate(poolwatch_http_requests_total[2m])) > 0.01)
            * on (job, instance) group_left (namespace, pod, container, workload) instance:poolwatch_source:info
          unless on (job, instance) (
            max_over_time(ALERTS{alertname=~"Poolwatch(Starved|AtMaxThreads|Stuck)", alertstate="firing"}[2m])
            unless on (job, instance) ALERTS{alertname=~"Poolwatch(Starved|AtMaxThreads|Stuck)", alertstate="firing"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }}: {{ humanizePercentage $value }} of requests get 503 or 504."
          runbook_url: docs/runbook.md#poolwatchrequestsdropped
          source: *source
          culprit: *culprit

      - alert: PoolwatchThreadStartFailing
        expr: |
          (increase(poolwatch_thread_start_failures_total[5m]) > 0)
            * on (job, instance, pool) group_left (namespace, pod, container, workload) pool:poolwatch_source:info
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workload }}: the system refuses to start threads."
          runbook_url: docs/runbook.md#poolwatchthreadstartfailing
          source: *source

      # While this holds, the silence of the alerts above proves nothing. A node may well have no .NET pod.
      - alert: PoolwatchNoVerdict
        expr: |
          group without (verdict) (poolwatch_source_up == 0 or poolwatch_verdict{verdict="unknown"} == 1)
            * on (job, instance, pool) group_left (namespace, pod, container, workload) pool:poolwatch_source:info
          or group without (version) (
            poolwatch_build_info{pod!~".*poolwatch-node-.*"} unless on (job, instance) poolwatch_verdict)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if $labels.pool }}{{ $labels.workload }}: the state of the pool is unknown.
            {{- else }}{{ $labels.instance }} watches no pool.{{ end }}
          runbook_url: docs/runbook.md#poolwatchnoverdict
          source: *source

      - alert: PoolwatchDown
        expr: up{job="poolwatch"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer its scrapes."
          runbook_url: docs/runbook.md#poolwatchdown
