# These use only series that real .NET services export, so they serve those as well as poolwatch.
# An exporter may emit one value under several names: `or` takes the first, and never adds them.
groups:
  - name: dotnet-thread-pool
    rules:
      - record: instance:dotnet_thread_pool_queue_length:max
        expr: |
          max by (job, instance) (
            dotnet_thread_pool_queue_length
            or dotnet_thread_pool_queue_length_total
            or system_runtime_threadpool_queue_length
            or process_runtime_dotnet_thread_pool_queue_length
            or systemruntime_threadpool_queue_length)

      - record: instance:dotnet_thread_pool_threads:max
        expr: |
          max by (job, instance) (
            dotnet_thread_pool_thread_count
            or dotnet_thread_pool_thread_count_total
            or system_runtime_threadpool_thread_count
            or process_runtime_dotnet_thread_pool_threads_count
            or systemruntime_threadpool_thread_count)

      # 1 is all of the processors that the runtime may use.
      - record: instance:dotnet_cpu_usage:ratio
        expr: |
          sum by (job, instance) (rate(dotnet_process_cpu_time_seconds_total[1m]))
            / max by (job, instance) (dotnet_process_cpu_count)
          or sum by (job, instance) (rate(process_cpu_time_seconds_total[1m]))
            / max by (job, instance) (process_cpu_count)
          or max by (job, instance) (system_runtime_cpu_usage or systemruntime_cpu_usage_ratio) / 100

      # `unless`, so that a service which exports no CPU series still alerts.
      - alert: DotNetThreadPoolStarved
        expr: instance:dotnet_thread_pool_queue_length:max > 10 unless instance:dotnet_cpu_usage:ratio >= 0.8
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: {{ $value }} work items wait although there is CPU to spare."
          runbook_url: docs/runbook.md#dotnetthreadpoolstarved

      # The runtime's slow injection. A single step, however high, has left the window before `for` is over.
      - alert: DotNetThreadPoolGrowing
        expr: |
          deriv(instance:dotnet_thread_pool_threads:max[2m]) > 0.2
            unless instance:dotnet_cpu_usage:ratio >= 0.8
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the thread pool keeps growing although there is CPU to spare."
          runbook_url: docs/runbook.md#dotnetthreadpoolgrowing

      - alert: DotNetThreadPoolCpuBound
        expr: instance:dotnet_thread_pool_queue_length:max > 10 and instance:dotnet_cpu_usage:ratio >= 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: {{ $value }} work items wait for a processor."
          runbook_url: docs/runbook.md#dotnetthreadpoolcpubound
