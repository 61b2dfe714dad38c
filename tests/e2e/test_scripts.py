"""deploy/install-deps.sh and tests/run.sh, with stand-ins for the programs that would change the machine."""
import os
import shutil
import subprocess

import pytest

from harness import PATIENCE, REPOSITORY

SERVERS = {"prometheus", "prometheus-alertmanager", "nginx", "postgresql"}
# No package is installed, and systemd runs. It has the units in $UNITS.
STAND_IN = """#!/bin/sh
name=${0##*/}
echo "$name $*" >>"$LOG"
case "$name $*" in
  sudo*) exec "$@" ;;
  "systemctl list-unit-files"*) [ "$2" = "$UNITS" ] ;;
  "apt-get "*" install "*) eval "$DURING_INSTALL" ;;
esac
"""


@pytest.fixture
def install(tmp_path):
    for name in "sudo", "apt-get", "dpkg-query", "systemctl", "service":
        (tmp_path / name).write_text(STAND_IN)
        (tmp_path / name).chmod(0o755)
    script = (REPOSITORY / "deploy/install-deps.sh").read_text().replace("/etc/init.d", f"{tmp_path}/none")

    def run(*groups, **variables):
        result = subprocess.run(
            ["env", "--default-signal", "bash", "-c", script, "-", *groups], start_new_session=True,
            env={"PATH": f"{tmp_path}:{os.defpath}", "LOG": str(tmp_path / "log"), **variables},
            timeout=PATIENCE)
        calls = (tmp_path / "log").read_text().splitlines()
        (at,) = [at for at, call in enumerate(calls) if call.startswith("apt-get") and " install " in call]
        return result.returncode, calls[:at], calls[at].split(), calls[at + 1:]
    return run


def test_the_quick_tests_and_the_demo_install_no_server_or_browser(install):
    code, before, packages, after = install("build", "demo", "quick")
    assert code == 0 and "libgtest-dev" in packages
    assert not {*SERVERS, "chromium", "firefox-esr", "systemd"} & set(packages)
    assert not [call for call in before + after if call.startswith(("systemctl", "service"))]


@pytest.mark.parametrize("during, succeeds", [("true", True), ("false", False), ("kill -INT 0", False)])
def test_a_new_service_is_left_neither_masked_nor_started(install, during, succeeds):
    code, before, packages, after = install("test", DURING_INSTALL=during)
    assert (code == 0) == succeeds and SERVERS <= set(packages)
    (masked,) = [call.split() for call in before if call.startswith("systemctl mask --runtime")]
    for server in SERVERS:
        assert f"{server}.service" in masked
        assert {f"systemctl unmask --runtime {server}.service", f"systemctl disable {server}.service",
                f"service {server} stop"} <= set(after)


def test_a_service_that_was_there_is_not_touched(install):
    _, before, _, after = install("test", UNITS="postgresql.service")
    changes = [call for call in before + after if "mask" in call or "disable" in call or "stop" in call]
    assert changes and not [call for call in changes if "postgresql" in call]


@pytest.fixture
def run_tests(tmp_path):
    """Gives the exit code and the calls. Those that hold the text `failing` fail."""
    for name in "cmake", "ctest", "deploy/install-deps.sh", "tests/lint.sh", "tests/dotnet/live.sh", \
            "tests/dotnet/prepare.sh":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('#!/bin/sh\necho "${0##*/} $*" | tee -a log | grep -qvF -- "$FAILING"\n')
        (tmp_path / name).chmod(0o755)
    script = shutil.copy(REPOSITORY / "tests/run.sh", tmp_path / "tests")

    def run(*stages, failing="nothing"):
        (tmp_path / "log").write_text("")
        result = subprocess.run([script, *stages], capture_output=True, timeout=PATIENCE,
                                env={"PATH": f"{tmp_path}:{os.defpath}", "FAILING": failing})
        return result.returncode, (tmp_path / "log").read_text().splitlines()
    return run


def test_with_no_stage_only_the_quick_packages_are_installed(run_tests):
    code, calls = run_tests()
    assert code == 0 and [call for call in calls if "install" in call] == ["install-deps.sh build quick"]
    assert run_tests("quick", "typo") == (2, [])


@pytest.mark.parametrize("stage, parts", [
    ("quick", ["--target poolwatch", "--target quick_tests", "build-quick/tests/e2e", "--label-exclude"]),
    ("all", ["--build build ", "live.sh", "--test-dir build-tsan", "--test-dir build-asan", "lint.sh"]),
])
def test_a_failure_of_any_part_fails_the_run(run_tests, stage, parts):
    assert run_tests(stage)[0] == 0
    assert [part for part in parts if run_tests(stage, failing=part)[0] == 0] == []
