"""Across namespaces and users, and what is said when that fails."""
import os
import select
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, run_poolwatch
from harness.dotnet import as_user, container, installed, marked_line

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="makes namespaces and changes users")
LINE = "Routes.BlockOnLock ({}:{}), waiting for a lock".format(*marked_line("lock"))


@pytest.fixture
def run_as(cleanup):
    """Runs a copy of the program that any user can reach."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    program = shutil.copy(BINARY, folder)
    return lambda wrapper, *arguments: subprocess.run(
        [*wrapper, program, *arguments], capture_output=True, text=True, timeout=PATIENCE)


@needs_root
def test_a_service_in_a_container(start_service, park, run_as):
    service = start_service(9, wrapper=container(user=1654), root=Path("/mnt"))
    park(service, "/lock?ms=600000", 50)
    # A sidecar: the same pids and user, mounts of its own, and no capability.
    sidecar = ["nsenter", f"--target={service.pid}", "--pid", "unshare", "--mount-proc", *as_user(1654)]
    assert LINE in run_as(sidecar, "status", "-n", "Patient").stdout
    assert run_as(sidecar, "ps").stdout.splitlines()[1].split()[:2] == ["1", "Patient"]

    # The systemd unit: another user on the host, with two capabilities. Neither alone is enough.
    pid = f"-p{service.pid}"
    assert LINE in run_as(as_user(1655, "+sys_ptrace,+dac_override"), "stacks", pid).stdout
    for capabilities in ("", "+sys_ptrace", "+dac_override"):
        refused = run_as(as_user(1655, capabilities), "status", pid)
        assert refused.returncode == 3 and "runs as user 1654" in refused.stderr


@pytest.mark.parametrize("env, words", [
    ({"DOTNET_EnableDiagnostics": "0"}, "switched off by DOTNET_EnableDiagnostics=0"),
    ({"TMPDIR": "/no/such/folder"}, "its TMPDIR, /no/such/folder, does not exist"),
])
def test_a_runtime_with_no_socket(start_service, env, words):
    result = run_poolwatch("status", f"-p{start_service(9, env=env).pid}")
    assert result.returncode == 3 and words in result.stderr


def test_a_long_tmpdir_and_a_deleted_socket(start_service, cleanup):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="x" * 75, dir="/tmp")))
    pid = f"-p{start_service(8, env={'TMPDIR': str(folder)}).pid}"
    assert run_poolwatch("stacks", pid).returncode == 0
    next(folder.glob("dotnet-*")).unlink()
    assert "the socket was deleted" in run_poolwatch("stacks", pid).stderr


@needs_root
def test_a_service_with_a_capability_is_read_by_its_own_user(start_service, run_as, cleanup):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o777)
    mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /mnt && cd / && exec "$@"', installed()]
    service = start_service(9, wrapper=[*mount, *as_user(1654, "+net_bind_service")], root=Path("/mnt"),
                            env={"TMPDIR": str(folder)})
    beside = ["nsenter", f"--target={service.pid}", "--mount", *as_user(1654)]
    assert "Program.Main (Program.cs:" in run_as(beside, "stacks", f"-p{service.pid}").stdout


@needs_root
def test_a_tmpdir_behind_an_absolute_link_is_found_inside_the_container(start_service):
    link = ["sh", "-c", 'mkdir /tmp/real && ln -s /tmp/real /tmp/link && TMPDIR=/tmp/link exec "$@"', "sh"]
    service = start_service(10, wrapper=[*container(), *link], root=Path("/mnt"))
    assert run_poolwatch("stacks", f"-p{service.pid}").returncode == 0


def test_a_link_in_place_of_the_socket_is_not_followed(start_service):
    service = start_service(9)
    path = next(service.folder.glob("dotnet-diagnostic-*"))
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(service.folder / "other"))
        other.listen()
        path.unlink()
        path.symlink_to("other")
        assert "is not its own socket" in run_poolwatch("stacks", f"-p{service.pid}").stderr
        assert not select.select([other], [], [], 0)[0]
