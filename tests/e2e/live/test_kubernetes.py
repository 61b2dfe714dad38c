"""Every manifest, applied to a real API server under a quota and Pod Security."""
import copy
import json
import re
import shlex
import shutil

import pytest
import yaml

from harness import REPOSITORY, eventually
from harness.kubernetes import api_server

MANIFESTS = REPOSITORY / "deploy/kubernetes"
QUOTA = {"requests.cpu": "8", "limits.cpu": "8", "requests.memory": "8Gi", "limits.memory": "8Gi"}
SIZE = {"cpu": "1", "memory": "1Gi"}
SHOP = {
    "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"},
    "spec": {"selector": {"matchLabels": {"app": "shop"}}, "template": {
        "metadata": {"labels": {"app": "shop"}},
        "spec": {"containers": [{
            "name": "app", "image": "shop:1", "resources": {"requests": SIZE, "limits": SIZE},
            "securityContext": {
                "runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"}}}]}}}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


def pod_of(workload, name="pod"):
    """What its controller would create."""
    template = copy.deepcopy(workload["spec"]["template"])
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {**template["metadata"], "name": name},
            "spec": template["spec"]}


def refusal(cluster, namespace, pod):
    return cluster.attempt("create", "-n", namespace, "--dry-run=server", "-f-", given=pod).stderr


def set_quota(cluster, namespace):
    """Returns once it is seen to refuse a pod with no limits. Its status is a controller's to write."""
    cluster.kubectl("create", "-n", namespace, "-f-", given={
        "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "all"}, "spec": {"hard": QUOTA}})
    cluster.kubectl("patch", "-n", namespace, "quota/all", "--subresource=status", "--type=merge", "-p",
                    json.dumps({"status": {"hard": QUOTA, "used": dict.fromkeys(QUOTA, "0")}}))
    unlimited = pod_of(SHOP)
    del unlimited["spec"]["containers"][0]["resources"]
    eventually(lambda: refusal(cluster, namespace, unlimited), lambda text: "must specify limits.cpu" in text)


@pytest.fixture
def restricted(cluster, tmp_path):
    """A new namespace, with a quota and the strictest standard."""
    name = tmp_path.name.replace("_", "-")
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    cluster.kubectl("create", "-f-", given={
        "apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    set_quota(cluster, name)
    return name


def only(kind, listed):
    (found,) = [item for item in listed["items"] if item["kind"] == kind]
    return found


def test_the_server_is_admitted(cluster, restricted):
    deployment = only("Deployment", cluster.kubectl("apply", "-n", restricted, "-k", MANIFESTS))
    assert refusal(cluster, restricted, pod_of(deployment)) == ""


def test_the_daemonset_is_admitted_in_its_own_namespace_and_no_other(cluster, restricted):
    daemonset = only("DaemonSet", cluster.kubectl("apply", "-k", MANIFESTS / "node"))
    namespace = daemonset["metadata"]["namespace"]
    set_quota(cluster, namespace)
    assert refusal(cluster, namespace, pod_of(daemonset)) == ""
    assert "hostPID" in refusal(cluster, restricted, pod_of(daemonset))


@pytest.mark.parametrize("tool", ["patch", "kustomize"])
def test_sidecar_leaves_the_service_first_and_guaranteed(cluster, restricted, tmp_path, tool):
    cluster.kubectl("apply", "-n", restricted, "-f-", given=SHOP)
    if tool == "patch":
        cluster.kubectl("patch", "-n", restricted, "deployment/shop",
                        "--patch-file", MANIFESTS / "sidecar.yaml")
    else:
        shutil.copy(MANIFESTS / "sidecar.yaml", tmp_path)
        (tmp_path / "shop.yaml").write_text(yaml.safe_dump(SHOP))
        (tmp_path / "kustomization.yaml").write_text(
            "resources: [shop.yaml]\npatches: [{path: sidecar.yaml}]")
        cluster.kubectl("apply", "-n", restricted, "-k", tmp_path)

    release = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "shop:2"}]
    shop = cluster.kubectl("patch", "-n", restricted, "deployment/shop", "--type=json",
                           "-p", json.dumps(release))
    pod = cluster.kubectl("create", "-n", restricted, "-f-", given=pod_of(shop))
    assert [(one["name"], one["image"]) for one in pod["spec"]["containers"]] == [("app", "shop:2")]
    assert pod["status"]["qosClass"] == "Guaranteed"
    (sidecar,) = pod["spec"]["initContainers"]
    assert sidecar["restartPolicy"] == "Always" and sidecar["image"].startswith("poolwatch:")
    assert pod["spec"]["shareProcessNamespace"]


def test_the_debug_recipe_joins_a_restricted_pod(cluster, restricted):
    cluster.kubectl("create", "-n", restricted, "-f-", given=pod_of(SHOP, "shop-0"))
    recipe = re.search(r"kubectl (debug .*)", (MANIFESTS / "debug.yaml").read_text())[1]
    words = shlex.split(recipe.replace("debug.yaml", shlex.quote(str(MANIFESTS / "debug.yaml"))))
    # With no kubelet there is nothing to attach to.
    words.insert(1, "--attach=false")
    result = cluster.attempt("-n", restricted, "--warnings-as-errors", *words)
    assert result.returncode == 0, result.stderr
    (added,) = cluster.kubectl("get", "-n", restricted, "pod/shop-0")["spec"]["ephemeralContainers"]
    assert added["command"][:2] == ["poolwatch", "status"]
    assert (added["targetContainerName"], added["securityContext"]["runAsUser"]) == ("app", 1654)


def test_the_monitors_are_stored_with_the_rules_whole(cluster):
    # These definitions accept any field. The operator's own are not part of this repository.
    for kind in "PodMonitor", "PrometheusRule":
        plural = f"{kind.lower()}s"
        cluster.kubectl("create", "-f-", given={
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
                         "openAPIV3Schema": {"type": "object",
                                             "x-kubernetes-preserve-unknown-fields": True}}}]}})
    eventually(lambda: cluster.attempt("apply", "-k", MANIFESTS / "monitoring"),
               lambda result: result.returncode == 0)
    assert len(cluster.kubectl("get", "podmonitors")["items"]) == 2
    assert cluster.kubectl("get", "prometheusrule/poolwatch")["spec"]["groups"] == [
        group for path in sorted(REPOSITORY.glob("deploy/prometheus/*.rules.yml"))
        for group in yaml.safe_load(path.read_text())["groups"]]
