"""deploy/rehearse.py, with rules that need only seconds."""
import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, REPOSITORY
from harness.program import environment

OWN_ROUTE = """
[[route]]
path = "/slow"
steps = [{sleep = "500ms"}]
"""


@pytest.fixture
def command(tmp_path):
    rules = tmp_path / "my rules.yml"
    rules.write_text(json.dumps({"groups": [{"name": "mine", "rules": [
        {"alert": "Backlog", "expr": 'poolwatch_lane_queue_length{job="shop",lane="GET /slow"} > 0',
         "for": "2s"},
        {"alert": "Watchdog", "expr": "vector(1)"},
    ]}]}))
    config = tmp_path / "shop.toml"
    config.write_text(OWN_ROUTE)
    return [REPOSITORY / "deploy/rehearse.py", f"--program={BINARY}", f"--rules={rules}",
            f"--config={config}", "--job=shop", "--clients=20"]


def rehearse(command, *arguments):
    return subprocess.run(
        [*command, *arguments], env=environment(), capture_output=True, text=True, timeout=3 * PATIENCE)


def test_a_users_alert_goes_pending_fires_and_resolves(command):
    result = rehearse(command, "--route=/slow", "--alert=Backlog")
    assert result.returncode == 0, result
    assert re.search(r"^Backlog: pending at \d+ s, fired at \d+ s, resolved at \d+ s$", result.stdout, re.M)


def test_silence_fails_and_an_alert_that_always_fires_does_not_hide_it(command):
    result = rehearse(command, "--route=/work/async?ms=100", "--duration=1")
    assert result.returncode == 1, result
    assert "Watchdog is active before any load" in result.stdout
    assert "stayed silent" in result.stdout


@pytest.mark.parametrize("argument, cause", [
    ("--alert=Backlgo", "no alert Backlgo, only: Backlog, Watchdog"),
    ("--route=/slwo", "GET /slwo answers 404"),
    ("--route=http://127.0.0.1/slow", "is not a percent-encoded path"),
    ("--policy=fastest", "fastest"),
    ("--clients=100000", "from 1 to 1000"),
    ("--rules=missing.yml", "missing.yml is not a file"),
    (f"--rules={__file__}", "test_rehearsal.py"),
    ("--program=missing", "deploy/run.sh builds it"),
])
def test_a_mistake_is_named_and_not_taken_for_silence(command, argument, cause):
    result = rehearse(command, argument)
    assert result.returncode == 2, result
    assert cause in result.stderr


def test_a_signal_leaves_no_process_behind(command):
    with subprocess.Popen([*command, "--route=/slow"], env=environment(), stdout=subprocess.PIPE,
                          text=True) as script:
        assert any("Backlog pending" in line for line in script.stdout)
        children = subprocess.check_output(["pgrep", "--parent", str(script.pid)], text=True).split()
        script.send_signal(signal.SIGTERM)
        assert script.wait(PATIENCE) == 128 + signal.SIGTERM
    assert len(children) == 3
    assert [pid for pid in children if Path("/proc", pid).exists()] == []
