# Cases for `promtool test rules`. Each lists all the alerts that fire, so every other one must be silent.
rule_files: [../../../deploy/prometheus/dotnet.rules.yml]
evaluation_interval: 10s

tests:
  - name: a lasting queue is starvation under every naming while the CPU is idle, and not once it is busy
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="net9"}', values: &queue 400x48}
      - {series: 'dotnet_process_cpu_count{instance="net9"}', values: &processors 2x48}
      - series: 'dotnet_process_cpu_time_seconds_total{instance="net9",cpu_mode="user"}'
        values: &seconds 0x12 9+9x35
      - {series: 'dotnet_process_cpu_time_seconds_total{instance="net9",cpu_mode="system"}', values: *seconds}
      - {series: 'dotnet_thread_pool_queue_length_total{instance="net9-total"}', values: *queue}
      - {series: 'system_runtime_threadpool_queue_length{instance="legacy"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="legacy"}', values: &percent 4x12 95x35}
      - {series: 'process_runtime_dotnet_thread_pool_queue_length{instance="otel"}', values: *queue}
      - {series: 'process_cpu_count{instance="otel"}', values: *processors}
      - {series: 'process_cpu_time_seconds_total{instance="otel",state="user"}', values: *seconds}
      - {series: 'process_cpu_time_seconds_total{instance="otel",state="system"}', values: *seconds}
      - {series: 'systemruntime_threadpool_queue_length{instance="monitor"}', values: *queue}
      - {series: 'systemruntime_cpu_usage_ratio{instance="monitor"}', values: *percent}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 50s
      - expr: *firing
        eval_time: 70s
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="net9"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="legacy"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="otel"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="monitor"}', value: 1}
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="net9"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="net9-total"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="legacy"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="otel"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="monitor"}', value: 1}

  - name: aliases are not added up, and neither bursts nor a busy service that keeps up fire
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="aliases"}', values: 6x18}
      - {series: 'dotnet_thread_pool_queue_length_total{instance="aliases"}', values: 6x18}
      - {series: 'system_runtime_threadpool_queue_length{instance="aliases"}', values: 6x18}
      - {series: 'dotnet_thread_pool_queue_length{instance="bursts"}', values: 900x4 0 900x4 0 900x1 0 900x3}
      - {series: 'system_runtime_threadpool_queue_length{instance="busy"}', values: 2x18}
      - {series: 'system_runtime_cpu_usage{instance="busy"}', values: 99x18}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m}

  - name: slow injection fires under every naming, but not one step, a large steady pool or a busy one
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_thread_count{instance="net9"}', values: &injection 4+10x24}
      - {series: 'dotnet_thread_pool_thread_count_total{instance="net9-total"}', values: *injection}
      - {series: 'system_runtime_threadpool_thread_count{instance="legacy"}', values: *injection}
      - {series: 'process_runtime_dotnet_thread_pool_threads_count{instance="otel"}', values: *injection}
      - {series: 'systemruntime_threadpool_thread_count{instance="monitor"}', values: *injection}
      - {series: 'dotnet_thread_pool_thread_count{instance="step"}', values: 4 500x23}
      - {series: 'dotnet_thread_pool_thread_count_total{instance="large"}', values: 500x24}
      - {series: 'system_runtime_threadpool_thread_count{instance="busy"}', values: *injection}
      - {series: 'system_runtime_cpu_usage{instance="busy"}', values: 99x24}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m20s
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="net9"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="net9-total"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="legacy"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="otel"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolGrowing",instance="monitor"}', value: 1}
