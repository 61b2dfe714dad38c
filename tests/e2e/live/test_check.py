"""`poolwatch check` on real runtimes, and under the real `dotnet test`."""
import json
import os
import shlex
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, REPOSITORY, Parked, eventually, run_poolwatch
from harness.check import GUILTY, calls, dotnet_test, guilty_lines, sdk_variables
from harness.dotnet import VERSIONS, Service, marked_line

GUILTY_PATH = str(GUILTY.relative_to(REPOSITORY))


def lines_in(result: subprocess.CompletedProcess[str]) -> list[tuple[int, str]]:
    findings = json.loads(result.stdout)["findings"]
    return sorted((one["site"]["line"], one["waits_for"]["kind"]) for one in findings)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_kind_is_found_at_its_line_and_correct_code_is_not(version: int) -> None:
    steps = guilty_lines()
    # On a crowded machine, a file or a lock must outlast the waits for a processor.
    command = calls(version, 250, "serve", "innocent", *steps)
    result = run_poolwatch("check", "--json", "--", *command, cwd=REPOSITORY)
    assert result.returncode == 1, result.stderr
    assert '{"error":' not in result.stderr and '{"note":' not in result.stderr
    assert lines_in(result) == sorted(steps.values())
    assert {one["site"]["file"] for one in json.loads(result.stdout)["findings"]} == {GUILTY_PATH}


def test_dotnet_test_is_silent_about_the_runner_and_the_tests_own_bodies(tmp_path: Path) -> None:
    result = run_poolwatch("check", "--sarif", tmp_path / "sarif", "--", *dotnet_test(), env=sdk_variables(),
                           cwd=REPOSITORY / "docs")
    line, _ = guilty_lines()["result"]
    assert result.returncode == 1, result.stderr
    assert "Passed!" in result.stdout
    assert f"\n{GUILTY_PATH}:{line}: blocks a worker on a task (once, " in result.stdout
    assert "in Guilty.Result\n    called from Specs.CallsCodeThatBlocks (Specs.cs:" in result.stdout
    assert "\n1 blocking call in 1 process.\n" in result.stdout

    [run] = json.loads((tmp_path / "sarif").read_text())["runs"]
    [finding] = run["results"]
    assert finding["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": GUILTY_PATH, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": line}}
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [finding["ruleId"]]


def test_an_allow_list_is_written_used_and_outgrown(tmp_path: Path) -> None:
    both = "; ".join(shlex.join(calls(9, 100, step)) for step in ("result", "sleep"))
    written = run_poolwatch("check", "--write-allow", "allow", "--", "sh", "-c", both, cwd=tmp_path)
    assert written.returncode == 0, written.stderr
    assert "0 blocking calls in 2 processes, besides 2 allowed." in written.stdout

    command = calls(9, 100, "result", "event")
    later = run_poolwatch("check", "--allow", "allow", "--json", "--", *command, cwd=tmp_path)
    assert (later.returncode, lines_in(later)) == (1, [guilty_lines()["event"]])
    assert r'{"note":"allow:2: \"sleep Guilty.Sleep\" no longer occurs' in later.stderr


def test_a_failing_command_keeps_its_code_and_a_killed_process_does_not_pass() -> None:
    assert run_poolwatch("check", "--", *calls(9, 0, "fail")).returncode == 7
    killed = run_poolwatch("check", "--", "sh", "-c", shlex.join(calls(9, 0, "kill")) + "; true")
    assert killed.returncode == 3
    assert "was killed" in killed.stderr


def test_what_is_left_behind_can_start_dotnet_after_we_have_gone(tmp_path: Path) -> None:
    late = f"(until [ -e go ]; do sleep 0.05; done; {shlex.join(calls(9, 0))} && touch done) >log 2>&1 &"
    try:
        run_poolwatch("check", "--", "sh", "-c", late, cwd=tmp_path)
    finally:
        (tmp_path / "go").touch()
    eventually((tmp_path / "done").exists)


def test_a_running_service_is_watched_and_left_as_it_was(start_service: Callable[..., Service]) -> None:
    service = start_service(9)
    with Parked(service.port, "/result?ms=600000", 1):
        eventually(service.truth, lambda truth: truth["busy"] >= 1)
        result = run_poolwatch("check", "--json", "-p", str(service.pid), "--duration", "2s")
    assert (result.returncode, result.stderr) == (1, "")
    assert lines_in(result) == [(marked_line("result")[1], "task")]
    eventually(lambda: service.sessions() == 0)


@pytest.mark.parametrize("is_service_stopped", [False, True])
def test_a_watch_that_is_cut_short_does_not_pass(start_service: Callable[..., Service], cleanup: ExitStack,
                                                 is_service_stopped: bool) -> None:
    service = start_service(9)
    check = cleanup.enter_context(subprocess.Popen(
        [BINARY, "check", f"-p{service.pid}", "--duration=1h"], stderr=subprocess.PIPE, text=True))
    cleanup.callback(check.kill)
    eventually(service.sessions)
    os.kill(service.pid if is_service_stopped else check.pid, signal.SIGTERM)
    assert "of --duration left" in check.communicate(timeout=PATIENCE)[1]
    assert check.returncode == 3
