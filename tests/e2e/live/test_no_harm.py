"""Whatever happens to poolwatch, the service serves on, can exit, and keeps no session of ours."""
import signal
import subprocess
import time

import pytest

from harness import BINARY, PATIENCE, eventually, request, run_poolwatch
from harness.dotnet import VERSIONS


@pytest.fixture
def services(start_service):
    return [start_service(version) for version in VERSIONS]


def attach_to(start_daemon, services, *flags):
    daemon = start_daemon(*(f"-p{service.pid}" for service in services), *flags, command="attach")
    eventually(lambda: len(daemon.metrics().select("dotnet_thread_pool_thread_count")) == len(services))
    assert all(service.sessions() >= 1 for service in services)
    return daemon


def assert_unharmed(services):
    eventually(lambda: [service.sessions() for service in services], lambda counts: not any(counts))
    for service in services:
        assert request(service.port, "/noop").status == 200


def test_killed_or_ended(services, start_daemon):
    attach_to(start_daemon, services).kill()
    assert_unharmed(services)
    assert attach_to(start_daemon, services).stop() == 0
    assert_unharmed(services)


def test_frozen_while_the_socket_fills(services, start_daemon):
    daemon = attach_to(start_daemon, services, "--interval=100ms")
    daemon.send_signal(signal.SIGSTOP)
    try:
        assert_unharmed(services)
        # Another client is served.
        assert run_poolwatch("stacks", *(f"-p{service.pid}" for service in services)).returncode == 0
        for service in services:
            service.process.terminate()
        assert [service.process.wait(PATIENCE) for service in services] == [0] * 3
    finally:
        daemon.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("ending", [signal.SIGSTOP, signal.SIGKILL])
def test_frozen_or_killed_within_a_capture(start_service, cleanup, ending):
    service = start_service(9)

    def catch_in_a_capture():
        """None if its capture, which lasts for 100 ms, fell between two of our looks."""
        eventually(lambda: service.streams() <= 0)
        stacks = cleanup.enter_context(subprocess.Popen([BINARY, "stacks", f"-p{service.pid}"]))
        cleanup.callback(stacks.kill)
        while stacks.poll() is None:
            if service.streams() >= 3:  # The two that stay, and the capture's.
                return stacks
        assert stacks.returncode == 0
        return None

    eventually(catch_in_a_capture).send_signal(ending)
    assert_unharmed([service])


def test_a_healthy_service_is_never_sampled(start_service, start_daemon, start_load):
    service = start_service(8)
    request(service.port, "/await?ms=1")
    start_load(service, "/await?ms=100", rate=50)
    attach_to(start_daemon, [service])
    end = time.monotonic() + 4
    while time.monotonic() < end:
        assert service.sessions() == 2, "one for the counters, and one for the runtime's events"
        time.sleep(0.02)


def test_a_stopped_service_is_asked_nothing_and_watched_again_when_it_wakes(start_service, start_daemon):
    stopped, awake = start_service(10), start_service(10)
    daemon = attach_to(start_daemon, [stopped, awake])
    stopped.process.send_signal(signal.SIGSTOP)
    eventually(lambda: "is stopped" in daemon.status()["summary"])
    assert "is stopped" in daemon.admin("/api/stacks").text
    assert daemon.metrics().value("dotnet_thread_pool_thread_count", pool="Patient-2") >= 0
    stopped.process.send_signal(signal.SIGCONT)
    eventually(lambda: daemon.status()["verdict"] == "healthy")
    eventually(lambda: stopped.sessions() == 2)
