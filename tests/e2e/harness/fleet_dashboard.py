"""The queries of deploy/grafana/dashboards/fleet.json, as Grafana would send them."""
import json
import string

from .program import REPOSITORY

DASHBOARD = json.loads((REPOSITORY / "deploy/grafana/dashboards/fleet.json").read_text())


def query_of(title: str, **variables: str) -> str:
    """Each picker that `variables` leaves out is at "All"."""
    (target,) = next(panel["targets"] for panel in DASHBOARD["panels"] if panel["title"] == title)
    pickers = {one["name"]: one["allValue"] for one in DASHBOARD["templating"]["list"] if "allValue" in one}
    return string.Template(target["expr"]).safe_substitute(pickers | variables)
