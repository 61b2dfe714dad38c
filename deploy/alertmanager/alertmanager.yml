# Lets one incident page once. Give the receivers your own integrations, or copy `inhibit_rules` into your config.
route:
  receiver: ticket
  # One workload's alerts are one incident, on however many pods, and also when its verdict changes.
  group_by: [cluster, job, namespace, workload]
  routes:
    - matchers: [severity = critical]
      receiver: page

receivers:
  - name: page
  - name: ticket

# A cause mutes its symptoms, and fires no later than they do. A warning never mutes a page.
# A label that both alerts lack counts as equal.
inhibit_rules:
  - source_matchers: &pages ['alertname =~ "Poolwatch(Starved|AtMaxThreads|Stuck|GcPaused)"']
    target_matchers: [&symptoms 'alertname =~ "DotNetThreadPool.+|Poolwatch(RequestsDropped|RepeatedStalls)"']
    equal: [cluster, job, instance, pool]

  # A server's series about requests, and its .NET names, have no `pool`.
  - source_matchers: *pages
    target_matchers: [*symptoms, 'pool = ""']
    equal: [cluster, job, instance]

  # A pod's verdict, from a sidecar or a DaemonSet, and the series that the service in it exports itself.
  - source_matchers: ['alertname =~ "Poolwatch(Starved|AtMaxThreads)"', 'pod != ""']
    target_matchers: ['alertname =~ "DotNetThreadPool(Starved|Growing)"', 'pool = ""']
    equal: [cluster, namespace, pod]

  - source_matchers: ['alertname =~ "Poolwatch(CpuSaturated|LaneLimited)"']
    target_matchers: ['alertname = "PoolwatchRepeatedStalls"']
    equal: [cluster, job, instance, pool]

  - source_matchers: &short_of_cpu ['alertname = "PoolwatchCpuSaturated"']
    target_matchers: [&cpu_bound 'alertname = "DotNetThreadPoolCpuBound"']
    equal: [cluster, job, instance, pool]

  - source_matchers: *short_of_cpu
    target_matchers: [*cpu_bound, 'pool = ""']
    equal: [cluster, job, instance]

  - source_matchers: ['alertname = "PoolwatchCpuSaturated"', 'pod != ""']
    target_matchers: [*cpu_bound, 'pool = ""']
    equal: [cluster, namespace, pod]

  - source_matchers: ['alertname =~ "DotNetThreadPool(Starved|Backlog)"']
    target_matchers: ['alertname = "DotNetThreadPoolGrowing"']
    equal: [cluster, job, instance, pool]
