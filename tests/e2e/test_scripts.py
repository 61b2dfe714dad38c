"""What deploy/install-deps.sh asks of the machine, with stand-ins for the programs that would change it."""
import os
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
