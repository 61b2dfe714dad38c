"""Commands, exit codes and check-config."""
import re
import socket
import tomllib

import pytest

from harness import REPOSITORY, free_port, run_poolwatch

SHOP = REPOSITORY / "config/shop.toml"


@pytest.mark.parametrize("command", [[], ["serve"]])
def test_version(command):
    result = run_poolwatch(*command, "--version")
    assert result.returncode == 0
    assert re.fullmatch(r"poolwatch \d+\.\d+\.\d+\n", result.stdout)


def test_help_gives_the_commands_and_the_defaults():
    assert "check-config" in run_poolwatch("--help").stdout
    result = run_poolwatch("serve", "--help")
    assert result.returncode == 0
    assert re.search(r"--idle-timeout TIME .*\[20s\]", result.stdout)


@pytest.mark.parametrize("arguments, words", [
    ([], "Usage"),
    (["srve"], "srve"),
    (["serve", "--min-thread=2"], "--min-thread"),
    (["serve", "--policy"], "--policy"),
    (["check-config", "--admin-token=", "--policy=dotnet"], "--admin-token: its value is missing"),
    (["serve", "--policy=fast"], '--policy must be "adaptive"'),
    (["serve", "--min-threads=8", "--max-threads=4"], "--min-threads is 8"),
    (["serve", "--listen=8080"], "--listen"),
    (["check-config", "--config", ""], "--config"),
    (["check-config", "--config", "missing.toml"], "missing.toml: cannot read it"),
    (["collect", "--format=xml"], "xml"),
])
def test_a_usage_error_exits_with_2(arguments, words):
    result = run_poolwatch(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize("taken, free", [("--listen", "--admin-listen"), ("--admin-listen", "--listen")])
def test_a_port_in_use_says_so(taken, free):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = f"127.0.0.1:{squatter.getsockname()[1]}"
        result = run_poolwatch("serve", taken, address, free, f"127.0.0.1:{free_port()}")
    assert result.returncode == 1
    assert address in result.stderr and "in use" in result.stderr


def test_check_config_prints_what_the_file_the_variables_and_the_flags_come_to():
    result = run_poolwatch(
        "check-config", "--config", SHOP, "--min-threads=1", "--min-threads=3", "--labels=a=1",
        "--labels=b=2", env={"POOLWATCH_MIN_THREADS": "5", "POOLWATCH_MAX_THREADS": "50"})
    assert (result.returncode, result.stderr) == (0, "")
    printed = tomllib.loads(result.stdout)
    assert (printed["pool"]["min_threads"], printed["pool"]["max_threads"]) == (3, 50)
    assert printed["server"]["request_timeout"] == "10s"
    assert printed["metrics"]["labels"] == {"a": "1", "b": "2"}
    assert printed["route"][-1]["path"] == "/report"


def test_what_check_config_prints_loads_again_and_holds_no_secret(tmp_path):
    first = run_poolwatch("check-config", "--config", SHOP, env={"POOLWATCH_ADMIN_TOKEN": "hunter2"})
    assert "hunter2" not in first.stdout + first.stderr
    (tmp_path / "again.toml").write_text(first.stdout)
    second = run_poolwatch("check-config", "--config", tmp_path / "again.toml")
    assert (second.returncode, second.stdout) == (0, first.stdout)


def test_a_dotnet_environment_carries_over(start_daemon):
    daemon = start_daemon("--policy=dotnet", env={
        "DOTNET_PROCESSOR_COUNT": "12", "DOTNET_ThreadPool_ForceMinWorkerThreads": "20",
        "POOLWATCH_POLCY": "x"})
    metrics = daemon.metrics()
    assert metrics.value("poolwatch_processors") == 12
    assert metrics.value("poolwatch_min_threads") == 32
    assert daemon.stop() == 0
    assert "did you mean POOLWATCH_POLICY?" in daemon.log()


def test_the_manual_gives_every_key():
    manual = (REPOSITORY / "docs/configuration.md").read_text()
    printed = tomllib.loads(run_poolwatch("check-config").stdout)
    assert [key for table in printed.values() for key in table if f"`{key}`" not in manual] == []


def test_check_config_prints_automatic_limits_as_numbers():
    printed = run_poolwatch("check-config", "--processor-count=8", "--max-connections=100").stdout
    for line in ("min_threads = 8", "io_threads = 2", "max_queued = 50", "max_threads = 1024"):
        assert f"\n{line} " in printed
