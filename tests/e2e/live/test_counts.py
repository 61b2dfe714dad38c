"""A real Prometheus holds the pool's true figures, also while the service cannot answer."""
from harness import eventually, request
from harness.dotnet import VERSIONS

THREADS = ("dotnet_thread_pool_thread_count", "system_runtime_threadpool_thread_count",
           "process_runtime_dotnet_thread_pool_threads_count", "systemruntime_threadpool_thread_count")


def test_prometheus_agrees_with_the_pool(start_service, start_daemon, start_prometheus, park):
    limits = {"DOTNET_ThreadPool_ForceMinWorkerThreads": "a",
              "DOTNET_ThreadPool_ForceMaxWorkerThreads": "0xA"}
    services = [start_service(version, env=limits) for version in VERSIONS]
    daemon = start_daemon(*(f"-p{service.pid}" for service in services),
                          "--names=net9,legacy,otel-net8,dotnet-monitor", command="attach")
    prometheus = start_prometheus([daemon.admin_address])

    def held(metric):
        by_pool = {sample.labels["pool"]: sample.value for sample in prometheus.query(metric)}
        return [by_pool.get(name) for name in ("Patient", "Patient-2", "Patient-3")]

    def true(figure):
        return [service.truth()[figure] for service in services]

    completed = "dotnet_thread_pool_work_item_count_total"
    eventually(lambda: None not in held(completed))
    before = [count - ours for count, ours in zip(true("completed"), held(completed))]
    for service in services:
        for _ in range(300):
            request(service.port, "/noop")
        park(service, "/sleep?ms=600000", 40)
    eventually(lambda: true("busy") == [10] * 3 and min(true("queued")) > 0)

    eventually(lambda: (held("dotnet_thread_pool_queue_length"), true("queued")),
               lambda both: both[0] == both[1])
    for metric in THREADS:
        assert held(metric) == true("threads") == [10] * 3
    assert held("dotnet_process_cpu_count") == true("processors")
    assert daemon.status()["limits"]["max_threads"] == true("max")[0]
    # `before` is off by the few timer callbacks between the last tick and our reading.
    for count, ours, earlier in zip(true("completed"), held(completed), before):
        assert ours > 300 and abs(count - earlier - ours) <= 10

    services[0].process.kill()
    eventually(lambda: held(THREADS[0]) == [None, 10, 10])


def test_hundreds_of_busy_workers_cost_no_count(start_service, start_daemon, park):
    service = start_service(8, threads=[500])
    daemon = start_daemon(f"-p{service.pid}", command="attach")
    eventually(daemon.status, lambda now: now["completed"] is not None)
    before = service.truth()["completed"] - daemon.status()["completed"]
    for _ in range(3):
        assert park(service, "/sleep?ms=500", 500).statuses() == [200] * 500
    eventually(lambda: service.truth()["completed"] - before - (daemon.status()["completed"] or 0),
               lambda missing: abs(missing) <= 10)
