"""`explain`, on a recorded trace and on what `collect` writes."""
import gzip
import json
import os
import pty
import shutil
import signal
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
    ("a.nettrace", b"", "empty"),
    ("a.nettrace", TRACE[:40], "cut short"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_another_kind_of_file_is_refused_by_name(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    result = run_poolwatch("explain", tmp_path / name)
    assert (result.returncode, result.stdout, words in result.stderr) == (3, "", True), result.stderr


def test_a_pipe_is_refused_and_the_input_is_never_overwritten(trace, tmp_path):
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
