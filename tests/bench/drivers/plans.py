"""Checks `poolwatch plan` against real ASP.NET Core doing the work that a model describes.

Each trial is a fresh server, a few requests that let .NET compile, and 20 s of random arrivals in an open
loop. Servers that only wait use next to no CPU, so a model's trials run side by side. Where a model
computes, each server has processors of its own, and only as many run at once as that allows.
"""
import argparse
import asyncio
import contextlib
import itertools
import math
import os
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness import request

from . import servers
from .client import Client
from .models import Model, Plan
from .report import markdown

TARGETS_MS = {
    "sleep": 500, "sync-over-async": 500, "heavy-tail": 1000, "connection-pool": 500, "lock": 500,
    "mix-with-cpu": 500,
}
SECONDS = 20
GRACE_SECONDS = 2
SERVERS_A_PROCESSOR = 2  # With more, they pause each other while they compile.
# Where the real service is tried, as shares of `breaks_at`. That is within 20% of the truth if the service
# holds at the second and breaks at the last but one.
SHARES_OF_BREAK = (0.7, 1 / 1.2, 0.95, 1.05, 1 / 0.8, 1.5)
HEADINGS = ["Model", "Target", "Advised", "p99 with it", "p99 with half", "breaks_at", "Bottleneck",
            "Really breaks", "Result"]


@dataclass(frozen=True)
class Trial:
    min_threads: int
    traffic: float = 1


def names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(TARGETS_MS):
        raise argparse.ArgumentTypeError(f"no model {min(unknown)}; there are {', '.join(TARGETS_MS)}")
    return text.split(",")


async def _p99_ms(port: int, model: Model, trial: Trial) -> float:
    """Infinite if more than 1% of the requests go unanswered."""
    client, dice, start = Client(port), random.Random(repr(trial)), time.monotonic()

    async def latency(path: str, due: float) -> float:
        succeeded = await client.succeeds(path, SECONDS + GRACE_SECONDS - due)
        return time.monotonic() - start - due if succeeded else math.inf

    paths, rates = list(model.rates), list(model.rates.values())
    tasks, due = [], 0.0
    while (due := due + dice.expovariate(sum(rates) * trial.traffic)) < SECONDS:
        await asyncio.sleep(start + due - time.monotonic())
        tasks.append(asyncio.create_task(latency(dice.choices(paths, rates)[0], due)))
    latencies: list[float] = sorted(await asyncio.gather(*tasks))
    return 1e3 * latencies[int(0.99 * (len(latencies) - 1))]


@contextlib.contextmanager
def _children_on(processors: set[int]) -> Iterator[None]:
    ours = os.sched_getaffinity(0)
    os.sched_setaffinity(0, processors)
    try:
        yield
    finally:
        os.sched_setaffinity(0, ours)


def _side_by_side(model: Model, trials: Sequence[Trial], places: Sequence[set[int]]) -> list[float]:
    async def play(ports: list[int]) -> list[float]:
        return await asyncio.gather(*(_p99_ms(port, model, trial) for port, trial in zip(ports, trials)))

    with contextlib.ExitStack() as running:
        ports = []
        for trial, processors in zip(trials, places):
            target = servers.Target("aspnet", {"min": str(trial.min_threads)})
            with _children_on(processors):
                ports.append(running.enter_context(servers.start(target, model.for_peer())).port)
        for path, port in itertools.product(model.rates, ports):
            request(port, path)
        time.sleep(1)
        p99s = asyncio.run(play(ports))
    return p99s


def _run(model: Model, trials: Sequence[Trial]) -> list[float]:
    ours = sorted(os.sched_getaffinity(0))
    shares = [set(group) for group in zip(*[iter(ours)] * model.processors)]
    places = shares if model.computes() else [set(ours)] * (SERVERS_A_PROCESSOR * len(ours))
    return [p99 for first in range(0, len(trials), len(places))
            for p99 in _side_by_side(model, trials[first:first + len(places)], places)]


def row(name: str, target_ms: int, plan: Plan, p99s_ms: Sequence[float]) -> list[str]:
    """`p99s_ms` are with the advised minimum, with half of it, and at each of SHARES_OF_BREAK."""
    advised, half, *rising = p99s_ms
    held = len(list(itertools.takewhile(lambda p99: p99 <= target_ms, rising)))
    bounds = ["0", *(f"{plan.breaks_at * share:.2f}" for share in SHARES_OF_BREAK), "more"]
    misses = [miss for miss, is_missed in {
        "target": advised > target_ms,
        "half": plan.bottleneck == "threads" and half <= target_ms,
        "breaks_at": not 2 <= held <= len(rising) - 2,
    }.items() if is_missed]

    def shown(p99: float) -> str:
        return "unanswered" if math.isinf(p99) else f"{p99:,.0f} ms"

    return [name, f"{target_ms:,} ms", str(plan.min_threads), shown(advised), shown(half),
            f"{plan.breaks_at:.2f}", plan.bottleneck, f"{bounds[held]} to {bounds[held + 1]}",
            f"MISSED: {', '.join(misses)}" if misses else "met"]


def check(chosen: Sequence[str]) -> str:
    rows = [HEADINGS]
    for name in chosen if servers.ASPNET.available() else ():
        model = Model(name, TARGETS_MS[name])
        plan = model.plan()
        trials = [Trial(plan.min_threads), Trial(max(plan.min_threads // 2, 1)),
                  *(Trial(plan.min_threads, plan.breaks_at * share) for share in SHARES_OF_BREAK)]
        rows.append(row(name, model.target_ms, plan, _run(model, trials)))
    return markdown(rows)
