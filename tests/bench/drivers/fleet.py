"""What one `attach` costs on a node with many pods, and what is left of pods that have gone."""
import collections
import contextlib
import io
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Daemon, SteadyLoad, eventually, request
from harness.dotnet import VERSIONS, Service, marked_line
from harness.node import Node, Pod, children

from .report import Row
from .servers import cpu_seconds, peak_resident_mib

TARGETS = 100
PODS = 1000
STARVING = "/result?ms=1000"
LONGEST_WAIT_FOR_LINES = 30


@contextlib.contextmanager
def _attached(node: Node) -> Iterator[Daemon]:
    """As the DaemonSet runs it, with a recording. Its `pid` is that of the program itself."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()), \
            Daemon(Path(folder), f"--state-dir={folder}", command="attach",
                   wrapper=node.daemon_set()) as daemon:
        daemon.pid = children(daemon.pid)[0]
        yield daemon


def _verdicts(daemon: Daemon) -> dict[str, str]:
    return {source["name"]: source["verdict"] for source in daemon.admin("/api/sources").json()["sources"]}


def _status_number(pid: int, key: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{key}:")[1].split()[0])


def _percent_of_a_core(daemon: Daemon, seconds: int) -> float:
    """With a scrape every 5 s."""
    before, start = cpu_seconds(daemon.pid), time.monotonic()
    for _ in range(seconds // 5):
        daemon.admin("/metrics")
        time.sleep(5)
    return 100 * (cpu_seconds(daemon.pid) - before) / (time.monotonic() - start)


def _seconds_to_lines(daemon: Daemon, sources: list[str], start: float) -> list[float]:
    """A source that does not name the right line counts as infinite."""
    _, line = marked_line("result")
    seconds = dict.fromkeys(sources, float("inf"))
    while float("inf") in seconds.values() and time.monotonic() - start < LONGEST_WAIT_FOR_LINES:
        time.sleep(0.25)
        for source in [source for source in sources if seconds[source] == float("inf")]:
            culprit = daemon.admin(f"/api/status?source={source}").json()["culprit"] or {}
            if (culprit.get("site") or {}).get("line") == line:
                seconds[source] = time.monotonic() - start
    return list(seconds.values())


@dataclass(frozen=True)
class Cost:
    healthy_percent: float
    percent: float
    mib: float
    threads: int
    seconds_to_lines: list[float]


def _cost(count: int) -> Cost:
    """Of that many real services, a tenth of which begin to starve at the same moment."""
    with Node() as node, contextlib.ExitStack() as loads:
        services: dict[str, Service] = {}
        for number in range(count):
            pod = node.pod(f"service{number % 20}", version="1.0.0")
            services[pod.source("Patient")] = pod.service(VERSIONS[number % len(VERSIONS)])
        starved = list(services)[::10]
        for source in starved:
            request(services[source].port, STARVING)
        with _attached(node) as daemon:
            eventually(lambda: _verdicts(daemon), lambda now: now == dict.fromkeys(services, "healthy"))
            healthy_percent = _percent_of_a_core(daemon, 10)
            start = time.monotonic()
            for seed, source in enumerate(starved):
                loads.enter_context(SteadyLoad(services[source].port, STARVING, rate=20, seed=seed))
            seconds = _seconds_to_lines(daemon, starved, start)
            percent = _percent_of_a_core(daemon, 20)
            cost = Cost(healthy_percent, percent, peak_resident_mib(daemon.pid),
                        _status_number(daemon.pid, "Threads"), seconds)
            loads.close()
    return cost


def many_targets(count: int) -> Iterator[Row]:
    few = max(count // 50, 1) * 10
    small = _cost(few)
    large = small if count == few else _cost(count)
    title = f"{count} targets, {len(large.seconds_to_lines)} starved"
    yield Row(f"{count} healthy targets, % of a core", [large.healthy_percent])
    yield Row(f"{title}, % of a core", [large.percent], at_most=10)
    yield Row(f"{title}, MiB at the peak", [large.mib], at_most=80)
    yield Row(f"{title}, threads", [large.threads], {f"{few} targets": [small.threads]})
    yield Row(f"{title}, s to the last line", [max(large.seconds_to_lines)], at_most=8)
    for unit, of_many, of_few in ("% of a core", large.percent, small.percent), ("MiB", large.mib, small.mib):
        yield Row(f"Growth to {count} targets, {unit}", [of_many], {f"{few} targets": [of_few]},
                  f"{few} targets", at_most=count / few)


def _pass_through(node: Node, daemon: Daemon, count: int) -> None:
    """Each pod is a stand-in for a starved service, and is deleted only once it has been diagnosed."""
    at_once = 30
    running: collections.deque[Pod] = collections.deque()
    diagnosed: set[str] = set()

    def is_diagnosed(pod: Pod) -> bool:
        if pod.source() not in diagnosed:
            diagnosed.update(name for name, verdict in _verdicts(daemon).items() if verdict != "unknown")
        return pod.source() in diagnosed

    for number in range(count + at_once):
        if number < count:
            running.append(node.pod("job", version=str(number)))
            running[-1].replay()
        if number >= at_once:
            eventually(lambda: is_diagnosed(running[0]))
            running.popleft().delete()
        if number % at_once == 0:
            daemon.admin("/metrics")


def _level(daemon: Daemon) -> dict[str, float]:
    """Once the sources of pods that have gone have had time to end."""
    time.sleep(20)
    series = [line for line in daemon.admin("/metrics").text.splitlines() if not line.startswith("#")]
    counts = []
    for _ in range(5):  # A scrape or a scan holds a descriptor for a moment.
        time.sleep(0.1)
        counts.append(len(list(Path(f"/proc/{daemon.pid}/fd").iterdir())))
    return {"MiB": _status_number(daemon.pid, "VmRSS") / 1024, "descriptors": min(counts),
            "threads": _status_number(daemon.pid, "Threads"), "series": len(series)}


def pods_that_come_and_go(count: int) -> Iterator[Row]:
    """The level is taken after a first tenth, which fills the caches and the list of ended sources."""
    with Node() as node, _attached(node) as daemon:
        _pass_through(node, daemon, count // 10)
        before = _level(daemon)
        _pass_through(node, daemon, count - count // 10)
        after = _level(daemon)
    baseline = f"after {count // 10}"
    for unit, value in after.items():
        yield Row(f"After {count:,} pods have gone, {unit}", [value], {baseline: [before[unit]]}, baseline,
                  at_most=1.1 if unit == "MiB" else 1)


def measure(targets: int, pods: int) -> Iterator[Row]:
    if targets:
        yield from many_targets(targets)
    if pods:
        yield from pods_that_come_and_go(pods)
