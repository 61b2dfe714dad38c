"""The reports of saved files, in which a long incident takes no time to play."""
# Sanitizers: skip
import gzip
from datetime import datetime, timedelta

import pytest

from harness import run_poolwatch
from harness.recording import data_of
from harness.replay import RECORDED


def counters(readings):
    """A CSV with a tick a second, each given as (running, blocked, queued)."""
    lines = ["Timestamp,Provider,Counter Name,Counter Type,Mean/Increment"]
    for second, (running, blocked, queued) in enumerate(readings):
        time = f"{(datetime(2026, 1, 2) + timedelta(seconds=second)).isoformat()}.000Z"
        lines += [f"{time},{counter}" for counter in (
            f"System.Runtime,dotnet.thread_pool.thread.count ({{thread}}),Metric,{running + blocked}",
            f"System.Runtime,dotnet.thread_pool.queue.length ({{work_item}}),Metric,{queued}",
            "System.Runtime,dotnet.thread_pool.work_item.count ({work_item} / 1 sec),Rate,5",
            f"Poolwatch,poolwatch.workers ({{thread}})[state=running],Metric,{running}",
            f"Poolwatch,poolwatch.workers ({{thread}})[state=blocked],Metric,{blocked}",
            f"Poolwatch,poolwatch.queue.oldest_age (ms),Metric,{900 if queued else 0}")]
    return "\n".join([*lines, ""]).encode()


@pytest.fixture
def open_report(page, tmp_path):
    def explain(name, content):
        (tmp_path / name).write_bytes(content)
        report = tmp_path / "report.html"
        run_poolwatch("explain", tmp_path / name, "--symbols", RECORDED, "-o", report)
        page.open(report.as_uri())
        return data_of(report.read_text())
    return explain


def test_a_moment_of_calm_does_not_cut_an_incident_in_two(page, open_report):
    calm, starved = (1, 0, 0), (0, 8, 50)
    open_report("a.csv", counters([*[calm] * 10, *[starved] * 30, calm, *[starved] * 51, *[calm] * 10]))
    assert page.texts("#episodes .length") == ["82 s"]


def test_a_coarse_range_shows_no_more_threads_than_existed(page, open_report):
    report = open_report("a.csv", counters([(8, 0, 0), (0, 8, 0)] * 700))
    assert report["history"]["step_ms"] > 1000
    assert page.texts(".reading")[0] == "8"
    layers = page.texts("figure:first-of-type .legend .value")
    assert sum(int(layer) for layer in layers) == 8


def test_the_report_of_a_trace_has_no_empty_panel(page, open_report):
    open_report("shop.nettrace", gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes()))
    assert page.texts("#verdict h1") == ["Starved"]
    assert page.texts(".columns h2") == ["History", "Garbage collector", "Stacks", "Episodes"]
    assert page.errors() == []
