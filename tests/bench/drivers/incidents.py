"""The default policy, cold and untuned, in each incident, beside the best that ASP.NET Core can do there."""
import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness import Parked

from . import player, servers
from .report import Row

TUNED_PEER = servers.Target("aspnet", {"min": "256"})


@dataclass(frozen=True)
class Limits:
    p99_ms: float | None  # None for an overload, where no pool can keep latency down.
    bystander_p99_ms: float
    threads: int


LIMITS = {
    "async": Limits(115, 20, 8),
    "long-running": Limits(115, 20, 8),
    "sleep": Limits(120, 20, 32),
    "sync-over-async": Limits(120, 20, 32),
    "wrapped": Limits(120, 20, 32),
    "sleep-heavy": Limits(460, 20, 260),
    "sync-over-async-heavy": Limits(460, 20, 260),
    "sleep-short": Limits(80, 25, 64),
    "lock": Limits(None, 20, 48),
    "lock-slow": Limits(None, 20, 48),
    "cpu": Limits(None, 40, 6),
}


def names(text: str) -> list[str]:
    chosen = list(LIMITS) if text == "all" else text.split(",")
    if unknown := set(chosen) - set(LIMITS):
        raise argparse.ArgumentTypeError(f"no incident {min(unknown)}; there are {', '.join(LIMITS)}")
    return chosen


def _compare(name: str) -> Iterator[Row]:
    limits = LIMITS[name]
    rival = servers.ASPNET if limits.p99_ms is None else TUNED_PEER
    ours = player.play(player.INCIDENTS[name], servers.POOLWATCH)
    theirs = player.play(player.INCIDENTS[name], rival) if rival.available() else None

    def row(measure: str, figure: str, at_most: float, baseline: str | None = None) -> Row:
        others = {str(rival): [getattr(theirs, figure)]} if theirs else {}
        return Row(f"{name}: {measure}", [getattr(ours, figure)], others, baseline, at_most)

    def latency(measure: str, figure: str, limit: float) -> Row:
        """On a noisy machine, coming within 15% or 15 ms of the tuned peer is as good as the limit."""
        tuned = getattr(theirs, figure) if theirs and rival is TUNED_PEER else 0
        return row(measure, figure, round(max(limit, 1.15 * tuned, tuned + 15)))

    if limits.p99_ms is None:
        yield row("p99, ms", "p99_ms", 1.15, baseline=str(rival))
    else:
        yield latency("p99, ms", "p99_ms", limits.p99_ms)
    yield latency("bystander's p99, ms", "bystander_p99_ms", limits.bystander_p99_ms)
    yield row("peak threads", "peak_threads", limits.threads)
    yield row("failed requests", "failed", 0)


def _burst() -> Row:
    with servers.start(servers.POOLWATCH) as server:
        start = time.monotonic()
        with Parked(server.port, "/work/sleep?ms=1000", 500) as requests:
            assert set(requests.statuses()) == {200}
            return Row("500 requests of 1 s at once, s", [time.monotonic() - start], at_most=1.3)


def measure(chosen: Sequence[str]) -> Iterator[Row]:
    yield _burst()
    for name in chosen:
        yield from _compare(name)
