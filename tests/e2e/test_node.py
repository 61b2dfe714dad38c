"""A source's identity, on an imitated node and on a host."""
import json
import os
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import REPOSITORY, eventually
from harness.node import Node, can_imitate_node, children
from harness.replay import Replay

pytestmark = pytest.mark.skipif(not can_imitate_node(), reason="needs namespaces and cgroups of its own")
FAST = "--interval=200ms"


@pytest.fixture
def node(cleanup):
    return cleanup.enter_context(Node())


def identities(daemon):
    """By source, as its series has it."""
    return {sample.labels["pool"]: {name: value for name, value in sample.labels.items()
                                    if name not in ("pool", "kind", "runtime")}
            for sample in daemon.metrics().select("poolwatch_source_info")}


def labels_of(pod, container="app"):
    return {"namespace": pod.namespace, "pod": pod.name, "container": container, "workload": pod.workload,
            **({"version": pod.version} if pod.version else {})}


def wait_for(daemon, expected):
    eventually(lambda: identities(daemon), lambda now: now == expected)


@pytest.mark.parametrize("runtime, driver, view", [
    ("containerd", "systemd", {}),
    ("containerd", "cgroupfs", {"has_cgroup_namespace": False}),
    ("cri-o", "systemd", {"mounts_logs": False}),
    ("cri-o", "cgroupfs", {}),
])
def test_equal_programs_are_told_apart_by_pod_and_container(cleanup, start_daemon, runtime, driver, view):
    node = cleanup.enter_context(Node(runtime, driver))
    web = node.pod("check-out", version="2.0.0")
    ledger = node.pod("ledger", "bank", name="ledger-0", qos="guaranteed")
    for pod, container in ((web, "app"), (web, "worker"), (ledger, "app")):
        pod.replay(container=container)
    daemon = start_daemon(FAST, command="attach", wrapper=node.daemon_set(**view))
    wait_for(daemon, {web.source(): labels_of(web), web.source(container="worker"): labels_of(web, "worker"),
                      "bank/ledger-0/app/Shop": labels_of(ledger)})

    status = eventually(lambda: daemon.admin(f"/api/status?source={quote(web.source(), '')}").json(),
                        lambda now: now["runtime"])
    assert status["identity"] == labels_of(web)
    listed = {source["name"]: source for source in daemon.admin("/api/sources").json()["sources"]}
    assert (listed[web.source()]["identity"], listed[web.source()]["runtime"]) == (labels_of(web), "9.0.0")
    assert listed[ledger.source()]["identity"] == {**labels_of(ledger), "version": None}
    assert daemon.stop() == 0


def test_a_pod_keeps_its_name_through_restarts_and_leaves_nothing_behind(node, start_daemon, tmp_path):
    def watch():
        return start_daemon("-n", "Shop", FAST, f"--state-dir={tmp_path}", command="attach",
                            wrapper=node.daemon_set())

    def status(pod):
        return daemon.admin(f"/api/status?source={pod.source()}").json()

    daemon = watch()
    wait_for(daemon, {"Shop": {}})
    old, new = node.pod("checkout", version="1"), node.pod("checkout", version="2")
    old.replay()
    wait_for(daemon, {old.source(): labels_of(old)})
    first = eventually(lambda: status(old), lambda now: now["verdict"] == "starved")["process"]["pid"]
    old.stop()
    old.replay()
    # After a slow start the source is missing for a while.
    eventually(lambda: status(old), lambda now: (now.get("process") or {}).get("pid") not in (None, first))
    wait_for(daemon, {old.source(): labels_of(old)})

    daemon.stop()
    daemon = watch()
    wait_for(daemon, {old.source(): labels_of(old)})
    episodes = daemon.admin(f"/api/episodes?source={old.source()}").json()["episodes"]
    assert [episode for episode in episodes if not episode["ongoing"]], "those of before our restart"

    new.replay()
    old.delete()
    wait_for(daemon, {new.source(): labels_of(new)})
    left = {line.split("{")[0] for line in daemon.admin("/metrics").text.splitlines() if old.name in line}
    assert left <= {"poolwatch_ended_in_trouble_seconds"}, "which an alert needs for five minutes"
    assert not (tmp_path / "source-names").exists()
    new.delete()
    wait_for(daemon, {"Shop": {}})


def test_pods_that_have_gone_leave_no_thread_or_descriptor(node, start_daemon):
    def wait_until_watched(pods):
        eventually(lambda: {source["name"]: source["verdict"]
                            for source in daemon.admin("/api/sources").json()["sources"]},
                   lambda now: now == {pod.source(): "starved" for pod in pods})

    def held():
        return [len(os.listdir(f"/proc/{children(daemon.pid)[0]}/{folder}")) for folder in ("task", "fd")]

    resident, *others = pods = [node.pod("checkout") for _ in range(5)]
    resident.replay()
    daemon = start_daemon(FAST, command="attach", wrapper=node.daemon_set())
    wait_until_watched([resident])
    threads, descriptors = held()
    for pod in others:
        pod.replay()
    wait_until_watched(pods)
    for pod in others:
        pod.stop()
    wait_until_watched([resident])
    # The resident's sessions come and go, but a leak would be of at least one for each pod.
    eventually(held, lambda now: now[0] < threads + len(others) and now[1] < descriptors + len(others))

    others[0].replay()  # As after a crash loop's pause, when its source has ended.
    wait_until_watched([resident, others[0]])


@pytest.mark.parametrize("has_cgroup_namespace, env", [
    (True, {"POD_NAMESPACE": "shop"}), (False, {"POD_NAMESPACE": "shop", "POD_NAME": "given-0"})])
def test_a_sidecar_keeps_the_plain_name(node, start_daemon, has_cgroup_namespace, env):
    pod = node.pod("checkout", version="2.0.0")
    pod.replay(env={"POD_NAMESPACE": "bank", "POD_NAME": "vault-0"})
    daemon = start_daemon(FAST, command="attach", wrapper=pod.sidecar(has_cgroup_namespace), env=env)
    given = {"pod": "given-0", "workload": "given"} if "POD_NAME" in env else {}
    wait_for(daemon, {"Shop": labels_of(pod) | given})


def test_only_a_version_is_taken_from_the_variables(node, start_daemon, tmp_path):
    secret = "hunter2"
    variables = {
        "otel": {"OTEL_RESOURCE_ATTRIBUTES": f"token={secret}, service.version = 3.1+ab", "DD_VERSION": "0"},
        "datadog": {"OTEL_RESOURCE_ATTRIBUTES": f"my.service.version={secret}", "DD_VERSION": "v7"},
        "neither": {"DD_VERSION": f'user:{secret}@db"', "HOSTNAME": secret, "POD_NAME": secret}}
    pods = {name: node.pod(name) for name in variables}
    for name, pod in pods.items():
        pod.replay(env={"PASSWORD": secret, **variables[name]})
    daemon = start_daemon(FAST, f"--state-dir={tmp_path}", command="attach", wrapper=node.daemon_set())
    versions = {"otel": {"version": "3.1+ab"}, "datadog": {"version": "v7"}, "neither": {}}
    wait_for(daemon, {pod.source(): labels_of(pod) | versions[name] for name, pod in pods.items()})
    shown = [daemon.admin(path).text for path in ("/metrics", "/api/sources")]
    daemon.stop()
    stored = [path.read_text(errors="replace") for path in tmp_path.iterdir()]
    assert secret not in json.dumps([shown, stored, daemon.log()])


def test_a_pod_that_the_logs_do_not_show_gets_no_label_and_the_log_says_why(node, start_daemon):
    pod = node.pod("checkout")
    pod.replay()
    shutil.rmtree(pod.logs)
    daemon = start_daemon(FAST, command="attach", wrapper=node.daemon_set())
    wait_for(daemon, {"Shop": {}})
    eventually(lambda: "Mount the node's /var/log/pods" in daemon.log())


def test_on_a_host_the_workload_is_the_unit_or_the_path(node, start_daemon, cleanup):
    cleanup.enter_context(Replay(node.folder, "Shop", wrapper=node.unit("shop@eu.service")))
    # The stand-in's executable is a copy, so that its assembly can be put beside it.
    python = Path(shutil.copy(Path("/proc/self/exe").resolve(), node.folder / "Billing"))
    shutil.copy(REPOSITORY / "tests/dotnet/recorded/Shop.Billing.dll", node.folder / "Billing.dll")
    as_copy = ("sh", "-c", 'shift && exec "$0" "$@"', str(python))
    cleanup.enter_context(Replay(node.folder, "unused", wrapper=(*node.unit("login.scope"), *as_copy)))
    expected = {"Shop": {"workload": "shop@eu.service"},
                "Billing": {"workload": f"{python}.dll", "version": "1.0.0"}}
    wait_for(start_daemon(FAST, command="attach", wrapper=node.daemon_set()), expected)

    # A file that is newer than the process may be of the next version.
    shutil.copy(REPOSITORY / "tests/dotnet/recorded/Shop.Billing.dll", node.folder / "Billing.dll")
    del expected["Billing"]["version"]
    wait_for(start_daemon(FAST, command="attach", wrapper=node.daemon_set()), expected)
