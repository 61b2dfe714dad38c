"""`explain`, on a recorded trace and on what `collect` writes."""
import datetime
import gzip
import json
import os
import pty
import shutil
import signal
import struct
import subprocess

import pytest

from harness import BINARY, PATIENCE, eventually, run_poolwatch
from harness.dotnet import marked_line
from harness.program import environment
from harness.replay import RECORDED

TRACE = gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes())
LINE = "OrdersController.Get ({}:{})".format(*marked_line("orders"))


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "shop.nettrace").write_bytes(TRACE)
    return tmp_path / "shop.nettrace"


def test_a_trace_gives_the_verdict_the_line_and_a_report(trace, tmp_path):
    result = run_poolwatch("explain", trace, "--symbols", RECORDED.parent, "-o", tmp_path / "report.html")
    verdict, summary, advice, *rest = result.stdout.splitlines()
    assert (result.returncode, verdict, result.stderr) == (1, "starved", "")
    assert f"{LINE}, waiting for a task" in summary and "Await the task" in advice
    assert any("queue's length" in line and "dotnet-counters collect" in line for line in rest)
    assert LINE in (tmp_path / "report.html").read_text()


def test_a_pdb_beside_the_trace_is_matched_by_its_id_and_not_by_its_name(trace, tmp_path):
    def explain():
        return json.loads(run_poolwatch("explain", trace, "--json").stdout)

    shutil.copy(RECORDED / "Patient.pdb", tmp_path / "Shop.pdb")
    account = explain()
    assert account["culprit"]["site"] == {"function": "OrdersController.Get", "file": None, "line": None}
    assert "another build" in " ".join(account["notes"])
    shutil.copy(RECORDED / "Shop.pdb", tmp_path / "renamed.pdb")
    account = explain()
    assert LINE in account["summary"] and LINE in account["episodes"][0]["summary"]
    assert (account["pool"], account["queued"], account["completed"]) == ("Shop", None, None)


def test_a_trace_that_was_cut_short_is_not_called_healthy_and_says_so(trace):
    trace.write_bytes(TRACE[:len(TRACE) // 5])
    result = run_poolwatch("explain", trace)
    assert result.returncode in (1, 3) and "was cut short" in result.stdout


def explained(path, content, *options):
    path.write_bytes(content)
    result = run_poolwatch("explain", path, "--json", *options)
    account = json.loads(result.stdout)
    assert result.returncode == {"healthy": 0, "unknown": 3}.get(account["verdict"], 1)
    return account


def test_a_trace_that_ends_among_its_names_gives_the_right_line_or_none(trace):
    account = explained(trace, TRACE[:-2000], "--symbols", RECORDED)
    assert LINE in account["summary"] and "ends while it names its methods" in " ".join(account["notes"])
    for missing in (400_000, 1_400_000):
        account = explained(trace, TRACE[:-missing], "--symbols", RECORDED)
        assert (account["verdict"], account["culprit"]) == ("unknown", None)
        assert "let it finish" in account["advice"]


@pytest.mark.parametrize("seconds", [5, 10, 60])
def test_a_trace_with_slow_counters_shows_its_backlog(trace, seconds):
    each_second = gzip.decompress((RECORDED / "patient-9-counters.nettrace.gz").read_bytes())
    frequency = struct.pack("<Q", 10**9)  # Of the clock, in the header.
    account = explained(trace, each_second.replace(frequency, struct.pack("<Q", 10**9 // seconds), 1))
    assert (account["verdict"], account["queued"]) == ("unknown", 51)
    assert [spell["verdict"] for spell in account["verdicts"]] == ["unknown"]
    assert "dotnet-trace collect" in account["advice"]


def test_a_whole_trace_without_stacks_counts_no_workers_and_is_not_told_to_finish(trace):
    account = explained(trace, gzip.decompress((RECORDED / "patient-9-rundown.nettrace.gz").read_bytes()))
    assert (account["verdict"], account["threads"]["total"]) == ("unknown", None)
    assert "finish" not in account["advice"]


def reading(queued=0, completed=500, cpu=5, paused=0):
    """The rates are for one second. None leaves a row out, and a reading that is None is missing."""
    return queued, completed, cpu, paused


CALM = [reading()] * 10


def counters(readings, interval=1):
    lines = ["Timestamp,Provider,Counter Name,Counter Type,Mean/Increment"]
    for tick, values in enumerate(readings):
        time = datetime.datetime(2025, 8, 14, 16, 28, 39) + datetime.timedelta(seconds=tick * interval)
        rows = [("ThreadPool Queue Length", 1),
                (f"ThreadPool Completed Work Item Count (Count / {interval} sec)", interval),
                ("CPU Usage (%)", 1), (f"Time paused by GC (ms / {interval} sec)", 1000 * interval)]
        lines += [f"{time},System.Runtime,{name},Metric,{value * scale}"
                  for (name, scale), value in zip(rows, values or []) if value is not None]
    return "\n".join([*lines, ""]).encode()


def spells_of(account):
    return [(spell["verdict"], round(spell["duration_ms"] / 1000)) for spell in account["verdicts"]]


@pytest.mark.parametrize("cpu", [16, 69, None])
def test_a_backlog_of_unknown_cause_outweighs_the_calm_around_it(tmp_path, cpu):
    account = explained(tmp_path / "a.csv", counters(CALM + [reading(2000, 40, cpu)] * 20 + CALM))
    assert (account["verdict"], account["queued"]) == ("unknown", 2000)
    assert "dotnet-trace collect" in account["advice"] and "stacks" not in account["episodes"][0]["advice"]


@pytest.mark.parametrize("interval", [1, 5, 60])
def test_an_episode_that_is_too_short_for_a_vote_still_counts(tmp_path, interval):
    account = explained(tmp_path / "a.csv", counters(CALM + [reading(5000, 3)] * 2 + CALM, interval))
    assert account["verdict"] == "starved"
    assert spells_of(account) == [
        ("healthy", 10 * interval), ("starved", 2 * interval), ("healthy", 9 * interval)]


@pytest.mark.parametrize("readings, words", [
    (CALM + [reading(5000, 3)] + CALM, "5000 items"),
    ([reading(5000, 3)] + CALM, "5000 items"),
    (CALM + [reading(5000, 3)], "5000 items"),
    ([reading(), reading(900, 3), reading(), reading(5000, 3)] * 5 + CALM, "5000 items"),
    (CALM + [reading(paused=0.8)] + CALM, "80% of the time"),
])
def test_one_bad_reading_in_a_minute_is_unknown(tmp_path, readings, words):
    account = explained(tmp_path / "a.csv", counters(readings, 60))
    assert account["verdict"] == "unknown" and words in account["summary"]
    assert "--refresh-interval 1" in account["advice"]


@pytest.mark.parametrize("interval", [1, 5, 60])
@pytest.mark.parametrize("readings", [
    [reading(queued % 7, 500, 40) for queued in range(1, 60)],
    [reading(queued, 20_000, 40) for queued in (300, 200, 0, 900, 0, 100) * 5],
    CALM + [reading(1, 1)] * 2 + CALM,
    CALM + [reading(20, 2)] + CALM,
], ids=["short", "busy", "quiet", "burst"])
def test_momentary_queues_are_healthy(tmp_path, readings, interval):
    account = explained(tmp_path / "a.csv", counters(readings, interval))
    assert (account["verdict"], account["episodes"]) == ("healthy", [])


def test_missing_rows_are_not_counted_as_starvation(tmp_path):
    starved = [reading(1000, 40)] * 10
    account = explained(tmp_path / "a.csv", counters(CALM + starved + [None] * 7200 + starved + CALM))
    assert account["summary"].startswith("Starved for 9.0 s")
    assert spells_of(account) == [
        ("healthy", 10), ("starved", 9), ("unknown", 7201), ("starved", 10), ("healthy", 9)]


def test_a_queue_with_no_count_of_completions_is_told(tmp_path):
    readings = [reading(queued, None) for queued in (0, 0, 0, 0, 1000, 2000, 0)]
    account = explained(tmp_path / "a.csv", counters(readings))
    assert account["verdict"] == "unknown" and "2000 items" in account["summary"]


def test_a_report_that_cannot_be_written_is_no_bottleneck(tmp_path):
    (tmp_path / "a.csv").write_bytes(counters(CALM))
    result = run_poolwatch("explain", tmp_path / "a.csv", "-o", tmp_path / "missing/a.html")
    assert result.returncode == 3 and "cannot write" in result.stderr


def test_a_terminal_gets_a_progress_bar(trace):
    reader, terminal = pty.openpty()
    with open(reader, "rb", buffering=0) as screen, open(terminal) as errors:
        subprocess.run([BINARY, "explain", trace], stderr=errors, stdout=subprocess.DEVNULL, timeout=PATIENCE)
        assert b"Reading [" in screen.read(4096)


@pytest.mark.parametrize("name, content, words", [
    ("a.nettrace", b"Nettrace\0\0\0\0\6\0\0\0", "format 6"),
    ("a.dmp", b"MDMP\x93\xa7", "memory dump"),
    ("core", b"\x7fELF\2\1", "memory dump"),
    ("a.etl", bytes(200), "ETL file"),
    ("a.zip", b"PK\3\4", "Unpack it"),
    ("a.csv.gz", b"\x1f\x8b\x08", "the file inside"),
    ("a.xz", b"\xfd7zXZ\0", "Unpack it"),
    ("a.bz2", b"BZh9", "Unpack it"),
    ("a.zst", b"\x28\xb5\x2f\xfd", "Unpack it"),
    ("a.tar", b"a.nettrace".ljust(257, b"\0") + b"ustar", "Unpack it"),
    ("b.nettrace", TRACE[:5], "cut short"),
    ("a.nettrace", b"", "empty"),
    ("a.nettrace", TRACE[:40], "cut short"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_another_kind_of_file_is_refused_by_name(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    result = run_poolwatch("explain", tmp_path / name)
    assert (result.returncode, result.stdout, words in result.stderr) == (3, "", True), result.stderr


def test_a_folder_or_a_pipe_is_refused_and_the_input_is_never_overwritten(trace, tmp_path):
    assert "is a folder" in run_poolwatch("explain", tmp_path).stderr
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in run_poolwatch("explain", tmp_path / "pipe").stderr
    assert run_poolwatch("explain", trace, "-o", trace).returncode == 2 and trace.read_bytes() == TRACE


def test_what_collect_wrote_is_explained(start_daemon, park, cleanup, tmp_path):
    daemon = start_daemon("--policy=dotnet", "--min-threads=2", "--request-timeout=2m")
    park(daemon, "/work/sleep?ms=60000", 100)
    eventually(lambda: daemon.metrics().total("poolwatch_http_active_requests") == 100)
    path = tmp_path / "counters.csv"
    collect = cleanup.enter_context(subprocess.Popen(
        [BINARY, "collect", "--url", daemon.admin_url, "--refresh-interval=0.5", "-o", path],
        env=environment()))
    cleanup.callback(collect.kill)
    eventually(lambda: path.exists() and path.read_text().count("dotnet.thread_pool.queue.length") >= 8)
    collect.send_signal(signal.SIGINT)
    assert collect.wait(PATIENCE) == 0
    left = daemon.status()["queued"]  # The queue only shrinks, as the pool adds workers.
    daemon.kill()

    account = json.loads(run_poolwatch("explain", path, "--json").stdout)
    assert account["verdict"] == account["episodes"][0]["verdict"] == "starved"
    assert 0 < left <= account["queued"] <= 98
