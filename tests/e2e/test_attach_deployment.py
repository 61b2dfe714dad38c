"""The unit and the sidecar of `attach`. live/test_reach.py tries their rights on a real .NET."""
import re
import subprocess

import yaml

from harness import BINARY, REPOSITORY, run_poolwatch

UNIT = (REPOSITORY / "deploy/systemd/poolwatch-attach.service").read_text()
POD = yaml.safe_load((REPOSITORY / "deploy/kubernetes/sidecar.yaml").read_text())["spec"]["template"]["spec"]
(SIDECAR,) = POD["containers"]


def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "poolwatch-attach.service"
    unit.write_text(UNIT.replace("/usr/bin/poolwatch", f'"{BINARY}"'))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr, verified.stderr
    rated = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=30", unit],
                           capture_output=True, text=True)
    assert rated.returncode == 0, rated.stdout


def test_attach_has_the_flags_that_they_give_it():
    given = re.findall(r"--[a-z-]+", re.search(r"ExecStart=.*", UNIT)[0] + " ".join(SIDECAR["args"]))
    assert given and set(given) <= set(re.findall(r"--[a-z-]+", run_poolwatch("attach", "--help").stdout))


def test_the_sidecars_probe_passes_with_nothing_to_watch(start_daemon):
    daemon = start_daemon("-n", "NoSuchShop", command="attach")
    assert daemon.admin(SIDECAR["livenessProbe"]["httpGet"]["path"],
                        headers={"Host": "10.0.0.7:9464"}).status == 200
