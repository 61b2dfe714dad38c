"""What a service manager sees and does while the program starts."""
import os
import signal
import socket
import subprocess

import pytest

from harness import BINARY, PATIENCE, eventually, free_port, request
from harness.ports import LOOPBACK
from harness.program import assert_no_sanitizer_report, environment

PORT_FLAGS = {"serve": ["--listen", "--admin-listen"], "attach": ["--admin-listen"]}
# So that it attaches to nobody else's process.
OTHER_FLAGS = {"serve": [], "attach": ["-n", "no such process"]}


class Service:
    """A command under a stand-in for systemd. Its config is a pipe, so it starts only as the test lets it."""

    def __init__(self, command, folder, cleanup):
        self.ports = {flag: free_port() for flag in PORT_FLAGS[command]}
        self.config = folder / "poolwatch.toml"
        self.log = folder / "log"
        os.mkfifo(self.config)
        self.manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.manager.bind("")  # The kernel picks an abstract name.
        self.manager.settimeout(PATIENCE)

        addresses = [f"{flag}={LOOPBACK}:{port}" for flag, port in self.ports.items()]
        self.process = cleanup.enter_context(subprocess.Popen(
            [BINARY, command, f"--config={self.config}", *addresses, *OTHER_FLAGS[command]],
            env=environment({"NOTIFY_SOCKET": "@" + self.manager.getsockname()[1:].decode()}),
            stdin=subprocess.DEVNULL, stderr=cleanup.enter_context(self.log.open("wb"))))
        cleanup.callback(self.process.kill)

    def exit_code(self):
        code = self.process.wait(PATIENCE)
        assert_no_sanitizer_report(self.log.read_text())
        return code


@pytest.fixture(params=PORT_FLAGS)
def service(request, tmp_path, cleanup):
    return Service(request.param, tmp_path, cleanup)


def test_readiness_is_sent_once_every_port_listens(service):
    service.config.write_text("")
    assert service.manager.recv(100) == b"READY=1"
    for port in service.ports.values():
        assert request(port, "/").status in (200, 404)


def test_readiness_is_not_sent_if_a_port_is_taken(service):
    with socket.create_server((LOOPBACK, service.ports["--admin-listen"])):
        service.config.write_text("")
        assert service.exit_code() == 1
    service.manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        service.manager.recv(100)


def test_a_sighup_during_start_up_is_a_reload_afterwards(service):
    with service.config.open("w") as first:  # Returns once the program reads its config.
        first.write("log.level = 'error'")
        service.config.unlink()
        service.config.write_text("log.level = 'info'")
        service.process.send_signal(signal.SIGHUP)
    eventually(lambda: service.process.poll() is not None or "reloaded" in service.log.read_text())
    service.process.terminate()
    assert service.exit_code() == 0
