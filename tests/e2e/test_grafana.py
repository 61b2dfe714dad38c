"""Every query of the Grafana dashboard, put to a real Prometheus that scrapes real daemons."""
# Sanitizers: skip
import contextlib
import json
import math
import re
import string

import pytest
import yaml

from harness import REPOSITORY, Daemon, Prometheus, SteadyLoad, eventually

DASHBOARD = json.loads((REPOSITORY / "deploy/grafana/dashboards/poolwatch.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
DOTNET_ROW = next(panel for panel in DASHBOARD["panels"] if panel["title"].startswith(".NET"))
DOTNET_PANELS = [panel for panel in PANELS if panel["gridPos"]["y"] > DOTNET_ROW["gridPos"]["y"]]
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}
NAME_SETS = ["net9", "net9-total", "legacy", "otel-net8", "dotnet-monitor"]
ALIASES = "net9,net9-total,legacy"


def title(panel):
    return panel["title"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A Prometheus, and the address of a daemon for each choice of names. The one with aliases starves."""
    with contextlib.ExitStack() as stack:
        daemons = {
            names: stack.enter_context(Daemon(
                tmp_path_factory.mktemp("daemon"), f"--names={names}", "--policy=dotnet", "--min-threads=2"))
            for names in [*NAME_SETS, "none", ALIASES]}
        addresses = {names: daemon.admin_address for names, daemon in daemons.items()}
        prometheus = stack.enter_context(
            Prometheus(tmp_path_factory.mktemp("prometheus"), [*addresses.values()]))
        stack.enter_context(SteadyLoad(daemons[ALIASES].port, "/work/sleep?ms=2000", rate=60))
        yield prometheus, addresses
        daemons[ALIASES].kill()


def interpolate(expression, instance):
    return string.Template(expression).substitute(job="poolwatch", instance=instance, __rate_interval="1m")


def series_of(prometheus, target, instance):
    """Waits until the query gives a number."""
    return eventually(lambda: prometheus.query(interpolate(target["expr"], instance)),
                      lambda found: any(math.isfinite(series.value) for series in found))


@pytest.mark.parametrize("panel", PANELS, ids=title)
def test_every_panel_shows_data_with_the_labels_of_its_legend(scene, panel):
    prometheus, addresses = scene
    assert panel["datasource"]["uid"] == "${datasource}"
    for target in panel["targets"]:
        for series in series_of(prometheus, target, addresses[ALIASES]):
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= series.labels.keys()
        assert prometheus.query(interpolate(target["expr"], "another")) == []


@pytest.mark.parametrize("names", [*NAME_SETS, ALIASES])
@pytest.mark.parametrize("panel", DOTNET_PANELS, ids=title)
def test_the_dotnet_row_shows_one_line_an_instance_under_any_naming(scene, panel, names):
    prometheus, addresses = scene
    (target,) = panel["targets"]
    assert "poolwatch" not in target["expr"]
    if (title(panel), names) == ("Completed a second", "dotnet-monitor"):
        assert "dotnet-monitor" in panel["description"]
    else:
        assert len(series_of(prometheus, target, addresses[names])) == 1


def test_the_pickers_offer_every_instance_whatever_its_names(scene):
    prometheus, addresses = scene

    def choices(variable):
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", VARIABLES[variable]["query"]).groups()
        return set(prometheus.api(f"label/{label}/values", **{"match[]": interpolate(selector, "")}))

    assert choices("job") == {"poolwatch"}
    assert choices("instance") == set(addresses.values())


def test_provisioning_finds_the_dashboard_where_the_compose_file_mounts_it():
    provisioning = REPOSITORY / "deploy/grafana/provisioning"
    (provider,) = yaml.safe_load((provisioning / "dashboards/poolwatch.yml").read_text())["providers"]
    (source,) = yaml.safe_load((provisioning / "datasources/prometheus.yml").read_text())["datasources"]
    compose = yaml.safe_load((REPOSITORY / "deploy/container/compose.yaml").read_text())
    grafana = compose["services"]["grafana"]
    assert f"../grafana/dashboards:{provider['options']['path']}:ro" in grafana["volumes"]
    assert source["url"].removeprefix("$") in grafana["environment"]
    assert source["type"] == VARIABLES["datasource"]["query"]
