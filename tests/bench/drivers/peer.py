"""Builds the peer in tests/bench/peer outside the checkout, with the .NET that the tests install."""
import functools
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

NAME = ".NET 9"

_SOURCES = Path(__file__).resolve().parents[1] / "peer"
_PREPARE = Path(__file__).resolve().parents[2] / "dotnet/prepare.sh"
_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_NOLOGO": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


def _build(installed: Path) -> Path:
    sources = sorted(path for path in _SOURCES.iterdir() if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    folder = installed / f"peer-{digest[:12]}"
    program = folder / "out/Peer.dll"
    if not program.exists():
        shutil.copytree(_SOURCES, folder, dirs_exist_ok=True)
        subprocess.run(
            [installed / "8/lib/dotnet/dotnet", "build", folder, "-c", "Release", "-o", program.parent,
             "-v", "quiet", "--disable-build-servers"],
            env=os.environ | _QUIET, stdout=sys.stderr, check=True)
    return program


@functools.cache
def command() -> list[str] | None:
    """What starts the peer; None, with a message, where .NET cannot be had."""
    try:
        installed = Path(subprocess.check_output([_PREPARE], text=True).strip())
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"Skipping {NAME}: {error}", file=sys.stderr)
        return None
    return [str(installed / "9/lib/dotnet/dotnet"), str(_build(installed))]
