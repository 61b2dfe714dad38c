"""The metrics, as Prometheus and its linter see them."""
import re
import socket
import subprocess

from harness import REPOSITORY, SANITIZED, eventually
from harness.every_metric import scrape_every_metric

ALL_SETS = "--names=net9,net9-total,legacy,otel-net8,dotnet-monitor"

THREADS = "poolwatch_threads|dotnet_thread_pool_thread_count(_total)?|system_runtime_threadpool_thread_count"
QUEUE = ("poolwatch_queue_length|dotnet_thread_pool_queue_length(_total)?"
         "|system_runtime_threadpool_queue_length")
COMPLETED = ("poolwatch_completed_items_total|dotnet_thread_pool_work_item_count_total"
             "|system_runtime_threadpool_completed_items_count_total")


def values(prometheus, names):
    return [sample.value for sample in prometheus.query(f'{{__name__=~"{names}"}}')]


def test_prometheus_finds_exact_counts_under_every_default_name(start_daemon, start_prometheus, park):
    daemon = start_daemon("--policy=dotnet", "--min-threads=2", "--max-threads=2")
    prometheus = start_prometheus([daemon.admin_address], interval="200ms")

    subprocess.run(["wrk", "-t1", "-c8", "-d1s", f"{daemon.url}/work/noop"], check=True, capture_output=True)
    eventually(lambda: daemon.metrics().value("poolwatch_http_connections") == 0)
    idle = eventually(daemon.status, lambda now: now["queued"] == 0 and now["threads"]["running"] == 0)
    before = idle["completed"]
    assert before > 0
    eventually(lambda: values(prometheus, COMPLETED), lambda found: found == [before] * 3)

    blockers = park(daemon, f"/work/sleep?ms={15000 if SANITIZED else 6000}", 2)
    eventually(lambda: daemon.status()["threads"]["blocked"] == 2)
    waiting = park(daemon, "/work/noop", 400)
    eventually(lambda: values(prometheus, QUEUE), lambda found: found == [400] * 4)
    assert values(prometheus, THREADS) == [2] * 4

    assert blockers.statuses() + waiting.statuses() == [200] * 402
    eventually(lambda: values(prometheus, QUEUE), lambda found: found == [0] * 4)
    eventually(lambda: values(prometheus, COMPLETED), lambda found: found == [before + 402] * 3)


def test_promtool_objects_only_to_borrowed_gauges_that_end_in_count(start_daemon):
    daemon = start_daemon(ALL_SETS)
    daemon.get("/work/noop")
    scrape = daemon.admin("/metrics")
    assert scrape.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    eventually(daemon.log, lambda log: "count threads and work items twice" in log)

    lint = subprocess.run(["promtool", "check", "metrics"], input=scrape.text, capture_output=True, text=True)
    complaints = lint.stderr.splitlines()
    assert complaints
    for line in complaints:
        assert re.fullmatch(r'(?!poolwatch_)\w+_count non-histogram .* "_count" suffix', line)


def test_the_manual_lists_every_metric(tmp_path):
    exported = set(scrape_every_metric(tmp_path).types)
    # tests/exporters/dotnet_formats_test.cpp and test_dashboard_ended.py check these lists.
    for path in REPOSITORY.glob("tests/program/released/*/*_metrics.txt"):
        exported |= {line.split()[0] for line in path.read_text().splitlines()}
    manual = (REPOSITORY / "docs/metrics.md").read_text()
    listed = set(re.findall(r"`((?:poolwatch|dotnet|system|process|http|kestrel)\w*_\w+)[`{]", manual))
    label_names = {"http_request_method", "http_response_status_code", "http_route"}
    assert exported == {name for name in listed - label_names if not name.startswith("poolwatch_block_")}


def test_requests_reach_the_lanes_histograms_and_every_series_has_the_constant_labels(start_daemon):
    daemon = start_daemon(config='[metrics]\nlabels = { region = "eu \\"west\\"" }\n')
    for _ in range(3):
        daemon.get("/work/sleep?ms=30")
    lane = "GET /work/sleep"
    metrics = eventually(daemon.metrics, lambda now: now.total("poolwatch_lane_run_seconds_count") == 3
                         and now.total("poolwatch_http_requests_total") == 3)
    assert metrics.value("poolwatch_lane_queue_wait_seconds_count", lane=lane) == 3
    assert metrics.value("poolwatch_lane_run_seconds_bucket", lane=lane, le="0.025") == 0
    assert metrics.value("http_server_request_duration_seconds_count", http_route="/work/sleep") == 3
    assert {sample.labels.get("region") for sample in metrics.samples} == {'eu "west"'}


def test_the_configs_permits_locks_and_upstreams_are_resources(start_daemon, park, cleanup):
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    daemon = start_daemon("--shutdown-grace=0s", "--request-timeout=2m", "--processor-count=2", config=f"""
        permits.db = 2
        upstream.tax = {{ url = "http://127.0.0.1:{silent.getsockname()[1]}/", timeout = "1m" }}
        route = [{{ path = "/db", steps = [{{ permit = "db", hold = "1m", wait = "hidden" }}] }},
                 {{ path = "/ledger", steps = [{{ lock = "ledger", hold = "1m", wait = "await" }}] }},
                 {{ path = "/tax", steps = [{{ call = "tax", wait = "await" }}] }}]""")
    callers = [park(daemon, "/db", 7), park(daemon, "/ledger", 3), park(daemon, "/tax", 4)]

    def by_resource(name):
        return {one.labels["resource"]: one.value
                for one in daemon.metrics().select(f"poolwatch_resource_{name}")}

    eventually(lambda: by_resource("waiters"), lambda found: found == {"db": 5, "ledger": 2, "tax": 0})
    eventually(lambda: by_resource("in_use"), lambda found: found == {"db": 2, "ledger": 1, "tax": 4})
    assert by_resource("acquired_total") == {"db": 2, "ledger": 1, "tax": 4}
    assert by_resource("capacity") == {"db": 2, "ledger": 1}

    status = eventually(daemon.status, lambda now: 'waiting for "db" held by GET /db' in now["summary"])
    assert status["threads_needed"] is None and '"db"' in status["advice"]
    callers[1].reset()
    eventually(lambda: (by_resource("in_use")["ledger"], by_resource("waiters")["ledger"]) == (0, 0))
    assert by_resource("wait_seconds_total")["ledger"] > 0


def test_a_constant_label_of_release_1_0_keeps_its_name_beside_a_newer_one_of_ours(start_daemon):
    daemon = start_daemon(config='metrics.labels.kind = "canary"')
    assert daemon.metrics().value("poolwatch_source_info", kind="canary", exported_kind="pool") == 1
