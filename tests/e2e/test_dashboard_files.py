"""The reports of saved files, in which a long incident takes no time to play."""
import gzip
from datetime import datetime, timedelta

import pytest
from selenium.webdriver.common.keys import Keys

from harness import eventually, run_poolwatch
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
    assert page.texts("#stacks, #changes") == []  # A file of counters has neither.


def test_a_coarse_range_shows_no_more_threads_than_existed(page, open_report):
    report = open_report("a.csv", counters([(8, 0, 0), (0, 8, 0)] * 700))
    assert report["history"]["step_ms"] > 1000
    assert page.texts(".reading")[0] == "8"
    page.find(".plot").send_keys(Keys.HOME, Keys.RIGHT)
    layers = page.texts("figure:first-of-type .legend .value")
    assert sum(int(layer) for layer in layers) == 8


def test_the_report_of_a_trace_has_no_empty_panel(page, open_report):
    open_report("shop.nettrace", gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes()))
    assert page.texts("#verdict h1") == ["Starved"]
    assert page.texts(".columns h2") == ["History", "Garbage collector", "Stacks", "Episodes"]
    assert page.errors() == []


def test_the_peak_of_the_blocked_is_that_of_the_whole_range(page, open_report):
    open_report("a.csv", counters([*[(9, 0, 0)] * 5, *[(1, 6, 0)] * 5]))
    assert page.texts(".reading")[0] == "9"
    assert page.texts("figure:first-of-type .legend li")[0] == "Blocked6"


def test_a_larger_window_leaves_nothing_of_the_old_charts(page, open_report):
    def margin_is_blank():
        return page.run("""const canvas = document.querySelector("figure canvas");
            const axis = 3.2 * parseFloat(getComputedStyle(document.documentElement).fontSize);
            const {data} = canvas.getContext("2d").getImageData(0, 0, axis, canvas.height);
            return data.every(byte => !byte)""")

    open_report("a.csv", counters([(0, 8, 50)] * 20))
    height = page.find(".plot").size["height"]
    page.resize(2560, 1440)
    eventually(lambda: page.run("return document.querySelector('figure canvas').height") > height)
    eventually(margin_is_blank)
