"""The unit, the DaemonSet and the sidecar of `attach`.

live/test_reach.py tries their rights on a real .NET, and live/test_kubernetes.py applies them.
"""
import re
import subprocess

import pytest
import yaml

from harness import BINARY, REPOSITORY, run_poolwatch

UNIT = (REPOSITORY / "deploy/systemd/poolwatch-attach.service").read_text()
MANIFESTS = REPOSITORY / "deploy/kubernetes"
NODE_POD, SERVICE_POD = (yaml.safe_load((MANIFESTS / name).read_text())["spec"]["template"]
                         for name in ("node/daemonset.yaml", "sidecar.yaml"))
(DAEMON,) = NODE_POD["spec"]["containers"]
(SIDECAR,) = SERVICE_POD["spec"]["initContainers"]


def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "poolwatch-attach.service"
    unit.write_text(UNIT.replace("/usr/bin/poolwatch", f'"{BINARY}"'))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr, verified.stderr
    rated = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=30", unit],
                           capture_output=True, text=True)
    assert rated.returncode == 0, rated.stdout


def test_attach_has_the_flags_that_they_give_it():
    words = [re.search(r"ExecStart=.*", UNIT)[0], *SIDECAR["args"], *DAEMON["args"]]
    given = re.findall(r"--[a-z-]+", " ".join(words))
    assert given and set(given) <= set(re.findall(r"--[a-z-]+", run_poolwatch("attach", "--help").stdout))


def test_the_daemonsets_probes_pass_with_nothing_to_watch(start_daemon):
    daemon = start_daemon("-n", "NoSuchShop", command="attach")
    for probe in DAEMON["livenessProbe"], DAEMON["readinessProbe"]:
        assert daemon.admin(probe["httpGet"]["path"], headers={"Host": "10.0.0.7:9464"}).status == 200


def test_no_probe_of_the_sidecar_can_make_the_pod_unready():
    assert [key for key in SIDECAR if key.endswith("Probe")] == []


def test_the_daemonset_has_the_units_capabilities_and_records_on_the_node():
    added = DAEMON["securityContext"]["capabilities"]["add"]
    assert [f"CAP_{name}" for name in added] == re.search(r"AmbientCapabilities=(.*)", UNIT)[1].split()
    (mount,) = [one for one in DAEMON["volumeMounts"] if f"--state-dir={one['mountPath']}" in DAEMON["args"]]
    assert any("hostPath" in one for one in NODE_POD["spec"]["volumes"] if one["name"] == mount["name"])


@pytest.mark.parametrize("pod, container", [(NODE_POD, DAEMON), (SERVICE_POD, SIDECAR)],
                         ids=["node", "sidecar"])
def test_each_way_of_scraping_finds_the_port(pod, container):
    (port,) = container["ports"]
    assert pod["metadata"]["annotations"]["prometheus.io/port"] == str(port["containerPort"])

    monitors = yaml.safe_load_all((MANIFESTS / "monitoring/pod-monitors.yaml").read_text())
    (monitor,) = [one["spec"] for one in monitors
                  if one["spec"]["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()]
    assert [one["port"] for one in monitor["podMetricsEndpoints"]] == [port["name"]]

    (job,) = yaml.safe_load((REPOSITORY / "deploy/prometheus/kubernetes.yml").read_text())["scrape_configs"]
    assert re.fullmatch(job["relabel_configs"][0]["regex"], f"any;{port['name']}")


def test_the_operators_rules_are_the_rule_files():
    made = subprocess.check_output([MANIFESTS / "monitoring/make-rule.sh"], text=True)
    assert (MANIFESTS / "monitoring/prometheus-rule.yaml").read_text() == made, (
        "In deploy/kubernetes/monitoring, run ./make-rule.sh >prometheus-rule.yaml")
    assert yaml.safe_load(made)["spec"]["groups"] == [
        group for path in sorted(REPOSITORY.glob("deploy/prometheus/*.rules.yml"))
        for group in yaml.safe_load(path.read_text())["groups"]]
