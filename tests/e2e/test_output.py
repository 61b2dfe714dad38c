"""What a terminal gets beyond a pipe, and messages under --json."""
import gzip
import json
import re
import socket

import pytest

from harness import BINARY, eventually, free_port, run_poolwatch
from harness.replay import RECORDED
from harness.terminal import Terminal

COLOUR = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture
def explain(tmp_path):
    trace = tmp_path / "shop.nettrace"
    trace.write_bytes(gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes()))
    return ["explain", trace, "--symbols", RECORDED]


def on_terminal(*arguments, **variables):
    with Terminal(BINARY, *arguments, env=variables) as terminal:
        return terminal.read_to_end().split("\r\x1b[K")[-1].replace("\r\n", "\n")


def test_a_terminal_gets_the_same_text_with_a_red_verdict_and_a_bold_line(explain):
    shown = on_terminal(*explain)
    assert re.match(r"\x1b\[0?31mstarved\x1b\[0m\n.*\x1b\[1mOrdersController.Get \(\S+\)\x1b\[0m, ", shown)
    assert COLOUR.sub("", shown) == run_poolwatch(*explain).stdout


@pytest.mark.parametrize("flags, variables", [
    ([], {"NO_COLOR": "1"}), ([], {"TERM": "dumb"}), (["--json"], {})])
def test_colour_stays_off(explain, flags, variables):
    shown = on_terminal(*explain, *flags, **variables)
    assert "starved" in shown and "\x1b" not in shown


def test_health_is_green(start_daemon):
    daemon = start_daemon()
    eventually(daemon.status, lambda now: now["verdict"] == "healthy")
    assert re.match(r"\x1b\[0?32mhealthy\x1b", on_terminal("status", "--url", daemon.admin_url))


def test_status_counts_while_it_waits_and_erases_that():
    with socket.create_server(("127.0.0.1", 0)) as mute, \
            Terminal(BINARY, "status", f"--url=127.0.0.1:{mute.getsockname()[1]}") as terminal:
        terminal.read_until("\rWaiting for the daemon... ")
        mute.close()
        assert COLOUR.sub("", terminal.read_to_end()).count("\r\x1b[Kpoolwatch: no status from") == 1


def test_a_pipe_gets_no_sign_of_life():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        result = run_poolwatch("status", f"--url=127.0.0.1:{mute.getsockname()[1]}")
    assert re.fullmatch(r"poolwatch: no status from .*\n", result.stderr)


@pytest.mark.parametrize("arguments, code, words", [
    (["status", "--url=127.0.0.1:{port}"], 3, "Is the daemon running?"),
    (["stacks", "--url=ftp://a"], 2, '"ftp://a" is not like'),
    (["status", "--jason"], 2, "--jason"),
    (["ps", "extra"], 2, "extra"),
    (["explain"], 2, "file is required"),
    (["explain", b'a"\n\xff'], 3, r'a"\n\xff'),
    (["plan", "--config=missing.toml", "--p99=1s"], 2, "missing.toml"),
    (["check"], 2, "give either a command"),
])
def test_under_json_an_error_is_json_on_standard_error(arguments, code, words):
    port = free_port()
    arguments = [word.format(port=port) if isinstance(word, str) else word for word in arguments]
    result, plain = run_poolwatch(*arguments, "--json"), run_poolwatch(*arguments)
    assert (result.returncode, plain.returncode, result.stdout) == (code, code, "")
    assert json.loads(result.stderr) == {"error": plain.stderr.splitlines()[0].removeprefix("poolwatch: ")}
    assert words in plain.stderr


def test_under_json_what_is_no_error_is_a_note(explain, tmp_path):
    result = run_poolwatch(*explain, "--json", "-o", tmp_path / "a.html")
    assert json.loads(result.stderr) == {"note": f"Report saved to {tmp_path}/a.html"}


def test_the_json_flag_of_a_checked_command_is_not_ours():
    assert run_poolwatch("check", "--", "true", "--json").stderr.startswith("poolwatch: ")
