"""The systemd unit, the container and the Kubernetes manifests agree with the program."""
import re
import subprocess
import tomllib

import pytest
import yaml

from harness import BINARY, REPOSITORY, eventually, run_poolwatch

DEPLOY = REPOSITORY / "deploy"
UNIT = (DEPLOY / "systemd/poolwatch.service").read_text()
COMPOSE = yaml.safe_load((DEPLOY / "container/compose.yaml").read_text())
POD = yaml.safe_load((DEPLOY / "kubernetes/deployment.yaml").read_text())["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]


def settings(*arguments, env=None):
    result = run_poolwatch("check-config", *arguments, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    return tomllib.loads(result.stdout)


def seconds(text):
    return int(text.removesuffix("s"))


@pytest.fixture
def pod_settings():
    """What the daemon makes of the image's variables and the pod's config."""
    variables = dict(re.findall(r"(POOLWATCH_\w+)=(\S+)", (DEPLOY / "container/Dockerfile").read_text()))
    return settings("--config", DEPLOY / "kubernetes/poolwatch.toml", env=variables)


def test_systemd_has_nothing_to_say_against_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "poolwatch.service"
    unit.write_text(UNIT.replace("/usr/bin/poolwatch", f'"{BINARY}"'))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr, verified.stderr
    rated = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", unit],
                           capture_output=True, text=True)
    assert rated.returncode == 0, rated.stdout


def test_systemd_and_compose_outwait_the_shutdown_grace():
    grace = seconds(settings()["server"]["shutdown_grace"])
    assert int(re.search(r"TimeoutStopSec=(\d+)", UNIT)[1]) > grace
    assert seconds(COMPOSE["services"]["poolwatch"]["stop_grace_period"]) > grace


def test_the_pod_outwaits_its_pre_stop_hook_and_the_shutdown_grace(pod_settings):
    _, pause = CONTAINER["lifecycle"]["preStop"]["exec"]["command"]
    grace = seconds(pod_settings["server"]["shutdown_grace"])
    assert POD["terminationGracePeriodSeconds"] > int(pause) + grace


def test_the_image_listens_where_the_pod_and_prometheus_expect_it(pod_settings):
    ports = {port["name"]: port["containerPort"] for port in CONTAINER["ports"]}
    assert pod_settings["server"]["listen"] == f"0.0.0.0:{ports['work']}"
    assert pod_settings["admin"]["listen"] == f"0.0.0.0:{ports['admin']}"
    targets = yaml.safe_load((DEPLOY / "container/targets.yml").read_text())
    assert targets == [{"targets": [f"poolwatch:{ports['admin']}"]}]


def test_the_probes_pass_while_every_worker_is_stuck(start_daemon, park):
    daemon = start_daemon("--min-threads=1", "--max-threads=1")
    park(daemon, "/work/sleep?ms=60000", 3)
    eventually(lambda: daemon.status()["queued"] == 2)
    for probe in (CONTAINER["livenessProbe"], CONTAINER["readinessProbe"]):
        assert probe["httpGet"]["port"] == "admin"
        assert daemon.admin(probe["httpGet"]["path"], headers={"Host": "10.0.0.7:9464"}).status == 200
