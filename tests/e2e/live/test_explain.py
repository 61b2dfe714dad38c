"""A trace of an incident gives the line that `status` gave, and the advice ends the incident."""
import json
import re
import time

import pytest

from harness import Parked, eventually, request, run_poolwatch
from harness.dotnet import installed, marked_line
from harness.tracing import PROFILES, Tracing


def explain(service, profile, tmp_path):
    tracing = Tracing(service.folder, *PROFILES[profile], rundown=True)
    time.sleep(4)
    (tmp_path / "a.nettrace").write_bytes(tracing.stop())
    return json.loads(run_poolwatch(
        "explain", tmp_path / "a.nettrace", "--json", "--symbols", installed() / "apps/Patient").stdout)


@pytest.mark.parametrize("version, profile, route", [
    (8, "cpu-sampling", "lock"), (9, "waits", "result"), (10, "default", "sleep")])
def test_a_trace_gives_the_line(start_service, start_load, tmp_path, version, profile, route):
    service = start_service(version)
    request(service.port, f"/{route}?ms=1")
    start_load(service, f"/{route}?ms=3000", rate=30)
    account = explain(service, profile, tmp_path)
    site = account["culprit"]["site"]
    assert (account["verdict"], site["file"], site["line"]) == ("starved", *marked_line(route))
    assert account["queued"] is None and account["episodes"]


def test_a_trace_of_slow_asynchronous_code_is_healthy(start_service, start_load, tmp_path):
    service = start_service(9)
    request(service.port, "/await?ms=1")
    start_load(service, "/await?ms=1000", rate=30)
    account = explain(service, "default", tmp_path)
    assert (account["verdict"], account["episodes"]) == ("healthy", [])


def test_the_advised_minimum_carries_the_load(start_service):
    starved = start_service(9)
    with Parked(starved.port, "/result?ms=600000", 300):
        advice = run_poolwatch("status", f"-p{starved.pid}").stdout
    cured = start_service(9, env=dict(re.findall(r"(DOTNET_\w+)=(\w+)", advice)))
    with Parked(cured.port, "/result?ms=600000", 300):
        # By itself the pool adds 4 workers a second, and would need over a minute.
        eventually(cured.truth, lambda truth: truth["busy"] >= 300 and truth["queued"] == 0, timeout=30)
        assert request(cured.port, "/noop").status == 200
