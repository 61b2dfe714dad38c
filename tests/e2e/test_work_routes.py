"""The built-in routes spend their time in the way that their names say."""
import time

import pytest

from harness import eventually

TIMED = ["cpu", "async", "sync-over-async", "sleep", "lock", "wrapped", "long-running"]
ONE_WORKER = ("--min-threads=1", "--max-threads=1")


def blocked_in(daemon, route):
    return daemon.metrics().value("poolwatch_lane_workers", lane=f"GET /work/{route}", state="blocked")


def test_each_route_takes_its_time_and_answers_ok(start_daemon):
    daemon = start_daemon()
    for route in TIMED:
        start = time.monotonic()
        response = daemon.get(f"/work/{route}?ms=30.5")
        assert (response.status, response.text) == (200, "ok"), route
        assert time.monotonic() - start >= 0.0305, route
        assert daemon.get(f"/work/{route}?ms=0").status == 200, route


def test_a_bad_or_missing_time_gives_400(start_daemon):
    daemon = start_daemon()
    for route in TIMED:
        for query in "", "?ms", "?ms=", "?ms=-1", "?ms=60000.1", "?ms=1s", "?ms=nan", "?ms=inf", "?ms=1e999":
            response = daemon.get(f"/work/{route}{query}")
            assert response.status == 400, (route, query)
            assert "ms must be a number from 0 to 60000" in response.text


@pytest.mark.parametrize("target", ["/work/noop", "/work/sleep?ms=1"])
def test_a_request_is_exactly_one_work_item(start_daemon, target):
    daemon = start_daemon()
    for _ in range(10):
        assert daemon.get(target).text == "ok"
    eventually(lambda: daemon.metrics().value("poolwatch_busy_threads") == 0)
    completed = eventually(lambda: daemon.metrics().value("poolwatch_completed_items_total"), lambda n: n > 9)
    assert completed == 10


def test_cpu_burns_cpu_time(start_daemon):
    daemon = start_daemon()
    before = daemon.metrics().value("process_cpu_seconds_total")
    daemon.get("/work/cpu?ms=200")
    assert daemon.metrics().value("process_cpu_seconds_total") - before >= 0.17


@pytest.mark.parametrize("route, gauge", [
    ("async", "dotnet_timer_count"), ("long-running", "poolwatch_dedicated_threads")])
def test_awaiting_routes_hold_no_worker(start_daemon, park, route, gauge):
    daemon = start_daemon(*ONE_WORKER, "--shutdown-grace=0s")
    park(daemon, f"/work/{route}?ms=60000", 5)
    eventually(lambda: daemon.metrics().value(gauge) == 5)
    assert daemon.get("/work/noop").status == 200


@pytest.mark.parametrize("route", ["sleep", "sync-over-async", "lock", "wrapped"])
def test_blocking_routes_hold_a_worker_each(start_daemon, park, route):
    daemon = start_daemon("--policy=dotnet", "--min-threads=4", "--shutdown-grace=0s")
    park(daemon, f"/work/{route}?ms=60000", 3)
    eventually(lambda: blocked_in(daemon, route) == 3)


def test_sync_over_async_needs_a_second_worker(start_daemon):
    daemon = start_daemon(*ONE_WORKER, "--request-timeout=500ms")
    assert daemon.get("/work/sync-over-async?ms=1").status == 504
    assert daemon.admin("/api/limits", method="PUT", body='{"max_threads": 8}',
                        headers={"Content-Type": "application/json"}).status == 200
    eventually(lambda: daemon.get("/work/sync-over-async?ms=1").status == 200)


def test_lock_admits_one_at_a_time(start_daemon, park):
    daemon = start_daemon("--min-threads=8")
    start = time.monotonic()
    assert park(daemon, "/work/lock?ms=50", 6).statuses() == [200] * 6
    assert time.monotonic() - start >= 0.3


def test_long_running_is_refused_past_its_cap(start_daemon, park):
    daemon = start_daemon("--max-dedicated-threads=1", "--shutdown-grace=0s")
    park(daemon, "/work/long-running?ms=60000")
    eventually(lambda: daemon.metrics().value("poolwatch_dedicated_threads") == 1)
    response = daemon.get("/work/long-running?ms=1")
    assert (response.status, response.headers["Retry-After"]) == (503, "1")


def test_they_can_be_switched_off(start_daemon):
    assert start_daemon("--work-routes=false").get("/work/noop").status == 404


def test_only_the_block_shares_the_large_root_among_workers(start_daemon):
    daemon = start_daemon("--min-threads=5")
    block, loop = (daemon.get(f"/work/tree?mode={mode}&nodes=400").json() for mode in ("block", "parallel"))
    for walk in block, loop:
        assert walk["nodes"] == sum(walk["nodes_per_worker"]) == 400
    assert loop["nodes_per_worker"][0] >= 320 and loop["elapsed_ms"] >= 320
    assert block["nodes_per_worker"][0] < 320


def test_a_tree_walk_needs_one_worker_only_and_checks_its_parameters(start_daemon):
    daemon = start_daemon(*ONE_WORKER)
    for mode in "block", "parallel":
        assert daemon.get(f"/work/tree?mode={mode}&ms=0").json()["nodes_per_worker"] == [1000]
    for query in ["mode=fast", "nodes=19", "nodes=100001", "nodes=20.5", "parallelism=0", "skew=2", "seed=x"]:
        response = daemon.get(f"/work/tree?{query}")
        assert response.status == 400 and query.split("=")[0] in response.text


@pytest.mark.parametrize("mode", ["block", "parallel"])
def test_a_tree_walk_ends_at_its_deadline(start_daemon, mode):
    daemon = start_daemon("--request-timeout=500ms")
    assert daemon.get(f"/work/tree?mode={mode}&nodes=10000&ms=100").status == 504
    assert daemon.stop() == 0
