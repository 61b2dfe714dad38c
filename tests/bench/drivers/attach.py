"""What `attach` costs a .NET service and the machine, and how soon it explains an incident."""
import contextlib
import io
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import Daemon, Parked, SteadyLoad, eventually, request
from harness.dotnet import VERSIONS, Service
from harness.ports import LOOPBACK

from .report import Row
from .servers import cpu_seconds, peak_resident_mib

TARGETS = 20
WORKERS = 1000
BUSY_ROUTES = {"doing nothing": "/noop", "contending for a lock": "/contend", "allocating": "/allocate"}
INCIDENTS = ("/result?ms=1000", "/sleep?ms=200", "/lock?ms=100")


@contextlib.contextmanager
def _service(version: int = 9, **options: Any) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder), version, **options) as service:
        yield service


@contextlib.contextmanager
def _attached(services: Sequence[Service]) -> Iterator[Daemon]:
    pids = [f"-p{service.pid}" for service in services]
    # The daemon's log is printed when it ends.
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()), \
            Daemon(Path(folder), *pids, command="attach") as daemon:
        eventually(lambda: all(source["verdict"] != "unknown"
                               for source in daemon.admin("/api/sources").json()["sources"]))
        yield daemon


def _requests_a_second(service: Service, path: str, seconds: int) -> float:
    url = f"http://{LOOPBACK}:{service.port}{path}"
    output = subprocess.check_output(["wrk", "-t1", "-c32", f"-d{seconds}s", url], text=True)
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", output)[0])


def throughput(rounds: int, work: str, path: str) -> Row:
    """Two services take turns while one is watched. Then the other is, since no two are equally fast."""
    watched: list[float] = []
    alone: list[float] = []
    with _service() as first, _service() as second:
        for service in first, second:
            _requests_a_second(service, path, 6)  # For .NET to recompile its hot paths.
        for chosen, other in (first, second), (second, first):
            with _attached([chosen]):
                for _ in range(5 * rounds):
                    watched.append(_requests_a_second(chosen, path, 1))
                    alone.append(_requests_a_second(other, path, 1))
    return Row(f"Requests a second, {work}", watched, {"unwatched": alone}, "unwatched", at_least=0.97)


def _percent_of_a_core(daemon: Daemon, seconds: int) -> float:
    """With a scrape every 5 s."""
    before = cpu_seconds(daemon.pid)
    for _ in range(seconds // 5):
        daemon.admin("/metrics")
        time.sleep(5)
    return 100 * (cpu_seconds(daemon.pid) - before) / seconds


def many_targets(rounds: int) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        services = [stack.enter_context(_service(VERSIONS[n % len(VERSIONS)])) for n in range(TARGETS)]
        percent, mib = {}, {}
        for count in 1, TARGETS:
            with _attached(services[:count]) as daemon:
                percent[count] = [_percent_of_a_core(daemon, 5) for _ in range(rounds)]
                mib[count] = [peak_resident_mib(daemon.pid)]
    yield Row("One healthy target, % of a core", percent[1], at_most=0.2)
    yield Row("One healthy target, MiB", mib[1], at_most=25)
    yield Row(f"{TARGETS} targets, % of a core", percent[TARGETS], {"one": percent[1]}, "one",
              at_most=TARGETS)
    yield Row(f"{TARGETS} targets, MiB", mib[TARGETS], {"one": mib[1]}, "one", at_most=TARGETS)


def incidents(rounds: int) -> Iterator[Row]:
    to_verdict, to_line, percent, mib = [], [], [], []
    for turn in range(rounds):
        path = INCIDENTS[turn % len(INCIDENTS)]
        with _service(VERSIONS[turn // len(INCIDENTS) % len(VERSIONS)]) as service:
            request(service.port, path)
            with _attached([service]) as daemon:
                time.sleep(turn / rounds)  # Incidents begin anywhere between two readings.
                start = time.monotonic()
                with SteadyLoad(service.port, path, rate=100, seed=turn):
                    eventually(daemon.status, lambda status: status["verdict"] == "starved")
                    to_verdict.append(time.monotonic() - start)
                    eventually(daemon.status, lambda status: (status["culprit"] or {}).get("site"))
                    to_line.append(time.monotonic() - start)
                    percent.append(_percent_of_a_core(daemon, 5))
                mib.append(peak_resident_mib(daemon.pid))
    yield Row("From an incident's start to the verdict, s", to_verdict, at_most=5)
    yield Row("From an incident's start to the line, s", to_line, at_most=8)
    yield Row("One starved target, % of a core", percent, at_most=1)
    yield Row("One starved target, MiB", mib, at_most=25)


def pauses() -> Iterator[Row]:
    """Over the first minute of an incident, as the service itself times them."""
    with _service(threads=[WORKERS, WORKERS], env={"TIME_PAUSES": "1"}) as service, \
            Parked(service.port, "/sleep?ms=600000", WORKERS + 100):
        eventually(service.truth, lambda truth: truth["busy"] == WORKERS)
        start, before = time.monotonic(), service.truth()["pausedMs"]
        with _attached([service]) as daemon:
            percent = _percent_of_a_core(daemon, 60)
            paused = (service.truth()["pausedMs"] - before) / 1000 / (time.monotonic() - start)
    yield Row(f"{WORKERS:,} blocked workers, % of the time paused", [100 * paused], at_most=0.5)
    yield Row(f"{WORKERS:,} blocked workers, % of a core", [percent], at_most=2)


def blocked_time() -> Iterator[Row]:
    """Over a minute, under a minimum that hides the blocking. The loads play side by side."""
    # The route, its milliseconds, requests a second, and the seed of random arrivals.
    loads = [("sleep", 100, 50, 1), ("result", 400, 100, 2), ("wait", 200, 100, 3), ("sleep", 2000, 200, 4)]
    with contextlib.ExitStack() as stack:
        services = [stack.enter_context(_service(VERSIONS[n % len(VERSIONS)], threads=[WORKERS]))
                    for n in range(len(loads))]
        daemons = [stack.enter_context(_attached([service])) for service in services]
        running = [stack.enter_context(SteadyLoad(service.port, f"/{route}?ms={ms}", rate, 60, seed))
                   for service, (route, ms, rate, seed) in zip(services, loads)]
        answered = [load.wait()[200] for load in running]
        time.sleep(3)
        for daemon, count, (route, ms, rate, _) in zip(daemons, answered, loads):
            yield Row(f"Blocked seconds, {route}, {rate} a second × {ms} ms",
                      [daemon.metrics().total("poolwatch_blocked_seconds_total")],
                      {"truth": [count * ms / 1000]}, "truth", at_least=0.8, at_most=1.2)


def measure(rounds: int) -> Iterator[Row]:
    for work, path in BUSY_ROUTES.items():
        yield throughput(rounds, work, path)
    yield from many_targets(rounds)
    yield from incidents(3 * rounds)
    yield from pauses()
    yield from blocked_time()
