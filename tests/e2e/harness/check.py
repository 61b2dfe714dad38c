"""The programs of tests/dotnet/check/apps, for `poolwatch check` to watch."""
import fcntl
import functools
import hashlib
import re
import shutil
import subprocess
from pathlib import Path

from .dotnet import installed
from .program import REPOSITORY, environment

SOURCES = REPOSITORY / "tests/dotnet/check/apps"
GUILTY = SOURCES / "Calls/Guilty.cs"


def dotnet(version: int) -> Path:
    """That of 8 has the SDK."""
    return installed() / f"{version}/lib/dotnet/dotnet"


def sdk_variables() -> dict[str, str]:
    return {"DOTNET_ROOT": str(dotnet(8).parent), "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
            "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false", "MSBUILDDISABLENODEREUSE": "1"}


@functools.cache
def built() -> Path:
    """A copy of the sources that has been built. It is kept until they change."""
    files = sorted(path for path in SOURCES.rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
    folder = installed() / f"check-{digest}"
    with (installed() / "check.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
            subprocess.run([dotnet(8), "build", folder / "Calls.Specs", "--verbosity", "quiet",
                            "--disable-build-servers"], env=environment(sdk_variables()), check=True)
            (folder / "built").touch()
    return folder


def calls(version: int, ms: int, *steps: str) -> list[str]:
    """The command that takes these steps."""
    return [str(dotnet(version)), str(built() / "Calls/bin/Debug/net8.0/Calls.dll"), str(ms), *steps]


def dotnet_test() -> list[str]:
    """It needs sdk_variables()."""
    return [str(dotnet(8)), "test", "--no-build", str(built() / "Calls.Specs")]


def guilty_lines() -> dict[str, tuple[int, str]]:
    """The line and the kind of wait, by step."""
    marks = (re.search(r"// blocks: (\w+) (\w+)$", line) for line in GUILTY.read_text().splitlines())
    return {mark[1]: (number, mark[2]) for number, mark in enumerate(marks, 1) if mark}
