"""The alert rules in deploy/prometheus, and the pages that deploy/alertmanager makes of them."""
import os
import re
import subprocess

import pytest
import yaml

from harness import REPOSITORY, eventually
from harness.alertmanager import Alertmanager
from harness.every_metric import scrape_every_metric

RULE_FILES = sorted(REPOSITORY.glob("deploy/prometheus/*.rules.yml"))
CASE_FILES = sorted(REPOSITORY.glob("tests/e2e/alerts/*.test.yml"))


def alerting_rules():
    groups = [group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]


def names(alerts):
    return {alert["alertname"] for alert in alerts}


def promtool(*arguments):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def impatient_rules(tmp_path):
    """The rules as shipped, but each `for` passes 30 times as fast, so that they fire in the same order."""
    def shorten(wait):
        return f"for: {(60 * int(wait[1] or 0) + int(wait[2] or 0)) // 30}s"

    for path in RULE_FILES:
        (tmp_path / path.name).write_text(re.sub(r"for: (?:(\d+)m)?(?:(\d+)s)?", shorten, path.read_text()))
    return [tmp_path / path.name for path in RULE_FILES]


@pytest.fixture
def alertmanager(tmp_path_factory):
    config = yaml.safe_load((REPOSITORY / "deploy/alertmanager/alertmanager.yml").read_text())
    with Alertmanager(tmp_path_factory.mktemp("alertmanager"), config) as running:
        yield running


def test_the_config_is_valid_and_loads_every_rule_file():
    output = promtool("check", "config", REPOSITORY / "deploy/prometheus/prometheus.yml")
    assert f"{len(RULE_FILES)} rule files found" in output


def test_the_rules_fire_and_stay_silent_as_their_cases_say():
    assert promtool("test", "rules", *CASE_FILES).count("SUCCESS") == len(CASE_FILES)


@pytest.mark.parametrize("rule", alerting_rules(), ids=lambda rule: rule["alert"])
def test_every_alert_has_a_case_and_a_section_of_the_runbook(rule):
    assert any(rule["alert"] in path.read_text() for path in CASE_FILES)
    page, anchor = rule["annotations"]["runbook_url"].split("#")
    assert anchor == rule["alert"].lower()
    assert f"\n## {rule['alert']}\n" in (REPOSITORY / page).read_text()


def test_the_daemon_exports_every_series_that_the_rules_read(tmp_path):
    exported = scrape_every_metric(tmp_path)
    text = "".join(path.read_text() for path in RULE_FILES)
    read = set(re.findall(r"(?<![\w:])(?:poolwatch|dotnet|process|system_?runtime)_\w+", text))
    assert {"poolwatch_culprit_info", "systemruntime_cpu_usage_ratio"} <= read
    # test_dashboard_ended.py ends a process, and sees this one.
    assert [name for name in read if name not in exported] == ["poolwatch_ended_in_trouble_seconds"]


def test_of_three_daemons_only_the_starved_one_alerts(
    start_daemon, start_prometheus, start_load, park, impatient_rules
):
    starved = start_daemon("--policy=dotnet", "--min-threads=2", "--request-timeout=60s")
    awaiting = start_daemon("--policy=dotnet")
    compensating = start_daemon("--policy=adaptive", "--min-threads=2", "--request-timeout=60s")
    daemons = {"starved": starved, "healthy": awaiting, "compensating": compensating}
    park(starved, "/work/sleep?ms=60000", 200)
    park(awaiting, "/work/async?ms=60000", 200)
    start_load(compensating, "/work/sleep?ms=2000", rate=20)
    for verdict, daemon in daemons.items():
        eventually(lambda: daemon.status()["verdict"] == verdict)

    targets = [daemon.admin_address for daemon in daemons.values()]
    prometheus = start_prometheus(targets, rules=impatient_rules)

    eventually(prometheus.alerts, lambda alerts: "DotNetThreadPoolStarved" in names(alerts))
    assert [alert for alert in prometheus.alerts("pending") if "Starved" in alert["alertname"]] == []
    assert {(alert["alertname"], alert["instance"]) for alert in prometheus.alerts()
            if alert["severity"] == "critical"} == {
        ("PoolwatchStarved", starved.admin_address), ("DotNetThreadPoolStarved", starved.admin_address)}
    culprits = {alert["labels"]["alertname"]: alert["annotations"].get("culprit")
                for alert in prometheus.api("alerts")["alerts"]}
    assert re.fullmatch(r"GET /work/sleep at .+\.cpp:\d+\), kind of wait: sleep",
                        culprits["PoolwatchStarved"])


def test_a_starved_daemon_that_drops_requests_pages_once(
    start_daemon, start_prometheus, start_load, impatient_rules, alertmanager
):
    daemon = start_daemon("--policy=dotnet", "--min-threads=2", "--max-queued=50")
    start_load(daemon, "/work/sleep?ms=20000", rate=50)
    eventually(lambda: daemon.status()["verdict"] == "starved")
    start_prometheus([daemon.admin_address], rules=impatient_rules, alertmanagers=[alertmanager.address])

    symptoms = {"DotNetThreadPoolStarved", "PoolwatchRequestsDropped"}
    eventually(lambda: symptoms <= names(alertmanager.muted()))
    assert names(eventually(alertmanager.pages)) == {"PoolwatchStarved"}


def test_a_busy_daemon_with_half_a_cpu_pages_nobody(
    start_daemon, start_prometheus, park, cleanup, impatient_rules, alertmanager
):
    # A rival on the same processor takes the other half, which needs no right to set a quota.
    on_one_cpu = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    rival = cleanup.enter_context(subprocess.Popen([*on_one_cpu, "timeout", "60", "sha1sum", "/dev/zero"]))
    cleanup.callback(rival.terminate)
    daemon = start_daemon("--request-timeout=2m", wrapper=on_one_cpu)
    park(daemon, "/work/cpu?ms=200", 300)
    eventually(lambda: daemon.status()["verdict"] == "cpu_saturated")
    prometheus = start_prometheus(
        [daemon.admin_address], rules=impatient_rules, alertmanagers=[alertmanager.address])

    eventually(lambda: "DotNetThreadPoolCpuBound" in names(alertmanager.muted()))
    assert 0 < prometheus.query("instance:dotnet_cpu_usage:ratio")[0].value < 0.8
    assert names(prometheus.alerts()) == {"PoolwatchCpuSaturated", "DotNetThreadPoolCpuBound"}
    assert alertmanager.pages() == []


def test_one_incident_on_50_pods_pages_once_and_another_workload_pages_by_itself(alertmanager):
    def alert(number, workload, namespace="shop"):
        return {"alertname": "PoolwatchStarved" if number % 2 else "PoolwatchAtMaxThreads",
                "severity": "critical", "job": "poolwatch", "instance": f"node-{number % 20}",
                "namespace": namespace, "workload": workload, "pod": f"{workload}-{number}"}

    alertmanager.post([*(alert(number, "cart") for number in range(50)), alert(0, "mail"),
                       alert(0, "cart", namespace="staging")])
    eventually(alertmanager.pages, lambda alerts: len({str(alert) for alert in alerts}) == 52)
    assert sorted((labels["namespace"], labels["workload"], len(page["alerts"]))
                  for page in alertmanager.incidents() for labels in [page["groupLabels"]]) == [
        ("shop", "cart", 50), ("shop", "mail", 1), ("staging", "cart", 1)]


def test_a_cause_mutes_its_own_symptoms_and_nobody_elses(alertmanager):
    severities = {rule["alert"]: rule["labels"]["severity"] for rule in alerting_rules()}

    def alert(name, instance, **labels):
        return {"alertname": name, "severity": severities[name], "instance": instance, **labels}

    heard = [
        alert("PoolwatchStarved", "many", pool="a"),
        alert("DotNetThreadPoolStarved", "many", pool="b"),
        alert("DotNetThreadPoolStarved", "many", pool="a", cluster="elsewhere"),
        alert("PoolwatchThreadStartFailing", "many", pool="a"),
        alert("PoolwatchStuck", "server", pool="a"),
        alert("PoolwatchAtMaxThreads", "sidecar", pool="shop", pod="1"),
        alert("DotNetThreadPoolStarved", "another pod", pod="2"),
        alert("PoolwatchCpuSaturated", "busy", pool="a"),
        alert("PoolwatchRequestsDropped", "busy"),
        alert("PoolwatchCpuSaturated", "busy sidecar", pool="shop", pod="3"),
        alert("DotNetThreadPoolCpuBound", "another pod", pod="2"),
        alert("DotNetThreadPoolBacklog", "alone"),
        alert("PoolwatchGcPaused", "collecting", pool="a"),
    ]
    muted = [
        alert("DotNetThreadPoolStarved", "many", pool="a"),
        alert("PoolwatchRepeatedStalls", "many", pool="a"),
        alert("PoolwatchRequestsDropped", "server"),
        alert("DotNetThreadPoolStarved", "beside the sidecar", pod="1"),
        alert("DotNetThreadPoolCpuBound", "busy", pool="a"),
        alert("DotNetThreadPoolCpuBound", "busy"),
        alert("DotNetThreadPoolCpuBound", "beside the busy sidecar", pod="3"),
        alert("PoolwatchRepeatedStalls", "busy", pool="a"),
        alert("DotNetThreadPoolGrowing", "alone"),
        alert("PoolwatchRepeatedStalls", "collecting", pool="a"),
    ]
    alertmanager.post(heard + muted)
    eventually(alertmanager.muted, lambda found: all(symptom in found for symptom in muted))
    assert [cause for cause in heard if cause in alertmanager.muted()] == []
