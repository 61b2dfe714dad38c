"""The commands status, monitor and collect."""
import csv
import json
import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from harness import BINARY, PATIENCE, eventually, free_port, run_poolwatch

STALLED = ("--min-threads=1", "--max-threads=1")
QUICK = ("--refresh-interval=0.2", "--duration=00:00:00:01")


@pytest.fixture
def launch(cleanup):
    """Starts a command that runs until it is told to stop."""
    def start(*arguments, **options):
        process = cleanup.enter_context(
            subprocess.Popen([BINARY, *arguments], env={**os.environ, "TERM": "xterm"}, **options))
        cleanup.callback(process.kill)
        return process
    return start


def stall(daemon, park, target="/work/sleep?ms=25000"):
    park(daemon, target, 4)
    eventually(daemon.status, lambda now: (now["verdict"], now["queued"]) == ("at_max_threads", 3))


def test_status_gives_the_verdict_and_an_exit_code(start_daemon, park):
    daemon = start_daemon(*STALLED)
    healthy = run_poolwatch("status", "--url", daemon.admin_address)
    assert (healthy.returncode, healthy.stdout.splitlines()[0]) == (0, "healthy")

    stall(daemon, park)
    stalled = run_poolwatch("status", "--url", daemon.admin_url)
    assert stalled.returncode == 1
    assert "1 of 1 worker is blocked, 1 in GET /work/sleep" in stalled.stdout
    assert json.loads(run_poolwatch("status", "--url", daemon.admin_url, "--json").stdout)["queued"] == 3
    daemon.kill()


@pytest.mark.parametrize("command", ["status", "monitor", "collect"])
def test_without_a_daemon_a_command_says_so_and_touches_no_file(start_daemon, tmp_path, command):
    (tmp_path / "counter.csv").write_text("yesterday")
    nobody = run_poolwatch(command, f"--url=127.0.0.1:{free_port()}", cwd=tmp_path)
    assert nobody.returncode == 3 and "Is the daemon running?" in nobody.stderr
    work_port = run_poolwatch(command, "--url", start_daemon().url, cwd=tmp_path)
    assert work_port.returncode == 3 and "admin port" in work_port.stderr
    assert (tmp_path / "counter.csv").read_text() == "yesterday"


@pytest.mark.parametrize("option", [
    "--refresh-interval=0", "--refresh-interval=nan", "--duration=soon", "--counters=gc-heap-size",
    "--names=net7", "--format=xml",
])
def test_a_bad_option_is_a_usage_error(option):
    result = run_poolwatch("collect", f"--url=127.0.0.1:{free_port()}", option)
    assert result.returncode == 2
    assert option.split("=")[0] in result.stderr


@pytest.mark.parametrize("names, row", [
    ("net9", "dotnet.thread_pool.queue.length ({work_item}) 3"),
    ("Legacy", "ThreadPool Queue Length 3"),
])
def test_a_piped_monitor_prints_plain_lines(start_daemon, park, names, row):
    daemon = start_daemon(*STALLED)
    stall(daemon, park)
    result = run_poolwatch("monitor", "--url", daemon.admin_url, f"--names={names}", *QUICK)
    daemon.kill()
    assert result.returncode == 0
    assert f"Z [System.Runtime] {row}\n" in result.stdout
    assert "Z at_max_threads: At max threads for " in result.stdout
    assert "\x1b" not in result.stdout


def test_monitor_on_a_terminal_obeys_its_keys_and_restores_the_mode(start_daemon, launch, cleanup):
    daemon = start_daemon()
    ours, theirs = pty.openpty()
    for descriptor in (ours, theirs):
        cleanup.callback(os.close, descriptor)
    mode = termios.tcgetattr(theirs)
    monitor = launch("monitor", "--url", daemon.admin_url, stdin=theirs, stdout=theirs)

    def wait_for(text):
        shown = b""
        while text not in shown:
            assert select.select([ours], [], [], PATIENCE)[0], shown
            shown += os.read(ours, 65536)

    wait_for(b"    dotnet.thread_pool.thread.count ({thread})")
    os.write(ours, b"p")
    wait_for(b"Status: Paused")
    os.write(ours, b"r")
    wait_for(b"Status: Running")
    daemon.stop()
    wait_for(b"Lost the daemon")
    os.write(ours, b"q")
    assert monitor.wait(PATIENCE) == 0
    assert termios.tcgetattr(theirs) == mode


def test_collect_writes_the_csv_of_dotnet_counters(start_daemon, tmp_path):
    daemon = start_daemon()
    counters = "--counters=System.Runtime[threadpool-completed-items-count,cpu-usage]"
    assert run_poolwatch("collect", "--url", daemon.admin_url, counters, *QUICK, cwd=tmp_path).returncode == 0
    header, *rows = csv.reader((tmp_path / "counter.csv").read_text().splitlines())
    assert header == ["Timestamp", "Provider", "Counter Name", "Counter Type", "Mean/Increment"]
    assert {tuple(row[1:4]) for row in rows} == {
        ("System.Runtime", "CPU Usage (%)", "Metric"),
        ("System.Runtime", "ThreadPool Completed Work Item Count (Count / 0.2 sec)", "Rate")}

    unwritable = run_poolwatch("collect", "--url", daemon.admin_url, "-o", tmp_path / "missing/out")
    assert unwritable.returncode == 1 and "No such file or directory" in unwritable.stderr


@pytest.mark.parametrize("ending, exit_code", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_collected_json_is_whole_however_the_command_ends(start_daemon, launch, tmp_path, ending, exit_code):
    daemon = start_daemon()
    path = tmp_path / "out.json"
    collect = launch("collect", f"--url={daemon.admin_url}", "--format=json", QUICK[0], "-o", path)
    eventually(lambda: path.exists() and path.read_text().count("poolwatch.verdict") >= 2)
    collect.send_signal(ending)
    assert collect.wait(PATIENCE) == exit_code
    document = json.loads(path.read_text())
    assert list(document) == ["TargetProcess", "StartTime", "Events"]
    assert list(document["Events"][-1]) == ["timestamp", "provider", "name", "tags", "counterType", "value"]


def test_a_lanes_name_stays_text(start_daemon, park, tmp_path):
    path = "/=1+1,\"a\";=2<b>'\\"
    route = f'[[route]]\npath = {json.dumps(path)}\nsteps = [{{ sleep = "25s" }}]'
    daemon = start_daemon(*STALLED, config=route)
    stall(daemon, park, "/%3D1%2B1%2C%22a%22%3B%3D2%3Cb%3E%27%5C")
    lane = f"GET {path}"
    assert daemon.metrics().value("poolwatch_culprit", lane=lane) == 1
    assert f"{lane} ({daemon.config_path}:" in run_poolwatch("status", "--url", daemon.admin_url).stdout
    run_poolwatch("collect", "--url", daemon.admin_url, *QUICK, cwd=tmp_path)
    daemon.kill()

    rows = list(csv.reader((tmp_path / "counter.csv").read_text().splitlines()))
    assert {len(row) for row in rows} == {5}
    assert f"poolwatch.lane.blocked ({{thread}})[lane={lane}]" in [row[2] for row in rows]
    assert not [cell for row in rows for cell in row if cell[0] in "=+-@"]
