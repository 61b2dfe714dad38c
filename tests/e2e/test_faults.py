"""The daemon survives and counts what the system does to it."""
import contextlib
import fcntl
import http.client
import json
import os
import resource
import signal
import time

import pytest

from harness import BINARY, SANITIZED, eventually
from harness.wire import Wire, raw_request

SHIM = {"LD_PRELOAD": str(BINARY.parent / "libfault_shim.so")}
needs_shim = pytest.mark.skipif(SANITIZED, reason="a sanitizer must be the first library loaded")


def wait_for_count(daemon, name):
    return eventually(lambda: daemon.metrics().total(name))


@needs_shim
def test_thread_creation_fails(start_daemon, park):
    daemon = start_daemon("--io-threads=1", "--min-threads=2", env={**SHIM, "FAIL_THREADS_AFTER": "12"})
    assert set(park(daemon, "/work/sleep?ms=100", 100).statuses()) == {200}
    assert wait_for_count(daemon, "poolwatch_thread_start_failures_total") < 100  # Retries back off.
    assert daemon.get("/work/long-running?ms=1").status in (500, 503)
    assert daemon.stop() == 0


@needs_shim
def test_a_reload_needs_no_new_thread(start_daemon, park):
    daemon = start_daemon("--io-threads=1", config="", env={**SHIM, "FAIL_THREADS_AFTER": "12"})
    assert set(park(daemon, "/work/sleep?ms=100", 40).statuses()) == {200}
    wait_for_count(daemon, "poolwatch_thread_start_failures_total")

    daemon.config_path.write_text("pool.min_threads = 100")
    daemon.send_signal(signal.SIGHUP)
    eventually(daemon.log, lambda log: "reloaded" in log)
    assert daemon.metrics().value("poolwatch_min_threads") == 100
    assert set(park(daemon, "/work/sleep?ms=10", 40).statuses()) == {200}
    assert daemon.stop() == 0


@needs_shim
def test_memory_runs_out_on_an_io_thread(start_daemon, tmp_path):
    flag = tmp_path / "no-memory"
    daemon = start_daemon("--request-timeout=2s", env={**SHIM, "FAIL_NEW_WHILE": str(flag)})
    flag.touch()
    answered = 0
    for target in ["/work/noop", "/work/async?ms=1", "/work/sleep?ms=1", "/nowhere"] * 150:
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            answered += daemon.get(target).status in (200, 404)
    flag.unlink()

    assert 100 < answered < 600
    assert daemon.get("/work/noop").status == 200
    for gauge in ["poolwatch_http_connections", "poolwatch_http_active_requests"]:
        eventually(lambda: daemon.metrics().value(gauge) == 0)
    assert daemon.stop() == 0


@needs_shim
def test_proc_is_unreadable(start_daemon, park):
    daemon = start_daemon("--min-threads=2", env={**SHIM, "FAIL_PROC": "1"})
    assert set(park(daemon, "/work/sleep?ms=300", 6).statuses()) == {200}
    assert set(park(daemon, "/work/sync-over-async?ms=100", 20).statuses()) == {200}
    wait_for_count(daemon, "poolwatch_thread_state_failures_total")
    assert daemon.stop() == 0
    assert daemon.log().count("/proc") == 1


def test_the_soft_descriptor_limit_is_raised(start_daemon):
    daemon = start_daemon(wrapper=["prlimit", "--nofile=64:1000"])
    assert resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE) == (1000, 1000)
    eventually(daemon.log, lambda log: "max_connections=744 max_queued=372" in log)


# UBSan opens a pipe to test whether an address can be read, and reports a fault where it cannot.
@pytest.mark.skipif(SANITIZED, reason="the sanitizers need descriptors of their own")
def test_descriptors_run_out(start_daemon, park):
    daemon = start_daemon("--max-connections=1000", wrapper=["prlimit", "--nofile=64"])
    start = time.monotonic()
    clients = park(daemon, "/work/noop", 100)
    wait_for_count(daemon, "poolwatch_http_accept_failures_total")
    for _ in range(20):
        assert daemon.admin("/healthz").status == 200
        time.sleep(0.02)
    failures = daemon.metrics().value("poolwatch_http_accept_failures_total")
    assert failures < 100 + 100 * (time.monotonic() - start)  # A busy loop would fail a thousand times more.

    clients.reset()
    assert daemon.get("/work/noop").status == 200
    assert eventually(lambda: daemon.log().count("cannot accept")) < 10


@pytest.mark.parametrize("fault", ["full", "closed"])
def test_the_log_pipe_fails(start_daemon, cleanup, fault):
    reader, writer = os.pipe()
    cleanup.callback(os.close, writer)
    if fault == "closed":
        os.close(reader)
    else:
        cleanup.callback(os.close, reader)
        os.write(writer, b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    daemon = start_daemon(output=writer)

    # Each change of the limits is one line, and these are more than the log holds back.
    body = json.dumps({"lanes": {lane["name"]: 1000 for lane in daemon.status()["lanes"]}}).encode()
    fields = ("Content-Type: application/json", f"Content-Length: {len(body)}")
    with Wire(daemon.admin_port) as wire:
        for _ in range(1200):
            wire.send(raw_request("/api/limits", *fields, method="PUT", body=body)).expect(200)
    wait_for_count(daemon, "poolwatch_dropped_log_lines_total")
    assert daemon.get("/work/noop").status == 200
    assert daemon.stop() == 0


def test_the_process_is_stopped_for_ten_seconds(start_daemon, park, cleanup):
    daemon = start_daemon("--min-threads=1", "--max-threads=1", "--request-timeout=5s", "--read-timeout=5s")
    sending = cleanup.enter_context(Wire(daemon.port)).send(raw_request()[:10])
    running = park(daemon, "/work/sleep?ms=6000")
    eventually(lambda: daemon.metrics().value("poolwatch_busy_threads") == 1)
    queued = park(daemon, "/work/lock?ms=60000", 5)
    eventually(lambda: daemon.metrics().value("poolwatch_queue_length") == 5)

    daemon.send_signal(signal.SIGSTOP)
    time.sleep(10)
    daemon.send_signal(signal.SIGCONT)

    assert queued.statuses() == [503] * 5  # Had one run, the worker would be stuck for a minute.
    assert running.statuses()[0] in (200, 504)
    sending.send(raw_request()[10:]).expect(200)  # The pause was not this client's fault.
    wait_for_count(daemon, "poolwatch_pauses_total")
    assert daemon.metrics().total("poolwatch_http_requests_total") == 7


@pytest.mark.skipif(SANITIZED, reason="too many requests for a sanitizer")
def test_clients_that_queue_and_reset_leave_a_bounded_backlog(start_daemon, park):
    daemon = start_daemon("--min-threads=1", "--max-threads=1", "--request-timeout=5m")
    park(daemon, "/work/sleep?ms=60000")
    eventually(lambda: daemon.metrics().value("poolwatch_busy_threads") == 1)
    park(daemon, "/work/noop")  # It stays at the head of the queue, so that those behind never surface.

    before = daemon.metrics().value("process_resident_memory_bytes")
    for _ in range(40):
        park(daemon, "/work/noop?pad=" + "x" * 8000, 500).reset()
    eventually(lambda: daemon.metrics().value("poolwatch_http_connections") == 2)
    metrics = daemon.metrics()
    assert metrics.value("poolwatch_queue_length") == 1
    assert metrics.value("process_resident_memory_bytes") - before < 40e6  # The requests came to 160 MB.
    daemon.kill()
