"""The benchmark drivers still fit the daemon. Their figures are not judged here."""
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import BINARY, PATIENCE, REPOSITORY


def bench(*arguments, stdin=""):
    return subprocess.run(
        [REPOSITORY / "tests/bench/run.sh", *arguments], env={**os.environ, "POOLWATCH": str(BINARY)},
        input=stdin, capture_output=True, text=True, timeout=PATIENCE)


def test_an_incident_is_played_and_drawn():
    played = bench("play", "/work/sleep?ms=20&note=<b>,10,2", "poolwatch:min=1,max-threads=1")
    outcome = json.loads(played.stdout)
    assert (outcome["failed"], outcome["threads_each_second"]) == (0, [1, 1])
    assert outcome["p50_ms"] >= 20

    chart = ElementTree.fromstring(bench("chart", stdin=played.stdout).stdout)
    assert len(chart.findall("{*}polyline")) == 2
    assert "10 requests a second to /work/sleep?ms=20&note=<b>" in chart.itertext()


def test_a_section_prints_its_ratio_and_target():
    *_, row, _, footer = bench("tree", "--rounds=1").stdout.splitlines()
    assert re.fullmatch(r"The hypervisor took \d+% of the processors' time meanwhile\.", footer)
    _, ours, theirs, ratio, target, result = (cell.strip() for cell in row.strip("|").split("|"))
    ours, theirs = (float(cell.split()[-1].replace(",", "")) for cell in (ours, theirs))
    assert float(ratio) == pytest.approx(ours / theirs, rel=0.03, abs=0.01)
    assert target == "≥ 3.5 × parallel_for_each"
    assert result == ("met" if float(ratio) > 3.5 else "MISSED") or ratio == "3.50"


@pytest.mark.parametrize("arguments, complaint", [
    (["mikro"], "no section mikro"),
    (["--incidents=nap"], "no incident nap"),
    (["play", "sleep", "aspnet:max=4"], "aspnet:max=4 is not"),
    (["play", "sleep", "poolwatch:policy=fast"], "did not start"),
    (["chart"], "got 0"),
    (["fleet", "--targets=7"], "a multiple of 10"),
])
def test_bad_input_is_named(arguments, complaint):
    result = bench(*arguments)
    assert result.returncode != 0 and complaint in result.stderr and "Traceback" not in result.stderr
