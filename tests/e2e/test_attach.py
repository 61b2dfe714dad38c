"""`attach`, `ps` and -p, against recorded streams. Those in live/ use a real .NET."""
import json
import os
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, SANITIZED, eventually, run_poolwatch
from harness.dotnet import marked_line
from harness.replay import Replay

FAST = "--interval=200ms"
LINE = "Routes.BlockOnTaskResult ({}:{})".format(*marked_line("result"))
OWN_PIDS = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")


@pytest.fixture
def name():
    """That no other process on the machine has."""
    return f"Shop{uuid.uuid4().hex[:6]}"


@pytest.fixture
def start_replay(cleanup, name):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))  # Short, for the socket's address.
    return lambda name=name, **options: cleanup.enter_context(Replay(folder, name, **options))


def verdicts(daemon):
    return {source["name"]: source["verdict"] for source in daemon.admin("/api/sources").json()["sources"]}


def test_status_gives_the_verdict_and_the_line_with_no_daemon(start_replay, name):
    replay = start_replay(version=8)
    result = run_poolwatch("status", "-n", f"{name.lower()}.dll")
    verdict, summary, advice = result.stdout.splitlines()
    assert (result.returncode, verdict) == (1, "starved")
    assert f" of 24 workers are blocked, 11 in {LINE}, waiting for a task" in summary
    assert "await the task" in advice.lower()
    assert [session["interval"] for session in replay.sessions("counters")] == [1]
    assert len(replay.sessions("rundown")) == 1
    assert all(s["megabytes"] >= 4
               for kind in ("counters", "stacks", "rundown") for s in replay.sessions(kind))
    eventually(replay.open_sessions, lambda count: count == 0)


def test_stacks_groups_the_workers(start_replay):
    result = run_poolwatch("stacks", "-p", str(start_replay(version=10).pid))
    assert result.returncode == 0
    assert result.stdout.startswith(f"11 workers in {LINE}, waiting for a task\n")
    assert f"\n  > {LINE}\n" in result.stdout


def test_collect_writes_as_dotnet_counters_and_ends_with_the_process(start_replay, name, tmp_path, cleanup):
    replay = start_replay()
    path = tmp_path / "out.json"
    collect = cleanup.enter_context(
        subprocess.Popen([BINARY, "collect", "-p", str(replay.pid), "--refresh-interval=0.2", "-o", path]))
    cleanup.callback(collect.kill)
    eventually(lambda: path.exists() and "cpu.mode=user" in path.read_text())
    replay.process.kill()
    assert collect.wait(PATIENCE) == 0
    document = json.loads(path.read_text())
    values = {(event["name"], event["tags"]): event["value"] for event in document["Events"]}
    assert document["TargetProcess"] == name
    assert values["dotnet.thread_pool.thread.count ({thread})", ""] == 24
    assert {tags for title, tags in values if "cpu.time" in title} == {"cpu.mode=user", "cpu.mode=system"}
    assert not [title for title, _ in values if "oldest_age" in title], ".NET does not tell it"


def test_a_name_follows_a_restart_and_leaves_no_stale_value(start_replay, start_daemon, name):
    daemon = start_daemon("-n", name, FAST, "--names=net9,otel-net8", command="attach")
    eventually(daemon.status, lambda now: f"no .NET process named {name}" in now["summary"])
    for version in (8, 10):
        replay = start_replay(version=version)
        status = eventually(daemon.status, lambda now: (now["culprit"] or {}).get("site"))
        assert (status["verdict"], status["process"]["pid"]) == ("starved", replay.pid)
        assert (status["oldest_queued_ms"], status["limits"]["max_threads"]) == (None, 256)
        metrics = daemon.metrics()
        assert metrics.value("dotnet_thread_pool_thread_count", pool=name) == 24
        assert metrics.value("process_runtime_dotnet_thread_pool_threads_count", pool=name) == 24

        replay.process.kill()
        eventually(daemon.metrics, lambda now: "dotnet_thread_pool_thread_count" not in now)
        assert verdicts(daemon) == {name: "unknown"}


def test_the_name_passes_to_the_new_process_after_a_rolling_restart(start_replay, start_daemon, name):
    old = start_replay()
    daemon = start_daemon(command="attach", config=f'[attach]\nname = ["{name}"]\ninterval = "200ms"')
    new = start_replay()
    eventually(lambda: verdicts(daemon), lambda now: now == {name: "starved", f"{name}-2": "starved"})
    old.process.kill()
    eventually(lambda: verdicts(daemon), lambda now: now == {name: "starved"})
    assert daemon.status()["process"]["pid"] == new.pid


@pytest.mark.skipif(SANITIZED, reason="a sanitizer must be the first library loaded")
def test_it_outlasts_a_time_in_which_it_gets_no_threads(start_replay, start_daemon, name, tmp_path):
    flag = tmp_path / "refusals"
    start_replay()
    daemon = start_daemon("-n", name, FAST, command="attach", env={
        "LD_PRELOAD": str(BINARY.parent / "libfault_shim.so"), "FAIL_THREADS_WHILE": str(flag)})
    eventually(lambda: (daemon.status()["culprit"] or {}).get("site"))
    flag.touch()
    start_replay()
    eventually(lambda: flag.read_text().count("refused") >= 6)
    flag.unlink()
    eventually(lambda: verdicts(daemon), lambda now: now == {name: "starved", f"{name}-2": "starved"})


def test_a_broken_target_says_why_and_holds_up_no_other(start_replay, start_daemon):
    reasons = {"mute": "does not answer", "stale": "stale diagnostics socket", "garbage": "cannot be read",
               "stopped": "kill -CONT", "sound": LINE}
    replays = {fault: start_replay(fault, fault=fault) for fault in reasons}
    replays["stopped"].process.send_signal(signal.SIGSTOP)
    pids = ",".join(str(replay.pid) for replay in replays.values())
    daemon = start_daemon(FAST, command="attach", env={"POOLWATCH_PROCESS_ID": pids})
    for fault, reason in reasons.items():
        eventually(lambda: daemon.admin(f"/api/status?source={fault}").json()["summary"],
                   lambda s: reason in s)
    assert [s.labels["pool"] for s in daemon.metrics().select("dotnet_thread_pool_thread_count")] == ["sound"]

    status = run_poolwatch("status", "--url", daemon.admin_url)
    assert status.returncode == 3 and "[sound]\nstarved\n" in status.stdout
    assert run_poolwatch("status", "--url", daemon.admin_url, "--source=sound").returncode == 1
    replays["stopped"].process.send_signal(signal.SIGCONT)
    eventually(lambda: verdicts(daemon)["stopped"] == "starved")


def test_a_process_is_left_alone_while_it_starts(start_replay, start_daemon, name):
    daemon = start_daemon("-n", name, FAST, command="attach")
    replay = start_replay(fault="starting")
    eventually(lambda: "is still starting" in daemon.status()["summary"] or replay.open_sessions())
    assert replay.open_sessions() == 0
    replay.process.send_signal(signal.SIGUSR1)
    eventually(lambda: verdicts(daemon) == {name: "starved"})


def test_a_stopped_daemon_leaves_no_session_open_and_resumes(start_replay, start_daemon, name):
    replay = start_replay()
    daemon = start_daemon("-n", name, FAST, command="attach")
    eventually(lambda: verdicts(daemon) == {name: "starved"})
    daemon.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: replay.open_sessions("counters") == 0)
        before = len(replay.sessions("counters"))
    finally:
        daemon.send_signal(signal.SIGCONT)
    eventually(lambda: len(replay.sessions("counters")) > before and verdicts(daemon) == {name: "starved"})


def test_a_command_that_is_stopped_as_a_session_starts_leaves_none_open(start_replay, cleanup):
    replay = start_replay(fault="freezing")
    command = cleanup.enter_context(subprocess.Popen([BINARY, "status", f"-p{replay.pid}"]))
    cleanup.callback(command.kill)
    eventually(lambda: replay.sessions("counters"))
    eventually(lambda: replay.open_sessions() == 0)


@pytest.mark.parametrize("arguments, code, words", [
    (["status", "-p", str(os.getpid())], 3, "is not a .NET process"),
    (["stacks", "-p", "2147483647"], 3, "there is no process"),
    (["monitor", "-n", "NoSuchShop"], 3, "poolwatch ps"),
    (["attach", "-p", str(os.getpid())], 1, "is not a .NET process"),
    (["attach", "-p", "x"], 2, "--process-id"),
    (["attach", "-n", "NoSuchShop", "--interval=0s"], 2, "--interval"),
    (["status", "-p", "x"], 2, "--process-id"),
    (["status", "-n", "NoSuchShop", "--url=127.0.0.1:1"], 2, "--url"),
])
def test_a_mistake_is_named(arguments, code, words):
    result = run_poolwatch(*arguments)
    assert (result.returncode, words in result.stderr) == (code, True), result.stderr


@pytest.mark.skipif(subprocess.run([*OWN_PIDS, "true"]).returncode != 0, reason="needs a pid namespace")
def test_ps_and_attach_find_all_that_there_is(start_replay, start_daemon, name):
    replay = start_replay(wrapper=OWN_PIDS)
    inside = ["nsenter", f"--target={replay.pid}", "--pid", "--mount"]
    listing = subprocess.check_output([*inside, BINARY, "ps"], text=True, timeout=PATIENCE)
    assert [line.split()[:3] for line in listing.splitlines()] == [
        ["PID", "NAME", ".NET"], ["1", name, "9.0.0"]]
    (listed,) = json.loads(subprocess.check_output([*inside, BINARY, "ps", "--json"]))["processes"]
    assert listed.pop("command")[0].endswith(f"/{name}")
    assert listed == {"pid": 1, "name": name, "runtime": "9.0.0", "user": "root"}
    alone = subprocess.run([*OWN_PIDS, BINARY, "ps", "--json"], capture_output=True, check=True)
    assert json.loads(alone.stdout) == {"processes": []} and "no .NET" in json.loads(alone.stderr)["note"]

    daemon = start_daemon(FAST, command="attach", wrapper=inside)
    eventually(lambda: verdicts(daemon) == {name: "starved"})
    replay.process.kill()  # And with it the namespace.
    daemon.wait()


def test_two_services_of_one_name_keep_theirs_when_we_restart(start_daemon, name, cleanup, tmp_path):
    def start(folder):
        return cleanup.enter_context(Replay(folder, name))

    def watch():
        daemon = start_daemon("-n", name, FAST, f"--state-dir={tmp_path}", command="attach")
        paths = [f"/api/status?source={source}" for source in (name, f"{name}-2")]
        return daemon, lambda: [(daemon.admin(path).json().get("process") or {}).get("pid") for path in paths]

    folders = [Path(cleanup.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
    first, second = map(start, folders)
    daemon, pids = watch()
    eventually(pids, lambda now: now == [first.pid, second.pid])
    daemon.stop()
    first.process.kill()
    first = start(folders[0])  # Now the younger of the two.
    eventually(watch()[1], lambda now: now == [first.pid, second.pid])


@pytest.mark.parametrize("version, words", [(6, "runs on .NET 6.0.0, and poolwatch needs .NET 8"),
                                            (11, "not tested with .NET 11.0.0")])
def test_a_runtime_that_is_older_or_newer_than_those_tested_is_named(start_replay, version, words):
    result = run_poolwatch("status", f"-p{start_replay(version=version).pid}")
    assert words in result.stdout + result.stderr
