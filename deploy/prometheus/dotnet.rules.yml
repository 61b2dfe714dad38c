# Alerts on the series that real .NET services export. They need no poolwatch, but believe its verdict where there is one.
# An exporter may emit one value under several names: `or` takes the first, and never adds them.
# `pool` tells apart the sources of one admin port. `namespace`, `pod` and `container` lead to cAdvisor's series.
groups:
  - name: dotnet-thread-pool
    rules:
      - record: instance:dotnet_thread_pool_queue_length:max
        expr: |
          max by (job, instance, pool, namespace, pod, container) (
            dotnet_thread_pool_queue_length
            or dotnet_thread_pool_queue_length_total
            or system_runtime_threadpool_queue_length
            or process_runtime_dotnet_thread_pool_queue_length
            or systemruntime_threadpool_queue_length)

      - record: instance:dotnet_thread_pool_threads:max
        expr: |
          max by (job, instance, pool, namespace, pod, container) (
            dotnet_thread_pool_thread_count
            or dotnet_thread_pool_thread_count_total
            or system_runtime_threadpool_thread_count
            or process_runtime_dotnet_thread_pool_threads_count
            or systemruntime_threadpool_thread_count)

      # 1 for each pool, whichever of the two it exports.
      - record: instance:dotnet_thread_pool:info
        expr: group without () (instance:dotnet_thread_pool_queue_length:max or instance:dotnet_thread_pool_threads:max)

      # 1 is all of the processors that the runtime counts. It rounds a quota up, so half a CPU, fully used, is 0.5.
      - record: instance:dotnet_cpu_usage:ratio
        expr: |
          sum by (job, instance, pool, namespace, pod, container) (
              rate(dotnet_process_cpu_time_seconds_total[1m])
              or ignoring (cpu_mode, state) rate(process_cpu_time_seconds_total[1m])
              or ignoring (cpu_mode, state) rate(process_cpu_seconds_total[1m]))
            / max by (job, instance, pool, namespace, pod, container) (dotnet_process_cpu_count or process_cpu_count)
          or max by (job, instance, pool, namespace, pod, container) (
              system_runtime_cpu_usage or systemruntime_cpu_usage_ratio) / 100

      # 1 if a container waits for a processor half of the time, and 0 if it hardly waits. Only its pressure can
      # say 0: a container that is never throttled may still be crowded out.
      - record: container:short_of_cpu:bool
        expr: |
          group by (namespace, pod, container) (
            rate(container_cpu_cfs_throttled_periods_total{pod!="", container!~"|POD"}[1m])
              / rate(container_cpu_cfs_periods_total[1m]) >= 0.5
            or rate(container_pressure_cpu_waiting_seconds_total{pod!="", container!~"|POD"}[1m]) >= 0.5)
          or 0 * group by (namespace, pod, container) (
            rate(container_pressure_cpu_waiting_seconds_total{pod!="", container!~"|POD"}[1m]) < 0.1)

      # The same for a scrape that does not name its container, where the pod has no other to mistake for it.
      - record: pod:short_of_cpu:bool
        expr: |
          max by (namespace, pod) (container:short_of_cpu:bool)
          unless count by (namespace, pod) (group by (namespace, pod, container) (
            {__name__=~"container_cpu_usage_seconds_total|container_cpu_cfs_periods_total|container_pressure_cpu_waiting_seconds_total",
             container!~"|POD"})) > 1

      # The pod of each attached process. poolwatch.rules.yml, if it is loaded, knows it under a DaemonSet too.
      - record: pool:dotnet_attached:info
        expr: |
          topk by (job, instance, pool) (1, group by (job, instance, pool, namespace, pod) (
            pool:poolwatch_source:info{kind="dotnet"} or on (job, instance, pool) poolwatch_source_info{kind="dotnet"}))

      # The verdict of a pod in which poolwatch is attached to exactly one process.
      - record: pod:dotnet_thread_pool_verdict:info
        expr: |
          group by (namespace, pod, verdict) (
            (poolwatch_verdict{verdict!="unknown"} == 1)
              * on (job, instance, pool) group_left (namespace, pod) pool:dotnet_attached:info{pod!=""})
          and on (namespace, pod)
            count by (namespace, pod) (group by (namespace, pod, pool) (pool:dotnet_attached:info)) == 1

      # A pool's verdict: under its own labels, without `pool` as a server exports .NET's names, or its pod's.
      - record: instance:dotnet_thread_pool_verdict:info
        expr: |
          group by (job, instance, pool, namespace, pod, container, verdict) (poolwatch_verdict{verdict!="unknown"} == 1)
          or group by (job, instance, namespace, pod, container, verdict) (poolwatch_verdict{verdict!="unknown"} == 1)
            and ignoring (verdict) instance:dotnet_thread_pool:info
          or instance:dotnet_thread_pool:info{pool=""} * on (namespace, pod) group_left (verdict)
            topk by (namespace, pod) (1, pod:dotnet_thread_pool_verdict:info)

      # 1 if the pool is short of CPU, 0 if it is not, and no series if nothing tells. The best evidence comes first.
      # 0.08 is 80% of a tenth of a processor, the smallest quota in common use: less than that is idle.
      - record: instance:dotnet_short_of_cpu:bool
        expr: |
          group without (verdict) (instance:dotnet_thread_pool_verdict:info{verdict="cpu_saturated"})
          or 0 * group without (verdict) (instance:dotnet_thread_pool_verdict:info)
          or group without () (instance:dotnet_cpu_usage:ratio >= 0.8)
          or instance:dotnet_thread_pool:info{pool=""} * on (namespace, pod, container) group_left ()
            (container:short_of_cpu:bool or pod:short_of_cpu:bool)
          or 0 * (instance:dotnet_cpu_usage:ratio < 0.08)
          or instance:dotnet_thread_pool:info * 0 and
            sum by (job, instance, pool, namespace, pod, container) (rate(process_cpu_seconds_total[1m])) < 0.08

      # A long queue, unless a verdict says that its items do not wait, or wait for their lane's limit or the collector.
      - record: instance:dotnet_thread_pool_backlog:max
        expr: |
          instance:dotnet_thread_pool_queue_length:max > 10 unless ignoring (verdict)
            instance:dotnet_thread_pool_verdict:info{verdict!~"starved|at_max_threads|cpu_saturated"}

      # Whose each pool is that poolwatch exports. Its alerts take these labels, and so join its workload's page.
      - record: instance:dotnet_thread_pool_owner:info
        expr: |
          topk by (job, instance, pool) (1, group by (job, instance, pool, namespace, pod, container, workload) (
            pool:poolwatch_source:info or instance:poolwatch_source:info))

      - record: workload:dotnet_thread_pool_backlog:max
        expr: |
          instance:dotnet_thread_pool_backlog:max
            * on (job, instance, pool) group_left (namespace, pod, container, workload) instance:dotnet_thread_pool_owner:info
          or on (job, instance, pool) instance:dotnet_thread_pool_backlog:max

      - record: workload:dotnet_short_of_cpu:bool
        expr: |
          instance:dotnet_short_of_cpu:bool
            * on (job, instance, pool) group_left (namespace, pod, container, workload) instance:dotnet_thread_pool_owner:info
          or on (job, instance, pool) instance:dotnet_short_of_cpu:bool

      # Threads gained a second, unless too little CPU or the collector explains them.
      - record: instance:dotnet_thread_pool_growth:deriv2m
        expr: |
          deriv(instance:dotnet_thread_pool_threads:max[2m]) > 0.2 unless instance:dotnet_short_of_cpu:bool == 1
          unless ignoring (verdict) instance:dotnet_thread_pool_verdict:info{verdict="gc_paused"}

      - alert: DotNetThreadPoolStarved
        expr: workload:dotnet_thread_pool_backlog:max and workload:dotnet_short_of_cpu:bool == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ or $labels.pod $labels.instance }}{{ with $labels.pool }} ({{ . }}){{ end }}:
            {{ $value }} work items wait although there is CPU to spare.
          runbook_url: docs/runbook.md#dotnetthreadpoolstarved

      - alert: DotNetThreadPoolCpuBound
        expr: workload:dotnet_thread_pool_backlog:max and workload:dotnet_short_of_cpu:bool == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ or $labels.pod $labels.instance }}{{ with $labels.pool }} ({{ . }}){{ end }}:
            {{ $value }} work items wait for a processor.
          runbook_url: docs/runbook.md#dotnetthreadpoolcpubound

      # Whatever the two above leave, evidence that keeps changing included. `for` gives them time to fire first.
      - alert: DotNetThreadPoolBacklog
        expr: |
          workload:dotnet_thread_pool_backlog:max unless on (job, instance, pool)
            ALERTS{alertname=~"DotNetThreadPool(Starved|CpuBound)", alertstate="firing"}
        for: 3m30s
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ or $labels.pod $labels.instance }}{{ with $labels.pool }} ({{ . }}){{ end }}:
            {{ $value }} work items wait. The cause is unknown: blocked threads, or too little CPU.
          runbook_url: docs/runbook.md#dotnetthreadpoolbacklog

      # The runtime's slow injection. A single step, however high, has left the window before `for` is over.
      - alert: DotNetThreadPoolGrowing
        expr: |
          instance:dotnet_thread_pool_growth:deriv2m
            * on (job, instance, pool) group_left (namespace, pod, container, workload) instance:dotnet_thread_pool_owner:info
          or on (job, instance, pool) instance:dotnet_thread_pool_growth:deriv2m
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ or $labels.pod $labels.instance }}{{ with $labels.pool }} ({{ . }}){{ end }}: the thread pool keeps growing
            {{- if printf "instance:dotnet_short_of_cpu:bool{job=%q,instance=%q,pool=%q}"
            $labels.job $labels.instance $labels.pool | query }} although there is CPU to spare.
            {{- else }}. The cause is unknown: blocked threads, or too little CPU.{{ end }}
          runbook_url: docs/runbook.md#dotnetthreadpoolgrowing
