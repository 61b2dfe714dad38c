"""`wrk -t1 -c64` on /work/noop, against the daemon and ASP.NET Core."""
import contextlib
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from harness.ports import LOOPBACK

from . import servers
from .report import Row

PEER = "ASP.NET Core"
WARM_UP_SECONDS = 6  # Enough for .NET to recompile its hot paths.
RUN_SECONDS = 4
MILLISECONDS = {"us": 1e-3, "ms": 1.0, "s": 1e3}


@dataclass(frozen=True)
class Run:
    requests_per_second: float
    p99_ms: float
    cpu_us_per_request: float
    resident_mib: float


def _run_wrk(server: servers.Server, seconds: int) -> Run:
    cpu_before = server.cpu_seconds()
    url = f"http://{LOOPBACK}:{server.port}/work/noop"
    output = subprocess.check_output(["wrk", "-t1", "-c64", f"-d{seconds}s", "--latency", url], text=True)
    cpu_seconds = server.cpu_seconds() - cpu_before
    found = re.search(r"(?s)99%\s+([\d.]+)(us|ms|s)\s+(\d+) requests in.*Requests/sec:\s+([\d.]+)", output)
    if not found or "Non-2xx" in output or "Socket errors" in output:
        sys.exit(f"Requests failed, so the figures would mean nothing:\n{output}")
    p99, unit, requests, rate = found.groups()
    return Run(float(rate), float(p99) * MILLISECONDS[unit], 1e6 * cpu_seconds / int(requests),
               server.peak_resident_mib())


def measure(rounds: int) -> Iterator[Row]:
    targets = {"poolwatch": servers.POOLWATCH, PEER: servers.ASPNET}
    with contextlib.ExitStack() as stack:
        started = {name: stack.enter_context(servers.start(target))
                   for name, target in targets.items() if target.available()}
        for server in started.values():
            _run_wrk(server, WARM_UP_SECONDS)
        turns = [{name: _run_wrk(server, RUN_SECONDS) for name, server in started.items()}
                 for _ in range(rounds)]

    def row(measure: str, figure: str, **bound: float) -> Row:
        values = {name: [getattr(turn[name], figure) for turn in turns] for name in started}
        return Row(measure, values.pop("poolwatch"), values, PEER, **bound)

    yield row("Requests a second", "requests_per_second", at_least=1.3)
    yield row("p99 latency, ms", "p99_ms", at_most=1)
    yield row("Server CPU a request, µs", "cpu_us_per_request", at_most=0.65)
    yield row("Resident memory, MiB", "resident_mib", at_most=0.25)
