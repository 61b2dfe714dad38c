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

from harness import BINARY, PATIENCE, eventually, free_port, request, run_poolwatch
from harness.tls import Authority, htpasswd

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


def test_status_of_several_daemons_is_the_worst(start_daemon, park):
    healthy, stalled = start_daemon(), start_daemon(*STALLED)
    stall(stalled, park)
    both = [f"--url={healthy.admin_url}", f"--url=me:secret@{stalled.admin_address}"]
    result = run_poolwatch("status", *both)
    assert result.returncode == 1 and "secret" not in result.stdout
    assert [block.splitlines()[1] for block in result.stdout.split("\n\n")] == ["at_max_threads", "healthy"]
    assert stalled.admin_address in result.stdout.splitlines()[0]

    with_a_dead_one = run_poolwatch("status", "--json", f"--url=127.0.0.1:{free_port()}", *both)
    assert (with_a_dead_one.returncode, len(with_a_dead_one.stdout.splitlines())) == (3, 2)
    assert run_poolwatch("status", env={"POOLWATCH_URL": stalled.admin_url}).returncode == 1
    stalled.kill()


def test_stacks_shows_where_a_daemons_workers_wait(start_daemon, park):
    daemon = start_daemon(*STALLED)
    stall(daemon, park)
    result = run_poolwatch("stacks", "--url", daemon.admin_url)
    daemon.kill()
    heading, *frames = result.stdout.splitlines()
    assert result.returncode == 0 and frames
    assert heading.startswith("1 worker in GET /work/sleep") and heading.endswith("sleeping")


def test_https_is_verified_and_a_password_is_sent_but_never_shown(start_daemon, tmp_path):
    authority, users = Authority(tmp_path), tmp_path / "users"
    users.write_text(htpasswd("reader", "s3cret@/"))
    daemon = start_daemon(*authority.issue("admin").flags("admin-"), f"--admin-users={users}",
                          tls=authority.client())
    trust = f"--ca-file={authority.cert}"
    for password, flags, code, words in [
        ("s3cret%40%2F", [trust], 0, "healthy"),
        ("s3cret%40%2F", [], 3, "--ca-file"),
        ("s3cret%40%2F", [f"--ca-file={tmp_path}/missing"], 3, "missing"),
        ("s3cret", [trust], 3, "a right password"),
        ("s3cret@/", [trust], 2, "percent"),
    ]:
        result = run_poolwatch("status", f"--url=https://reader:{password}@{daemon.admin_address}", *flags)
        shown = result.stdout + result.stderr
        assert (result.returncode, words in shown, "s3cret" in shown) == (code, True, False), shown


@pytest.mark.parametrize("command", ["status", "stacks", "monitor", "collect"])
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
    wait_for(b" (old)")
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
    collect = launch("collect", f"--url={daemon.admin_url}", QUICK[0], "-o", path)
    eventually(lambda: path.exists() and path.read_text().count("poolwatch.verdict") >= 2)
    collect.send_signal(ending)
    assert collect.wait(PATIENCE) == exit_code
    document = json.loads(path.read_text())
    assert list(document) == ["TargetProcess", "StartTime", "Events"]
    assert list(document["Events"][-1]) == [
        "timestamp", "provider", "name", "tags", "counterType", "meterTags", "instrumentTags", "value"]


def test_a_lanes_name_stays_text(start_daemon, park, tmp_path):
    path = "/=1+1,\"a\";=2<b>'"
    route = f'[[route]]\npath = {json.dumps(path)}\nsteps = [{{ sleep = "25s" }}]'
    daemon = start_daemon(*STALLED, config=route)
    stall(daemon, park, "/%3D1%2B1%2C%22a%22%3B%3D2%3Cb%3E%27")
    lane = f"GET {path}"
    assert daemon.metrics().value("poolwatch_culprit", lane=lane) == 1
    assert f"{lane} ({daemon.config_path}:" in run_poolwatch("status", "--url", daemon.admin_url).stdout
    run_poolwatch("collect", "--url", daemon.admin_url, *QUICK, cwd=tmp_path)
    daemon.kill()

    rows = list(csv.reader((tmp_path / "counter.csv").read_text().splitlines()))
    assert {len(row) for row in rows} == {5}
    assert f"poolwatch.lane.blocked ({{thread}})[lane={lane}]" in [row[2] for row in rows]
    assert not [cell for row in rows for cell in row if cell[0] in "=+-@"]


def test_a_rate_after_a_pause_is_over_the_time_that_passed(start_daemon, launch, tmp_path):
    daemon = start_daemon()
    path = tmp_path / "out.csv"
    collect = launch("collect", f"--url={daemon.admin_url}", QUICK[0], "-o", path,
                     "--counters=dotnet.thread_pool.work_item.count")

    def rates():
        return [float(row["Mean/Increment"]) for row in csv.DictReader(path.read_text().splitlines())]

    eventually(lambda: path.exists() and len(rates()) >= 2)
    collect.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, collect.pid, os.WSTOPPED)
    for _ in range(20):
        assert request(daemon.port, "/work/sleep?ms=50").status == 200
    collect.send_signal(signal.SIGCONT)
    assert max(eventually(rates, any)) <= 4.2, "at most 20 items a second ran, and so 4 in an interval"
