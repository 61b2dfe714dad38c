"""The Prometheus config and the alert rules in deploy/prometheus."""
# Sanitizers: skip
import re
import subprocess

import pytest
import yaml

from harness import REPOSITORY, eventually

RULE_FILES = sorted(REPOSITORY.glob("deploy/prometheus/*.rules.yml"))
CASE_FILES = sorted(REPOSITORY.glob("tests/e2e/alerts/*.test.yml"))


def alerting_rules():
    groups = [group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]


def promtool(*arguments):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def impatient_rules(tmp_path):
    """The rules as shipped, but with two seconds for every `for` of up to a minute."""
    for path in RULE_FILES:
        (tmp_path / path.name).write_text(re.sub(r"for: (30s|1m)", "for: 2s", path.read_text()))
    return [tmp_path / path.name for path in RULE_FILES]


def test_the_config_is_valid_and_loads_every_rule_file():
    output = promtool("check", "config", REPOSITORY / "deploy/prometheus/prometheus.yml")
    assert f"{len(RULE_FILES)} rule files found" in output


def test_the_rules_fire_and_stay_silent_as_their_cases_say():
    assert promtool("test", "rules", *CASE_FILES).count("SUCCESS") == len(RULE_FILES)


@pytest.mark.parametrize("rule", alerting_rules(), ids=lambda rule: rule["alert"])
def test_every_alert_has_a_case_and_a_section_of_the_runbook(rule):
    assert any(rule["alert"] in path.read_text() for path in CASE_FILES)
    page, anchor = rule["annotations"]["runbook_url"].split("#")
    assert anchor == rule["alert"].lower()
    assert f"\n## {rule['alert']}\n" in (REPOSITORY / page).read_text()


def test_the_daemon_exports_every_series_that_the_rules_read(start_daemon):
    exported = start_daemon("--names=net9,net9-total,legacy,otel-net8,dotnet-monitor").metrics()
    text = "".join(path.read_text() for path in RULE_FILES)
    names = set(re.findall(r"(?<![\w:])(?:poolwatch|dotnet|process|system_?runtime)_\w+", text))
    assert {"poolwatch_culprit", "systemruntime_cpu_usage_ratio"} <= names
    assert [name for name in names if name not in exported] == []


def test_of_three_daemons_only_the_starved_one_alerts(start_daemon, start_prometheus, park, impatient_rules):
    starved = start_daemon("--policy=dotnet", "--min-threads=2", "--request-timeout=60s")
    awaiting = start_daemon("--policy=dotnet")
    compensating = start_daemon("--policy=adaptive", "--min-threads=2", "--request-timeout=60s")
    daemons = {"starved": starved, "healthy": awaiting, "compensating": compensating}
    park(starved, "/work/sleep?ms=60000", 200)
    park(awaiting, "/work/async?ms=60000", 200)
    park(compensating, "/work/sleep?ms=60000", 50)
    for verdict, daemon in daemons.items():
        eventually(lambda: daemon.status()["verdict"] == verdict)

    targets = [daemon.admin_address for daemon in daemons.values()]
    prometheus = start_prometheus(targets, rules=impatient_rules)

    eventually(prometheus.alerts, lambda alerts: len(alerts) >= 2)
    assert [alert for alert in prometheus.alerts("pending") if "Starved" in alert["alertname"]] == []
    assert {(alert["alertname"], alert["instance"]) for alert in prometheus.alerts()} == {
        ("PoolwatchStarved", starved.admin_address), ("DotNetThreadPoolStarved", starved.admin_address)}
    culprits = {alert["labels"]["alertname"]: alert["annotations"].get("culprit")
                for alert in prometheus.api("alerts")["alerts"]}
    assert culprits["PoolwatchStarved"] == "GET /work/sleep"
