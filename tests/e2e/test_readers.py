"""Clients of other machines and other users, each test in a network namespace of its own."""
import grp
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from harness import BINARY, PATIENCE, REPOSITORY, eventually
from harness.program import environment
from harness.tls import htpasswd

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"]).returncode != 0,
    reason="makes namespaces and changes users")

DEPLOY = REPOSITORY / "deploy"
IMAGE = dict(re.findall(r"(POOLWATCH_\w+)=(\S+)", (DEPLOY / "container/Dockerfile").read_text()))
POD, POD_V6 = "192.0.2.1", "[2001:db8::1]"
OPEN = ("/metrics", "/healthz", "/readyz")
GUARDED = ("/", "/api/sources", "/api/stacks", "/api/report", "/api/history")
NOBODY = pwd.getpwnam("nobody")
ATTACH = ("attach", "-n", "NoSuchShop")


def as_user(user, *options):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *options]


class Machine:
    """A daemon in a network namespace that has the addresses POD and POD_V6 beside loopback."""

    def __init__(self, cleanup, program, *arguments, env=None, wrapper=()):
        network = (f"ip link set lo up && ip address add {POD} dev lo && "
                   f'ip address add {POD_V6.strip("[]")} dev lo nodad && exec "$@"')
        process = cleanup.enter_context(subprocess.Popen(
            ["unshare", "--net", "sh", "-c", network, "-", *wrapper, program, *arguments],
            env=environment(env)))
        cleanup.callback(process.kill)
        self.inside = ["nsenter", f"--target={process.pid}", "--net"]
        eventually(lambda: os.readlink(f"/proc/{process.pid}/ns/net") != os.readlink("/proc/self/ns/net"))
        eventually(lambda: self.ask("/healthz")[0] == 200)

    def ask(self, path, *options, host="127.0.0.1", user=0):
        """The status and the body."""
        printed = subprocess.run(
            [*self.inside, *as_user(user), "curl", "-q", "--silent", "--noproxy", "*", "-w", "%{http_code}",
             *options, f"http://{host}:9464{path}"], capture_output=True, text=True, timeout=PATIENCE).stdout
        return int(printed[-3:]), printed[:-3]

    def statuses(self, paths, *options, **client):
        return {self.ask(path, *options, **client)[0] for path in paths}


@pytest.fixture(scope="module")
def program():
    """A copy that any user can run."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield shutil.copy(BINARY, folder)


@pytest.fixture
def start(cleanup, program):
    return lambda *arguments, **options: Machine(cleanup, program, *arguments, **options)


def test_the_image_gives_the_network_only_metrics_and_probes(start):
    pod = start("serve", env=IMAGE)
    assert pod.statuses(OPEN, "-H", "Host: shop:9464", host=POD) == {200}
    assert pod.statuses(GUARDED, host=POD) == {403}
    assert "kubectl port-forward" in pod.ask("/api/stacks", host=POD)[1]

    claims = ("-H", "Host: localhost", "-H", "X-Forwarded-For: 127.0.0.1")
    assert pod.ask("/api/stacks", *claims, host=POD)[0] == 403
    through_a_mesh = ("--interface", "127.0.0.6", "-H", "Host: localhost")
    assert pod.ask("/api/stacks", *through_a_mesh, host=POD)[0] == 403
    # kubectl port-forward connects to loopback from inside the pod.
    assert pod.statuses(GUARDED, "-H", "Host: localhost:50123", user=NOBODY.pw_uid) == {200}


def test_both_families_on_one_port(start):
    machine = start(*ATTACH, "--admin-listen=[::]:9464", "--admin-readers=user:nobody")
    for host in "127.0.0.1", "[::1]", "[::ffff:127.0.0.1]":
        assert machine.ask("/api/sources", host=host, user=NOBODY.pw_uid)[0] == 200, host
        assert machine.ask("/api/sources", host=host, user=4242)[0] == 403, host
    for host in POD, POD_V6:
        assert machine.ask("/api/sources", "-H", "Host: localhost", host=host)[0] == 403, host
        assert machine.ask("/metrics", host=host, user=4242)[0] == 200, host


def test_a_login_opens_the_port_to_the_network(start, tmp_path):
    (tmp_path / "users").write_text(htpasswd("ann", "hunter2"))
    pod = start("serve", f"--admin-users={tmp_path}/users", env=IMAGE)
    assert pod.statuses(GUARDED, "-u", "ann:hunter2", "-H", "Host: shop.example", host=POD) == {200}


def test_the_compose_files_page_opens_through_dockers_bridge(start):
    variables = yaml.safe_load((DEPLOY / "container/compose.yaml").read_text())["services"]["poolwatch"]
    given = dict(line.split("=") for line in variables["environment"] if "=" in line)
    container = start("serve", env=IMAGE | given)
    assert container.statuses(GUARDED, "-H", "Host: localhost:9464", host=POD) == {200}
    assert container.statuses(OPEN, "-H", "Host: poolwatch:9464", host=POD) == {200}
    assert container.statuses(GUARDED, "-H", "Host: other.example:9464", host=POD) == {403}


CAPABLE = as_user(1655, "--inh-caps=+sys_ptrace,+dac_override", "--ambient-caps=+sys_ptrace,+dac_override")
UNIT = dict(re.findall(r"(?m)^Environment=(\w+)=(.*)",
                       (DEPLOY / "systemd/poolwatch-attach.service").read_text()))


@pytest.mark.parametrize("wrapper, env, reader", [
    (CAPABLE, UNIT, 0), (CAPABLE, {}, 1655), ((), {"SUDO_UID": "1000"}, 1000),
], ids=["the unit", "capabilities", "sudo"])
def test_a_privileged_attach_shows_nothing_to_other_users(start, wrapper, env, reader):
    host = start(*ATTACH, env=env, wrapper=wrapper)
    assert host.statuses([*GUARDED, "/metrics"], user=NOBODY.pw_uid) == {403}
    assert f"user:{NOBODY.pw_uid} " in host.ask("/api/status", user=NOBODY.pw_uid)[1]
    assert host.ask("/healthz", user=NOBODY.pw_uid)[0] == 200
    assert host.statuses(["/api/status", "/metrics"], user=reader) == {200}


def test_an_attach_without_privilege_is_open_to_local_users(start):
    assert start(*ATTACH, wrapper=as_user(1654)).ask("/api/status", user=NOBODY.pw_uid)[0] == 200


def test_a_group_may_read_but_not_change(start):
    host = start("serve", f"--admin-readers=user:no-such-user,group:{grp.getgrgid(NOBODY.pw_gid).gr_name}")
    assert host.ask("/api/status", user=NOBODY.pw_uid)[0] == 200
    assert host.ask("/api/status", user=pwd.getpwnam("daemon").pw_uid)[0] == 403
    change = ("-X", "PUT", "--json", '{"max_threads": 77}')
    assert host.ask("/api/limits", *change, user=NOBODY.pw_uid)[0] == 403
    assert host.ask("/api/limits", *change)[0] == 200
