"""`poolwatch relieve` and `attach --relief`: the cure, its end, and each way in which it could do harm."""
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, eventually, request, run_poolwatch
from harness.dotnet import VERSIONS, container, installed, marked_line
from harness.relief import Reliever

from .test_reach import needs_root

SOURCES = Path(__file__).parent / "relief"
FOREVER = "/sleep?ms=600000"
ORIGINAL = 2


@pytest.fixture
def relieve(cleanup):
    return lambda service, *flags: cleanup.enter_context(Reliever(service.pid, *flags))


def minimum(service):
    return service.truth()["min"]


def wait_for_minimum(service, accept):
    return eventually(lambda: minimum(service), accept)


def is_original(threads):
    return threads == ORIGINAL


def has_lease_thread(service):
    return b"poolwatch lease" in subprocess.run(["ps", "-Lo", "comm", f"-p{service.pid}"], stdout=-1).stdout


def refusal(service, *flags):
    """The service must have come through it untouched."""
    before = minimum(service)
    result = run_poolwatch("relieve", f"-p{service.pid}", *flags)
    assert (result.returncode, result.stdout) == (3, "")
    assert minimum(service) == before and request(service.port, "/noop").status == 200
    return result.stderr


@pytest.mark.parametrize("version, route", zip(VERSIONS, ["socket", "sleep", "result"]))
def test_it_drains_a_backlog_and_leaves_nothing_running(start_service, park, relieve, version, route):
    service = start_service(version)
    backlog = park(service, f"/{route}?ms=1000", 200)
    reliever = relieve(service)
    assert backlog.statuses() == [200] * 200
    reliever.wait_for("drained after")
    assert reliever.interrupt() == 0 and "The minimum is back at 2." in reliever.output()
    assert "your database" in reliever.output() and minimum(service) == ORIGINAL

    eventually(lambda: not has_lease_thread(service) and service.sessions() == 0)
    assert "poolwatch-relief" not in Path(f"/proc/{service.pid}/maps").read_text()
    assert not list(Path(f"/proc/{service.pid}/cwd").glob("poolwatch-*"))


def test_the_cap_bounds_what_is_released_and_the_end_names_the_lasting_setting(start_service, park, relieve):
    service = start_service(9)
    park(service, FOREVER, 200)
    eventually(service.truth, lambda truth: truth["busy"] >= ORIGINAL and truth["queued"])
    reliever = relieve(service, "--max-threads=50")
    reliever.wait_for("at its cap, which is set by --max-threads")
    truth = eventually(service.truth, lambda now: min(now["min"], now["busy"]) >= 50)
    assert truth["min"] == 50 and truth["busy"] < 100
    assert "is starved: " in reliever.output()
    assert "Routes.BlockInSleep ({}:{})".format(*marked_line("sleep")) in reliever.output()
    # The load was not made on the pool, and has not kept the diagnostics socket.
    assert run_poolwatch("stacks", f"-p{service.pid}").returncode == 0
    assert reliever.interrupt() == 0
    assert "starvation will return" in reliever.output() and "SetMinThreads(50, 1)" in reliever.output()


def test_it_ends_when_frozen_killed_or_out_of_time_and_two_do_not_fight(start_service, park, relieve):
    service = start_service(10)
    park(service, FOREVER, 30)
    first = relieve(service)
    wait_for_minimum(service, lambda threads: threads > 30)
    second = relieve(service)
    assert second.wait() == 3 and "another poolwatch is already relieving" in second.output()
    assert minimum(service) > 30

    first.process.send_signal(signal.SIGSTOP)
    wait_for_minimum(service, is_original)
    first.process.send_signal(signal.SIGCONT)
    wait_for_minimum(service, lambda threads: threads > 30)

    first.process.kill()
    third = relieve(service, "--for=1s")
    assert third.wait() == 0 and minimum(service) == ORIGINAL, third.output()


@pytest.mark.parametrize("route, words", [
    ("/lock?ms=600000", "adding no threads: they would only queue"),
    ("/cpu?ms=600000", "adding no threads: the processors are full"),
])
def test_it_adds_no_threads_where_they_would_not_help(start_service, park, relieve, route, words):
    service = start_service(9)
    park(service, route, 100)
    eventually(service.truth, lambda truth: truth["busy"] > ORIGINAL)
    relieve(service).wait_for(words)
    assert minimum(service) == ORIGINAL


@pytest.fixture(scope="module")
def meddler(tmp_path_factory):
    assembly = tmp_path_factory.mktemp("meddler") / "Meddler.dll"
    subprocess.run(["mcs", "-target:library", f"-out:{assembly}", SOURCES / "Meddler.cs"], check=True)
    return str(assembly)


@pytest.mark.parametrize("how, code, left, words", [
    ("set", 0, 7, "has set a minimum of its own"),
    ("throw", 3, ORIGINAL, "failed inside the process"),
])
def test_the_service_sets_its_minimum_or_our_thread_throws(
    start_service, park, relieve, meddler, how, code, left, words
):
    service = start_service(9, env={"DOTNET_STARTUP_HOOKS": meddler, "MEDDLE": how})
    park(service, FOREVER, 30)
    reliever = relieve(service)
    assert reliever.wait() == code and words in reliever.output()
    assert minimum(service) == left


def send_to_assembly(service, arguments):
    """As the arguments of a CollectTracing2 command."""
    def text(words):
        return struct.pack("<I", len(words) + 1) + f"{words}\0".encode("utf-16-le")

    provider = struct.pack("<QI", 2**64 - 1, 4) + text("Poolwatch-Relief") + text(arguments)
    payload = struct.pack("<II?I", 1, 1, False, 1) + provider
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        connection.connect(str(next(Path(f"/proc/{service.pid}/cwd").resolve().glob("dotnet-diagnostic-*"))))
        connection.sendall(b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 2, 3, 0) + payload)
        assert connection.recv(20)[16:18] == b"\xff\x00"


def test_the_hook_is_inert_and_survives_junk_a_new_file_and_sigterm(start_service, park, relieve, tmp_path):
    hook = tmp_path / "relief.dll"
    assert f"DOTNET_STARTUP_HOOKS={hook}" in run_poolwatch("relieve", "--save-hook", hook).stdout
    service = start_service(
        10, env={"DOTNET_STARTUP_HOOKS": str(hook), "DOTNET_EnableDiagnostics_Profiler": "0"})
    loaded = hook.stat().st_ino
    assert run_poolwatch("relieve", "--save-hook", hook).returncode == 0
    assert hook.stat().st_ino != loaded  # Overwriting the mapped file would end in SIGBUS.

    soon = int(time.time() + PATIENCE) * 1000
    for junk in ("Do=renew", "Do=end;Owner=x", "=;;=", "Do=renew;Owner=1;Expires=1;Until=1;Cap=99",
                 f"Do=renew;Owner=1;Expires={soon};Until=1;Cap={2**40}"):
        send_to_assembly(service, junk)
    assert not has_lease_thread(service) and minimum(service) == ORIGINAL

    reliever = relieve(service)
    wait_for_minimum(service, lambda threads: threads > ORIGINAL)
    assert has_lease_thread(service)
    service.process.terminate()
    assert service.process.wait(PATIENCE) == 0
    assert reliever.wait() == 3 and "The process has ended" in reliever.output()


def test_a_process_that_is_starting(cleanup, tmp_path):
    process = cleanup.enter_context(subprocess.Popen(
        [installed() / "9/lib/dotnet/dotnet", installed() / "apps/Patient/Patient.dll", "0", "0"],
        env={"TMPDIR": str(tmp_path)}, cwd=tmp_path))
    cleanup.callback(process.kill)
    while not list(tmp_path.glob("dotnet-diagnostic-*")):
        assert process.poll() is None
    assert run_poolwatch("relieve", f"-p{process.pid}", "--for=1s").returncode in (0, 3)
    assert process.poll() is None


@pytest.mark.parametrize("name, value", [
    ("DOTNET_ThreadPool_ForceMinWorkerThreads", "A"), ("DOTNET_EnableDiagnostics_Profiler", "0")])
def test_a_variable_forbids_it(start_service, name, value):
    assert name in refusal(start_service(9, env={name: value}))


@pytest.mark.parametrize("name, value, is_deleted", [
    ("System.Threading.ThreadPool.MinThreads", 3, False),
    ("System.Threading.ThreadPool.MinThreads", 3, True),
    ("System.StartupHookProvider.IsSupported", False, True),
    ("System.Diagnostics.Tracing.EventSource.IsSupported", False, False),
])
def test_runtimeconfig_forbids_it_also_once_it_is_gone(start_service, tmp_path, name, value, is_deleted):
    folder = shutil.copytree(installed() / "apps/Patient", tmp_path / "app")
    path = folder / "Patient.runtimeconfig.json"
    config = json.loads(path.read_text())
    config["runtimeOptions"]["configProperties"][name] = value
    path.write_text(json.dumps(config))
    service = start_service(9, assembly=folder / "Patient.dll")
    if is_deleted:
        path.unlink()
    assert name in refusal(service)


def test_another_profiler_is_left_alone_and_the_hook_is_offered(start_service, tmp_path):
    library = tmp_path / "profiler.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, SOURCES / "idle_profiler.c"], check=True)
    words = refusal(start_service(10, env={
        "CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH": str(library),
        "CORECLR_PROFILER": "{11111111-1111-1111-1111-111111111111}"}))
    assert "another profiler" in words and "DOTNET_STARTUP_HOOKS" in words


@needs_root
def test_a_folder_that_is_noexec(start_service):
    words = refusal(start_service(9, wrapper=container(1656, "noexec"), root=Path("/mnt")))
    assert "/tmp is mounted noexec" in words and "DOTNET_STARTUP_HOOKS" in words


@needs_root
def test_a_container_with_a_read_only_root_stays_inside_its_thread_limit(start_service, park, relieve):
    user = 100_000 + os.getpid()  # The limit counts all of a user's threads.
    service = start_service(9, wrapper=[*container(user), "prlimit", "--nproc=100"], root=Path("/mnt"))
    park(service, FOREVER, 200)
    reliever = relieve(service, "--max-threads=1000")
    reliever.wait_for("at its cap, which is set by its limit on processes")
    assert 20 < minimum(service) <= 50
    assert reliever.interrupt() == 0 and minimum(service) == ORIGINAL


def test_a_process_that_is_short_of_descriptors(start_service):
    service = start_service(9)
    in_use = len(os.listdir(f"/proc/{service.pid}/fd"))
    subprocess.run(["prlimit", f"--pid={service.pid}", f"--nofile={in_use + 15}:"], check=True)
    assert "its limit on open files" in refusal(service)


def test_a_daemon_relieves_only_on_request(start_service, start_daemon, park, page, tmp_path):
    service = start_service(9)
    watcher = start_daemon(f"-p{service.pid}", command="attach")
    daemon = start_daemon(
        f"-p{service.pid}", "--relief=on-request", f"--state-dir={tmp_path}", command="attach")
    park(service, FOREVER, 40)
    eventually(daemon.status, lambda status: status["verdict"] == "starved" and status["culprit"])
    assert watcher.admin("/api/relief", method="PUT").status == 403
    another_site = {"Origin": "http://elsewhere.test"}
    assert daemon.admin("/api/relief", method="PUT", headers=another_site).status == 403
    assert daemon.admin("/api/relief", method="PUT", body='{"max_threads": 0}',
                        headers={"Content-Type": "application/json"}).status == 400
    assert daemon.status()["relief"] is None and minimum(service) == ORIGINAL

    page.open(daemon.admin_url)
    page.wait_for("#relief button", "Relieve")
    page.find("#relief button").click()
    page.wait_for("#relief .note", "in place of 2")
    for one in daemon, watcher:
        status = eventually(one.status, lambda now: now["verdict"] == "compensating" and now["culprit"])
        assert status["culprit"]["site"]["line"] == marked_line("sleep")[1]
        assert status["relief"]["min_threads"] > 40 and status["relief"]["original_min_threads"] == ORIGINAL
        assert status["limits"]["max_threads"] == service.truth()["max"]
        assert status["oldest_queued_ms"] is not None
        assert one.metrics().value("poolwatch_relief_active") == 1

    assert daemon.admin("/api/relief", method="DELETE").json() is None and minimum(service) == ORIGINAL
    for words in "Relief began", "Relief ended: the minimum is 2", "starvation will return":
        eventually(daemon.log, lambda log: words in log)
    assert daemon.metrics().value("poolwatch_relief_active") == 0
    assert daemon.stop() == 0
    report = tmp_path / "report.html"
    subprocess.run([BINARY, "report", f"--state-dir={tmp_path}", "-o", report], check=True)
    assert re.search("Relief began.*Relief ended", report.read_text())


def test_auto_relieves_sleeps_and_not_a_lock_and_ends_with_the_daemon(start_service, start_daemon, park):
    sleeping, locked = start_service(8), start_service(8)
    daemons = [start_daemon(f"-p{one.pid}", "--relief=auto", command="attach") for one in (sleeping, locked)]
    park(locked, "/lock?ms=600000", 40)
    eventually(daemons[1].status, lambda status: status["verdict"] == "starved" and status["culprit"])
    assert minimum(sleeping) == ORIGINAL and not has_lease_thread(sleeping)
    park(sleeping, FOREVER, 40)
    wait_for_minimum(sleeping, lambda threads: threads > 40)
    assert not has_lease_thread(locked)
    eventually(daemons[0].log, lambda log: "Relief began" in log)
    assert daemons[0].stop() == 0 and minimum(sleeping) == ORIGINAL
    assert "Relief ended" in daemons[0].log()


def test_relief_goes_on_when_its_process_inherits_a_name(start_service, start_daemon, tmp_path):
    def pids():
        return {source["name"]: source["pid"] for source in daemon.admin("/api/sources").json()["sources"]}

    program = f"Shop{uuid.uuid4().hex[:6]}"
    for suffix in ".dll", ".runtimeconfig.json":
        shutil.copy(installed() / f"apps/Patient/Patient{suffix}", tmp_path / f"{program}{suffix}")
    old = start_service(9, assembly=tmp_path / f"{program}.dll")
    daemon = start_daemon("-n", program, "--relief=on-request", command="attach")
    new = start_service(9, assembly=tmp_path / f"{program}.dll")
    eventually(pids, lambda now: now == {program: old.pid, f"{program}-2": new.pid})
    assert daemon.admin(f"/api/relief?source={program}-2", method="PUT").status == 200
    os.kill(old.pid, signal.SIGKILL)
    eventually(pids, lambda now: now == {program: new.pid})
    eventually(lambda: daemon.status()["relief"])
    assert has_lease_thread(new) and "relief is over" not in daemon.log()
    assert daemon.admin("/api/relief", method="DELETE").status == 200
    eventually(daemon.log, lambda log: f"{program}: relief is over" in log)
