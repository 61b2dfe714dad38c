"""What `poolwatch check` does with its options and its command. It needs no .NET: live/test_check.py does."""
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, eventually, run_poolwatch
from harness.program import environment


def test_a_command_with_no_dotnet_process_does_not_pass(tmp_path: Path) -> None:
    result = run_poolwatch("check", "--", "true", env={"TMPDIR": str(tmp_path)})
    assert (result.returncode, result.stdout) == (3, "")
    assert "started no .NET process" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_command_that_cannot_be_run_is_named(tmp_path: Path) -> None:
    result = run_poolwatch("check", "--", "no-such-program", env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 3
    assert "cannot run no-such-program: No such file" in result.stderr
    assert not list(tmp_path.iterdir())


def test_arguments_input_and_output_pass_through() -> None:
    result = subprocess.run(
        [BINARY, "check", "--", "sh", "-c", 'cat; printf "<%s>" "$@"', "-", "--json", "", "[a,b]", "--"],
        input="typed", capture_output=True, text=True, timeout=PATIENCE)
    assert result.stdout == "typed<--json><><[a,b]><-->"


def test_with_json_the_commands_output_goes_to_standard_error() -> None:
    result = run_poolwatch("check", "--json", "--", "echo", "noise")
    assert json.loads(result.stdout) == {"findings": []}
    assert result.stderr.startswith("noise\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_goes_to_the_command(number: int) -> None:
    script = 'trap "exit 9" INT TERM; echo ready; while :; do sleep 0.05; done'
    with subprocess.Popen(["env", "--default-signal", BINARY, "check", "--", "sh", "-c", script],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as check:
        assert check.stdout and check.stdout.readline() == "ready\n"
        check.send_signal(number)
        assert "the command exited with 9" in check.communicate(timeout=PATIENCE)[1]


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_port_is_served_for_as_long_as_anything_is_left_behind(is_killed: bool, tmp_path: Path) -> None:
    script = 'sleep 600 >/dev/null 2>&1 & echo $! "$DOTNET_DiagnosticPorts"; exec >/dev/null 2>&1'
    with subprocess.Popen([BINARY, "check", "--", "sh", "-c", script + "; wait" * is_killed], text=True,
                          env=environment({"TMPDIR": str(tmp_path)}), stdout=subprocess.PIPE) as check:
        assert check.stdout
        left_behind, port = check.stdout.readline().split()
        try:
            if is_killed:
                check.kill()
            check.communicate(timeout=PATIENCE)
            with socket.socket(socket.AF_UNIX) as runtime:
                runtime.settimeout(PATIENCE)
                runtime.connect(port)
                runtime.sendall(b"ADVR_V1\0" + bytes(26))
                assert runtime.recv(100) == b"DOTNET_IPC_V1\0\x14\0\x04\x01\0\0"  # ResumeRuntime.
        finally:
            os.kill(int(left_behind), signal.SIGKILL)
    eventually(lambda: not list(tmp_path.iterdir()))


@pytest.mark.parametrize("arguments, message", [
    ([], "give either a command"),
    (["-p", "1", "--duration", "1s", "--", "true"], "give either a command"),
    (["-p", "1"], "need --duration"),
    (["-p", "1", "--duration", "soon"], '"soon" is not like'),
    (["--duration", "1s", "--", "true"], "goes with -p or -n"),
    (["--allow", "missing", "--", "touch", "ran"], "missing is not a readable file"),
    (["--allow", "broken", "--", "touch", "ran"], 'broken:2: "Orders.Get" is not a kind and a method'),
    (["--sarif", "no/folder", "--", "touch", "ran"], "cannot write no/folder"),
])
def test_bad_options_are_refused_at_once(arguments: list[str], message: str, tmp_path: Path) -> None:
    (tmp_path / "broken").write_text("# Ours\nOrders.Get\n")
    result = run_poolwatch("check", *arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "ran").exists()


def test_an_allow_list_in_utf16_is_refused_by_name(tmp_path: Path) -> None:
    (tmp_path / "allow").write_text("# Ours\ntask Orders.Get\n", encoding="utf-16")
    result = run_poolwatch("check", "--allow", "allow", "--", "true", cwd=tmp_path)
    assert result.returncode == 2 and "save it as UTF-8" in result.stderr


def test_an_incomplete_run_leaves_the_allow_list_alone(tmp_path: Path) -> None:
    (tmp_path / "allow").write_text("task Orders.Get\n")
    assert run_poolwatch("check", "--write-allow", "allow", "--", "true", cwd=tmp_path).returncode == 3
    assert (tmp_path / "allow").read_text() == "task Orders.Get\n"
