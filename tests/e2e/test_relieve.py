"""What `poolwatch relieve` refuses before it reaches a .NET process. The rest is in live/test_relief.py."""
import os

import pytest

from harness import run_poolwatch

OURS = f"-p{os.getpid()}"


@pytest.mark.parametrize("arguments, code, words", [
    ([], 2, "give one process"),
    ([OURS, "-n", "Shop"], 2, "give one process"),
    ([OURS, "--for=soon"], 2, "--for"),
    ([OURS, "--for=25h"], 2, "from 1s to 24h"),
    ([OURS, "--max-threads=0"], 2, "from 1 to 32767"),
    ([OURS], 3, "is not a .NET process"),
    (["-n", f"Nothing{os.getpid()}"], 3, "no .NET process named"),
    (["--save-hook", "no/such/folder/hook.dll"], 3, "No such file or directory"),
])
def test_a_refusal_names_its_cause(arguments, code, words, tmp_path):
    result = run_poolwatch("relieve", *arguments, cwd=tmp_path)
    assert result.returncode == code and words in result.stderr


def test_a_server_has_no_relief(start_daemon):
    daemon = start_daemon()
    assert [daemon.admin("/api/relief", method=method).status for method in ("PUT", "DELETE")] == [403, 403]
    assert daemon.status()["relief"] is None
