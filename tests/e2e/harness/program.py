"""The program under test."""
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .waiting import PATIENCE

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("POOLWATCH", REPOSITORY / "build/poolwatch")).resolve()
SANITIZED = bool(os.environ.get("SANITIZE"))

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Ours, less whatever would configure the program behind a test's back."""
    settings = ("POOLWATCH_", "DOTNET_", "COMPlus_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    return {**inherited, **(extra or {})}


def assert_no_sanitizer_report(output: str) -> None:
    assert not _SANITIZER_REPORT.search(output), output


def run_poolwatch(
    *arguments: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself, whatever its exit code."""
    result = subprocess.run(
        [BINARY, *arguments], env=environment(env), cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True,
        text=True, errors="replace", timeout=PATIENCE)
    assert_no_sanitizer_report(result.stderr)
    return result
