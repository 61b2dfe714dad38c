"""From a line in a new version to the pager: real .NET in imitated pods, Prometheus and Alertmanager."""
import re

import pytest
import yaml

from harness import REPOSITORY, Parked, eventually, request
from harness.alertmanager import Alertmanager
from harness.dotnet import marked_line
from harness.fleet_dashboard import DASHBOARD, query_of
from harness.node import Node, can_imitate_node

pytestmark = pytest.mark.skipif(not can_imitate_node(), reason="needs namespaces and cgroups of its own")
LINE = "Routes.BlockInSleep ({}:{})".format(*marked_line("sleep"))
# All pods run one program. What differs between its versions is the handler that their requests reach.
ROUTES = {"1.0": "/await", "2.0": "/sleep"}


def rights_of_daemon_set():
    daemon_set = yaml.safe_load((REPOSITORY / "deploy/kubernetes/node/daemonset.yaml").read_text())
    added = daemon_set["spec"]["template"]["spec"]["containers"][0]["securityContext"]["capabilities"]["add"]
    return ["setpriv", "--no-new-privs", "--bounding-set=-all" + "".join(f",+{one.lower()}" for one in added)]


def test_a_rollout_that_blocks_pages_once_with_its_line_and_shows_beside_the_last_version(
    cleanup, start_daemon, start_prometheus, tmp_path, tmp_path_factory
):
    daemons, new_pods = [], set()
    for versions in (["1.0", "2.0"], ["2.0", "2.0"]):
        node = cleanup.enter_context(Node())
        for version in versions:
            pod = node.pod("checkout", version=version)
            service = pod.service()
            request(service.port, f"{ROUTES[version]}?ms=1")
            cleanup.enter_context(Parked(service.port, f"{ROUTES[version]}?ms=600000", 300))
            new_pods |= {pod.name} if version == "2.0" else set()
        daemons.append(start_daemon(command="attach", wrapper=[*node.daemon_set(), *rights_of_daemon_set()]))

    for path in REPOSITORY.glob("deploy/prometheus/*.rules.yml"):
        # The rules as shipped, but those that wait 30 s or a minute wait a tenth of that.
        (tmp_path / path.name).write_text(
            path.read_text().replace("for: 30s\n", "for: 3s\n").replace("for: 1m\n", "for: 6s\n"))
    config = yaml.safe_load((REPOSITORY / "deploy/alertmanager/alertmanager.yml").read_text())
    alertmanager = cleanup.enter_context(Alertmanager(tmp_path_factory.mktemp("alertmanager"), config))
    for daemon in daemons:
        eventually(daemon.metrics, lambda now: len(now.select("poolwatch_source_info", version="2.0"))
                   == len(now.select("poolwatch_culprit_info", site=LINE)) > 0)
    # The labels that the operator gives to a DaemonSet's targets.
    own_labels = [{"target_label": "namespace", "replacement": "poolwatch-system"},
                  {"target_label": "pod", "replacement": "poolwatch-node-x"}]
    prometheus = start_prometheus(
        [daemon.admin_address for daemon in daemons], rules=list(tmp_path.glob("*.rules.yml")),
        alertmanagers=[alertmanager.address], scrape={"honor_labels": True, "relabel_configs": own_labels})

    eventually(alertmanager.pages, lambda alerts: {alert["pod"] for alert in alerts} >= new_pods)
    eventually(alertmanager.muted, lambda alerts: {alert["pod"] for alert in alerts} >= new_pods)
    (page,) = alertmanager.incidents()
    assert page["groupLabels"] == {"job": "poolwatch", "namespace": "shop", "workload": "checkout"}
    assert page["commonAnnotations"]["summary"].startswith("checkout: ")
    assert page["commonAnnotations"]["culprit"].endswith(f"{LINE}, kind of wait: sleep")
    assert {re.fullmatch(r"pod shop/(\S+) .*, version 2\.0", alert["annotations"]["source"])[1]
            for alert in page["alerts"]} == new_pods

    def by_version():
        query = query_of("One version beside the last", __range="1m", __interval="1s", __rate_interval="5s")
        return {(one.labels["site"], one.labels["version"]): one.value for one in prometheus.query(query)}

    shown = eventually(by_version, lambda now: now.get((LINE, "2.0"), 0) > 1 and ("all lines", "1.0") in now)
    assert (LINE, "1.0") not in shown and shown["all lines", "1.0"] < 1

    def choices(name):
        (query,) = [one["query"] for one in DASHBOARD["templating"]["list"] if one["name"] == name]
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", re.sub(r"\$\w+", ".*", query)).groups()
        return set(prometheus.api(f"label/{label}/values", **{"match[]": selector}))

    assert (choices("namespace"), choices("workload")) == ({"shop"}, {"checkout"})
    assert len(choices("pod") - new_pods) == 1
