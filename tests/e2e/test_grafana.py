"""Every query of the Grafana dashboard, put to a real Prometheus that scrapes real daemons."""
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
WITH_A_RESOURCE = "[[route]]\npath = '/cart'\nsteps = [{lock = 'carts', hold = '1ms'}]"


def title(panel):
    return panel["title"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A Prometheus, and the address of a daemon for each choice of names. The one with aliases starves."""
    with contextlib.ExitStack() as stack:
        daemons = {
            names: stack.enter_context(Daemon(
                tmp_path_factory.mktemp("daemon"), f"--names={names}", "--policy=dotnet", "--min-threads=2",
                config=WITH_A_RESOURCE))
            for names in [*NAME_SETS, "none", ALIASES]}
        addresses = {names: daemon.admin_address for names, daemon in daemons.items()}
        prometheus = stack.enter_context(
            Prometheus(tmp_path_factory.mktemp("prometheus"), [*addresses.values()]))
        stack.enter_context(SteadyLoad(daemons[ALIASES].port, "/work/sleep?ms=2000", rate=60))
        yield prometheus, addresses
        daemons[ALIASES].kill()


def interpolate(expression, instance, pool=".*"):
    return string.Template(expression).safe_substitute(
        job="poolwatch", instance=instance, pool=pool, __rate_interval="1m")


def legends(prometheus, panel_title, instance):
    """What the panel would show."""
    panel = next(panel for panel in PANELS if title(panel) == panel_title)
    return [re.sub(r"{{(\w+)}}", lambda label: series.labels[label[1]], target["legendFormat"])
            for target in panel["targets"]
            for series in prometheus.query(interpolate(target["expr"], instance))]


def colour(panel, legend):
    fields = panel["fieldConfig"]
    matches = [override["properties"][0]["value"] for override in fields["overrides"]
               if re.search(override["matcher"]["options"].strip("/"), legend)]
    return [fields["defaults"]["color"], *matches][-1]["fixedColor"]


def series_of(prometheus, target, instance):
    """Waits until the query gives a number."""
    return eventually(lambda: prometheus.query(interpolate(target["expr"], instance)),
                      lambda found: any(math.isfinite(series.value) for series in found))


@pytest.mark.parametrize("panel", PANELS, ids=title)
def test_every_panel_shows_data_with_the_labels_of_its_legend(scene, panel):
    prometheus, addresses = scene
    assert panel["datasource"]["uid"] == "${datasource}"
    target = panel["targets"][0]  # The others say what is missing.
    # A server's .NET names have no pool.
    optional = {"pool"} if panel in DOTNET_PANELS else set()
    for series in series_of(prometheus, target, addresses[ALIASES]):
        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) - optional <= series.labels.keys()
    if "{{pool}}" in target["legendFormat"] and not optional:
        assert prometheus.query(interpolate(target["expr"], addresses[ALIASES], pool="another")) == []


@pytest.mark.parametrize("panel", PANELS, ids=title)
def test_what_is_missing_is_not_drawn_and_a_zero_is(scene, panel):
    prometheus, addresses = scene
    assert legends(prometheus, title(panel), "another") == []
    if panel["type"] == "timeseries" and "p99" not in title(panel):  # No items, no percentile.
        assert series_of(prometheus, panel["targets"][0], addresses["net9"])
        assert panel["fieldConfig"]["defaults"].get("custom", {}).get("lineWidth") != 0


def test_the_culprit_has_its_lane_its_line_and_its_kind_of_wait(scene):
    prometheus, addresses = scene
    pattern = r"GET /work/sleep .+\.cpp:\d+\) sleep: default on \S+"
    eventually(lambda: legends(prometheus, "Culprit", addresses[ALIASES]),
               lambda shown: len(shown) == 1 and re.fullmatch(pattern, shown[0]))


def test_a_daemon_that_is_gone_shows_as_down_and_not_as_blameless(start_daemon, start_prometheus):
    daemon = start_daemon()
    prometheus, address = start_prometheus([daemon.admin_address]), daemon.admin_address
    eventually(lambda: legends(prometheus, "Now", address) == [f"healthy: default on {address}"])
    assert legends(prometheus, "Culprit", address) == [f"none: default on {address}"]
    daemon.kill()
    eventually(lambda: legends(prometheus, "Now", address) == [f"down: {address}"])
    assert legends(prometheus, "Culprit", address) == []


def test_every_verdict_has_a_colour_of_its_own_and_the_unknown_is_grey(scene):
    prometheus, _ = scene
    now = next(panel for panel in PANELS if title(panel) == "Now")
    verdicts = {series.labels["verdict"] for series in prometheus.query("poolwatch_verdict")}
    states = verdicts | {"down", "unknown"}
    assert len({colour(now, f"{state}: a") for state in states}) == len(states)
    assert colour(now, "unknown: a") == colour(now, "no verdict: a") == colour(now, "No data") == "gray"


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
        return set(prometheus.api(f"label/{label}/values", **{"match[]": interpolate(selector, ".+")}))

    assert choices("job") == {"poolwatch"}
    assert choices("instance") == set(addresses.values())
    assert choices("pool") == {"default"}


def test_provisioning_finds_the_dashboard_where_the_compose_file_mounts_it():
    provisioning = REPOSITORY / "deploy/grafana/provisioning"
    (provider,) = yaml.safe_load((provisioning / "dashboards/poolwatch.yml").read_text())["providers"]
    (source,) = yaml.safe_load((provisioning / "datasources/prometheus.yml").read_text())["datasources"]
    compose = yaml.safe_load((REPOSITORY / "deploy/container/compose.yaml").read_text())
    grafana = compose["services"]["grafana"]
    assert f"../grafana/dashboards:{provider['options']['path']}:ro" in grafana["volumes"]
    assert source["url"].removeprefix("$") in grafana["environment"]
    assert source["type"] == VARIABLES["datasource"]["query"]
