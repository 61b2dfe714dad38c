"""The fleet dashboard's figures over a rollout, in promtool's virtual time."""
import json
import re
import subprocess

import pytest

from harness import REPOSITORY
from harness.fleet_dashboard import DASHBOARD, query_of

# The range is that of minutes 1 to 20, whether or not Prometheus counts a range's first moment.
TIMES = {"__range": "19m30s", "__interval": "1m", "__rate_interval": "2m"}
OLD, NEW, ALWAYS = "1x10 stale", "_x11 1x9", "1x20"


def source(pool, namespace, version, verdict, lifetime):
    """Its target's labels are those of the DaemonSet."""
    target = f'instance="node",pool="{pool}"'
    yield (f'poolwatch_source_info{{{target},namespace="{namespace}",pod="{pool}",'
           f'workload="{pool.split("-")[0]}",version="{version}"}}', lifetime)
    yield (f'poolwatch_verdict{{{target},namespace="ops",pod="poolwatch-node-x",verdict="{verdict}"}}',
           lifetime)


def blocked(pool, site, values):
    return (f'poolwatch_blocked_seconds_total{{instance="node",pool="{pool}",namespace="ops",'
            f'pod="poolwatch-node-x",site="{site}",kind="task"}}', values)


# Version 2 of cart blocks ten workers in each pod from its second minute. mail has always blocked one.
SERIES = [
    *source("cart-old", "shop", "1", "healthy", OLD),
    *source("cart-a", "shop", "2", "starved", NEW), blocked("cart-a", "Cart.cs:15", "_x11 6000+600x9"),
    *source("cart-b", "shop", "2", "starved", NEW), blocked("cart-b", "Cart.cs:15", "_x11 6000+600x9"),
    *source("mail-a", "post", "", "compensating", ALWAYS), blocked("mail-a", "Mail.cs:7", "6000+60x20"),
    ('poolwatch_culprit_info{instance="node",pool="cart-a",pod="poolwatch-node-x",site="Cart.cs:15"}', NEW),
]
CASES = [
    ("Verdicts by workload", {}, ["name", "verdict"],
     {("shop/cart", "starved"): 2, ("post/mail", "compensating"): 1}),
    ("Pools that are not healthy", {"namespace": "shop"}, ["workload", "verdict"], {("cart", "starved"): 2}),
    ("Top lines", {}, ["site", "workload"], {("Cart.cs:15", "cart"): 9, ("Mail.cs:7", "mail"): 1}),
    ("Top lines", {"namespace": "ops"}, ["site"], {}),
    ("Workers held, by line and version", {"pod": "cart-a"}, ["site", "version"], {("Cart.cs:15", "2"): 10}),
    ("One version beside the last", {}, ["line", "version"],
     {("shop cart Cart.cs:15", "2"): 9, ("shop cart all lines", "2"): 9, ("shop cart all lines", "1"): 0,
      ("post mail Mail.cs:7", "unknown"): 1, ("post mail all lines", "unknown"): 1}),
    ("Pools by version", {"workload": "cart"}, ["version"], {("2",): 2}),
    ("Culprits now", {}, ["pod", "version", "site"], {("cart-a", "2", "Cart.cs:15"): 1}),
]


@pytest.mark.parametrize("title, pickers, labels, expected", CASES, ids=[case[0] for case in CASES])
def test_a_panel_shows(tmp_path, title, pickers, labels, expected):
    samples = [{"labels": "{" + ",".join(f'{name}="{text}"' for name, text in zip(labels, key)) + "}",
                "value": value} for key, value in expected.items()]
    shown = f"round(sum by ({','.join(labels)}) ({query_of(title, **TIMES, **pickers)}))"
    (tmp_path / "case.yml").write_text(json.dumps({
        "rule_files": [str(REPOSITORY / "deploy/prometheus/poolwatch.rules.yml")],
        "tests": [{"interval": "1m",
                   "input_series": [{"series": series, "values": values} for series, values in SERIES],
                   "promql_expr_test": [{"expr": shown, "eval_time": "20m", "exp_samples": samples}]}]}))
    result = subprocess.run(["promtool", "test", "rules", tmp_path / "case.yml"],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_panel_has_a_case_and_obeys_every_picker():
    assert {panel["title"] for panel in DASHBOARD["panels"]} == {case[0] for case in CASES}
    for panel in DASHBOARD["panels"]:
        assert {"namespace", "workload", "pod"} <= set(re.findall(r"\$(\w+)", panel["targets"][0]["expr"]))
