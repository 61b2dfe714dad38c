# How dotnet.rules.yml tells blocked threads from a want of CPU. Each case lists all the alerts that fire.
rule_files: [../../../deploy/prometheus/dotnet.rules.yml]
evaluation_interval: 10s

tests:
  - name: with nothing but the process's CPU use, only an idle one is starved, and the rest say that they do not know
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="half a CPU"}', values: &queue 400x30}
      - {series: 'dotnet_process_cpu_count{instance="half a CPU"}', values: 1x30}
      - {series: 'dotnet_process_cpu_time_seconds_total{instance="half a CPU",cpu_mode="user"}', values: 0+5x30}
      - {series: 'system_runtime_threadpool_queue_length{instance="a tenth"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="a tenth"}', values: 9.8x30}
      - {series: 'system_runtime_threadpool_queue_length{instance="strange name"}', values: *queue}
      - {series: 'shop_cpu_percent{instance="strange name"}', values: 100x30}
      - {series: 'system_runtime_threadpool_queue_length{instance="no count, busy"}', values: *queue}
      - {series: 'process_cpu_seconds_total{instance="no count, busy"}', values: 0+20x30}
      - {series: 'system_runtime_threadpool_queue_length{instance="no count, idle"}', values: *queue}
      - {series: 'process_cpu_seconds_total{instance="no count, idle"}', values: 0+0.2x30}
      - {series: 'system_runtime_threadpool_queue_length{instance="counted"}', values: *queue}
      - {series: 'process_cpu_seconds_total{instance="counted"}', values: 0+19x30}
      - {series: 'process_cpu_count{instance="counted"}', values: 2x30}
    promql_expr_test:
      - expr: &firing count by (alertname, instance, pool) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="half a CPU"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="a tenth"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="strange name"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="no count, busy"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="no count, idle"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="counted"}', value: 1}

  - name: two names for the CPU time are not added up
    interval: 10s
    input_series:
      - {series: 'dotnet_process_cpu_time_seconds_total{instance="a",cpu_mode="user"}', values: 0+4x9}
      - {series: 'dotnet_process_cpu_time_seconds_total{instance="a",cpu_mode="system"}', values: 0+1x9}
      - {series: 'process_cpu_time_seconds_total{instance="a",state="user"}', values: 0+5x9}
      - {series: 'process_cpu_seconds_total{instance="a"}', values: 0+5x9}
      - {series: 'dotnet_process_cpu_count{instance="a"}', values: 2x9}
    promql_expr_test:
      - expr: round(100 * instance:dotnet_cpu_usage:ratio)
        eval_time: 90s
        exp_samples: [{labels: '{instance="a"}', value: 25}]

  - name: evidence that keeps changing still pages, and the text says what is known
    interval: 10s
    input_series:
      - {series: 'system_runtime_threadpool_queue_length{instance="a"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="a"}', values: 2x4 30 2x4 30 2x4 30 2x4 30 2x4}
      - {series: 'system_runtime_threadpool_thread_count{instance="b",pool="idle"}', values: 4+10x30}
      - {series: 'system_runtime_cpu_usage{instance="b",pool="idle"}', values: 2x30}
      - {series: 'system_runtime_threadpool_thread_count{instance="b",pool="unclear"}', values: 4+10x30}
    alert_rule_test:
      - eval_time: 3m40s
        alertname: DotNetThreadPoolBacklog
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "a: 400 work items wait. The cause is unknown: blocked threads, or too little CPU."
              runbook_url: docs/runbook.md#dotnetthreadpoolbacklog
      - eval_time: 3m40s
        alertname: DotNetThreadPoolGrowing
        exp_alerts:
          - exp_labels: {instance: b, pool: idle, severity: warning}
            exp_annotations:
              summary: "b (idle): the thread pool keeps growing although there is CPU to spare."
              runbook_url: docs/runbook.md#dotnetthreadpoolgrowing
          - exp_labels: {instance: b, pool: unclear, severity: warning}
            exp_annotations:
              summary: "b (unclear): the thread pool keeps growing. The cause is unknown: blocked threads, or too little CPU."
              runbook_url: docs/runbook.md#dotnetthreadpoolgrowing

  - name: cAdvisor's throttling and pressure decide, and only those of the service's own container
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="throttled",namespace="n",pod="1"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="throttled",namespace="n",pod="1"}', values: 5x30}
      - {series: 'container_cpu_cfs_periods_total{namespace="n",pod="1",container="app"}', values: &periods 0+100x30}
      - {series: 'container_cpu_cfs_throttled_periods_total{namespace="n",pod="1",container="app"}', values: &most 0+95x30}
      - {series: 'container_cpu_cfs_periods_total{namespace="n",pod="1"}', values: *periods}

      - {series: 'dotnet_thread_pool_queue_length{instance="other namespace",namespace="m",pod="1"}', values: *queue}
      - {series: 'container_cpu_cfs_periods_total{namespace="m",pod="1",container="app"}', values: *periods}
      - {series: 'container_cpu_cfs_throttled_periods_total{namespace="m",pod="1",container="app"}', values: 0x30}

      - {series: 'dotnet_thread_pool_queue_length{instance="crowded out",namespace="n",pod="2"}', values: *queue}
      - {series: 'container_pressure_cpu_waiting_seconds_total{namespace="n",pod="2",container="app"}', values: 0+9x30}

      - {series: 'dotnet_thread_pool_queue_length{instance="blocked",namespace="n",pod="3",container="app"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="blocked",namespace="n",pod="3",container="app"}', values: 40x30}
      - {series: 'container_pressure_cpu_waiting_seconds_total{namespace="n",pod="3",container="app"}', values: 0+0.1x30}
      - {series: 'container_pressure_cpu_waiting_seconds_total{namespace="n",pod="3",container="proxy"}', values: 0+9x30}

      - {series: 'dotnet_thread_pool_queue_length{instance="which container",namespace="n",pod="4"}', values: *queue}
      - {series: 'container_cpu_usage_seconds_total{namespace="n",pod="4",container="app"}', values: 0+1x30}
      - {series: 'container_cpu_cfs_periods_total{namespace="n",pod="4",container="proxy"}', values: *periods}
      - {series: 'container_cpu_cfs_throttled_periods_total{namespace="n",pod="4",container="proxy"}', values: *most}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="throttled"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="other namespace"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="crowded out"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="blocked"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="which container"}', value: 1}

  - name: a verdict beats the CPU use, for its own pool alone
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="server"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="server"}', values: 5x30}
      - {series: 'poolwatch_verdict{instance="server",pool="p",verdict="cpu_saturated"}', values: &holds 1x30}
      - {series: 'poolwatch_verdict{instance="server",pool="p",verdict="starved"}', values: 0x30}

      - {series: 'dotnet_thread_pool_queue_length{instance="many",pool="blocked"}', values: *queue}
      - {series: 'system_runtime_cpu_usage{instance="many",pool="blocked"}', values: 90x30}
      - {series: 'poolwatch_verdict{instance="many",pool="blocked",verdict="starved"}', values: *holds}
      - {series: 'dotnet_thread_pool_queue_length{instance="many",pool="quick"}', values: *queue}
      - {series: 'poolwatch_verdict{instance="many",pool="quick",verdict="healthy"}', values: *holds}
      - {series: 'dotnet_thread_pool_queue_length{instance="many",pool="limited"}', values: *queue}
      - {series: 'poolwatch_verdict{instance="many",pool="limited",verdict="lane_limited"}', values: *holds}
      - {series: 'dotnet_thread_pool_queue_length{instance="many",pool="collecting"}', values: *queue}
      - {series: 'dotnet_thread_pool_thread_count{instance="many",pool="collecting"}', values: 4+10x30}
      - {series: 'poolwatch_verdict{instance="many",pool="collecting",verdict="gc_paused"}', values: *holds}
      - {series: 'dotnet_thread_pool_queue_length{instance="many",pool="unclear"}', values: *queue}
      - {series: 'poolwatch_verdict{instance="many",pool="unclear",verdict="unknown"}', values: *holds}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="server"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolStarved",instance="many",pool="blocked"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="many",pool="unclear"}', value: 1}

  - name: a sidecar's verdict serves the service's own series, unless it may be about another pool
    interval: 10s
    input_series:
      - {series: 'dotnet_thread_pool_queue_length{instance="attached",pod="1"}', values: *queue}
      - {series: 'poolwatch_source_info{instance="s1",pod="1",pool="shop",kind="dotnet"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="s1",pod="1",pool="shop",verdict="cpu_saturated"}', values: *holds}

      - {series: 'dotnet_thread_pool_queue_length{instance="beside C++",pod="2"}', values: *queue}
      - {series: 'poolwatch_source_info{instance="s2",pod="2",pool="render",kind="probe"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="s2",pod="2",pool="render",verdict="healthy"}', values: *holds}

      - {series: 'dotnet_thread_pool_queue_length{instance="one of two",pod="3"}', values: *queue}
      - {series: 'poolwatch_source_info{instance="s3",pod="3",pool="shop",kind="dotnet"}', values: *holds}
      - {series: 'poolwatch_source_info{instance="s3",pod="3",pool="mail",kind="dotnet"}', values: *holds}
      - {series: 'poolwatch_verdict{instance="s3",pod="3",pool="mail",verdict="healthy"}', values: *holds}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="DotNetThreadPoolCpuBound",instance="attached"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="beside C++"}', value: 1}
          - {labels: '{alertname="DotNetThreadPoolBacklog",instance="one of two"}', value: 1}
