"""deploy/demo.sh, as a newcomer runs it."""
import gzip
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, REPOSITORY, eventually, free_port, request
from harness.client import answers
from harness.dotnet import installed, marked_line
from harness.program import environment
from harness.replay import RECORDED
from harness.terminal import Terminal

DEMO = REPOSITORY / "deploy/demo.sh"
PLACE = "{}:{}".format(*marked_line("orders"))
LINE = f"OrdersController.Get ({PLACE})"


@pytest.fixture
def variables():
    """Afterwards, the demo must have left nothing in its temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"POOLWATCH": str(BINARY), "TMPDIR": folder}
        assert os.listdir(folder) == []


def processes_in_session(leader):
    listing = subprocess.run(["ps", "-o", "stat=,args=", "-s", str(leader)], capture_output=True, text=True)
    return [line for line in listing.stdout.splitlines() if not line.startswith("Z")]


def run_demo(variables):
    with subprocess.Popen([DEMO], env=environment(variables), start_new_session=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        try:
            output, errors = demo.communicate(timeout=300)
        finally:
            demo.kill()
    assert (demo.returncode, errors) == (0, ""), output
    eventually(lambda: processes_in_session(demo.pid), lambda left: not left)
    return output


def test_with_the_machines_dotnet_it_shows_the_line_the_relief_and_the_check(variables):
    variables |= {"PATH": f"{installed()}/8/lib/dotnet:{os.defpath}", "XDG_CACHE_HOME": "/nonexistent"}
    _, _, load, status, relief, check = run_demo(variables).split("\n== ")
    assert "has no answer" in load
    assert "\nstarved\n" in status and LINE in status and f"{PLACE}:  string order" in status
    assert re.search(r"does nothing, takes \d+ ms\.\n(.*\n)*The minimum is back at 2", relief)
    assert "has no work waiting" not in relief
    assert f"{PLACE}: blocks a worker on a task" in check


def test_the_dashboard_stays_until_ctrl_c(variables, tmp_path):
    # To save a second build, this `dotnet` copies the service that is built already.
    (tmp_path / "dotnet").write_text(f"""#!/bin/sh
        [ "$1" = build ] && exec cp -r '{installed()}/apps/Shop' "$4"
        exec '{installed()}/8/lib/dotnet/dotnet' "$@"
    """)
    (tmp_path / "dotnet").chmod(0o755)
    port = free_port()
    variables |= {"POOLWATCH_ADMIN_LISTEN": f"127.0.0.1:{port}", "PATH": f"{tmp_path}:{os.defpath}"}
    with Terminal(DEMO, "--dashboard", env=variables) as terminal:
        assert f"Open http://127.0.0.1:{port}" in terminal.read_until("Ctrl-C ends everything", patience=300)
        eventually(lambda: answers(port, "/readyz"))
        eventually(lambda: request(port, "/api/status").text, lambda status: LINE in status)
        terminal.type("\x03")
        terminal.read_to_end()
        assert terminal.process.returncode == 130
        eventually(lambda: processes_in_session(terminal.process.pid), lambda left: not left)


def test_with_no_dotnet_it_explains_a_saved_trace(variables, tmp_path):
    for name in "bash", "cp", "dirname", "grep", "gzip", "mktemp", "readlink", "rm", "sed":
        (tmp_path / name).symlink_to(Path(shutil.which(name)))
    output = run_demo({**variables, "PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    assert output.startswith("There is no .NET SDK here") and "\nstarved\n" in output and LINE in output


def test_the_saved_trace_holds_no_path_of_the_machine_that_recorded_it():
    trace = gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes())
    paths = re.findall(rb"(?:/\0(?:[\w.-]\0)+){3,}", trace)
    assert {path.decode("utf-16-le").split("/")[1] for path in paths} == {"_", "mnt", "src"}
