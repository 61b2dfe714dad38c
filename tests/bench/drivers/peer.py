"""Finds or installs .NET 9, and builds the peer in tests/bench/peer with it, outside the checkout."""
import functools
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

NAME = ".NET 9"

_SOURCES = Path(__file__).resolve().parents[1] / "peer"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aspnet-peer"
_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_NOLOGO": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


def _has_sdk_9(dotnet: str | Path) -> bool:
    sdks = subprocess.run([dotnet, "--list-sdks"], capture_output=True, text=True).stdout
    return any(line.startswith("9.") for line in sdks.splitlines())


def _find_dotnet() -> Path:
    if (on_path := shutil.which("dotnet")) and _has_sdk_9(on_path):
        return Path(on_path)
    cached = _CACHE / "sdk/lib/dotnet/dotnet"
    if not cached.exists():
        if not shutil.which("micromamba"):
            raise FileNotFoundError("PATH has neither a dotnet with SDK 9 nor micromamba to install one")
        print(f"Installing {NAME} in {_CACHE}", file=sys.stderr)
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", str(_CACHE / "sdk"), "-c", "conda-forge",
                        "dotnet=9.0"], stdout=sys.stderr, check=True)
    return cached


def _build(dotnet: Path) -> Path:
    sources = sorted(path for path in _SOURCES.iterdir() if path.is_file())
    folder = _CACHE / hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    program = folder / "out/Peer.dll"
    if not program.exists():
        shutil.copytree(_SOURCES, folder, dirs_exist_ok=True)
        subprocess.run(
            [dotnet, "build", folder, "-c", "Release", "-o", program.parent, "-v", "quiet",
             "--disable-build-servers"], env=os.environ | _QUIET, stdout=sys.stderr, check=True)
    return program


@functools.cache
def command() -> list[str] | None:
    """What starts the peer; None, with a message, where .NET cannot be had."""
    try:
        dotnet = _find_dotnet()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"Skipping {NAME}: {error}", file=sys.stderr)
        return None
    return [str(dotnet), str(_build(dotnet))]
