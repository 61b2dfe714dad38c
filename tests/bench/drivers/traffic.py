"""The adaptive pool beside a fixed one of the right size, under random arrivals that change."""
import asyncio
import collections
import contextlib
import math
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Metrics

from . import servers
from .client import Client
from .report import Row

PROCESSORS = len(os.sched_getaffinity(0))
SECONDS = 12
CHANGE_AT = 4
GRACE_SECONDS = 2
ROUTES = 200
CONFIG = ('permits.db = 10\n[[route]]\npath = "/mixed"\nsteps = [{ sleep = "50ms" }, { compute = "10ms" }]\n'
          + "".join(f'[[route]]\npath = "/db/{n}"\nsteps = [{{ permit = "db", hold = "50ms" }}]\n'
                    for n in range(ROUTES)))


@dataclass(frozen=True)
class Stream:
    rate: float
    path: Callable[[random.Random], str]
    start: float = 0
    end: float = SECONDS
    is_judged: bool = False  # Its requests make the p99.


def _always(path: str) -> Callable[[random.Random], str]:
    return lambda _: path


def _fixed(threads: int) -> servers.Target:
    return servers.Target("poolwatch", {"min": str(threads), "max-threads": str(threads)})


def _behind_one_database(routes: int) -> list[Stream]:
    return [Stream(400, lambda dice: f"/db/{dice.randrange(routes)}"),
            Stream(50, _always("/work/sleep?ms=100"), is_judged=True)]


HIT, MISS = _always("/work/sleep?ms=1"), _always("/work/sleep?ms=500")
STEP_UP = [Stream(20, MISS, end=CHANGE_AT), Stream(400, MISS, start=CHANGE_AT, is_judged=True)]
COLD_CACHE = [Stream(294, HIT, end=CHANGE_AT), Stream(6, MISS, end=CHANGE_AT),
              Stream(120, HIT, start=CHANGE_AT, is_judged=True), Stream(180, MISS, start=CHANGE_AT)]
BELOW_CAPACITY = [Stream(70 * PROCESSORS, _always("/mixed"), is_judged=True)]
ABOVE_CAPACITY = [Stream(140 * PROCESSORS, _always("/mixed")),
                  Stream(20, _always("/work/noop"), is_judged=True)]


async def _p99_ms(port: int, streams: Sequence[Stream], seed: int) -> float:
    """Requests leave on schedule, and latency counts from then."""
    dice, schedule = random.Random(seed), []
    for stream in streams:
        due = stream.start
        while (due := due + dice.expovariate(stream.rate)) < stream.end:
            schedule.append((due, stream.path(dice), stream.is_judged))
    client, start, judged = Client(port), time.monotonic(), []

    async def send(due: float, path: str, is_judged: bool) -> None:
        succeeded = await client.succeeds(path, SECONDS + GRACE_SECONDS - due)
        if is_judged:
            judged.append(time.monotonic() - start - due if succeeded else math.inf)

    async with asyncio.TaskGroup() as requests:
        for due, path, is_judged in sorted(schedule):
            await asyncio.sleep(start + due - time.monotonic())
            requests.create_task(send(due, path, is_judged))
    return 1e3 * sorted(judged)[int(0.99 * (len(judged) - 1))]


Contender = tuple[servers.Target, Sequence[Stream]]


def _play(contenders: Sequence[Contender], seed: int) -> list[tuple[float, float]]:
    """Side by side, each on a cold daemon. Gives the p99 and the most threads."""
    async def together(started: Sequence[servers.Server]) -> list[float]:
        return await asyncio.gather(
            *(_p99_ms(server.port, streams, seed) for server, (_, streams) in zip(started, contenders)))

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        config = Path(folder, "routes.toml")
        config.write_text(CONFIG)
        started = [stack.enter_context(servers.start(target, f"--config={config}", is_apart=True))
                   for target, _ in contenders]
        p99s = asyncio.run(together(started))
        # No thread has yet been idle for long enough to retire.
        threads = [Metrics(server.scrape()).value("dotnet_thread_pool_thread_count") for server in started]
    return list(zip(p99s, threads))


def _compare(ours: Contender, other: Contender, rounds: int, in_turn: bool = False) -> dict[str, list[float]]:
    figures = collections.defaultdict(list)
    for seed in range(rounds):
        results = _play([ours], seed) + _play([other], seed) if in_turn else _play([ours, other], seed)
        for whose, (p99, threads) in zip(("our", "other"), results):
            figures[f"{whose} p99"].append(p99)
            figures[f"{whose} threads"].append(threads)
    return figures


def _row(measure: str, found: dict[str, list[float]], figure: str, peer: str = "fixed", *,
         times: float | None = None, plus: float | None = None, at_most: float | None = None) -> Row:
    """The bound is `times` the peer's figure, the peer's `plus` so much, or `at_most`."""
    others = found[f"other {figure}"]
    bound = times or at_most or (None if plus is None else round(sorted(others)[len(others) // 2] + plus))
    return Row(measure, found[f"our {figure}"], {peer: others}, peer if times else None, at_most=bound)


def measure(rounds: int) -> Iterator[Row]:
    adaptive = servers.POOLWATCH
    found = _compare((adaptive, STEP_UP), (_fixed(400), STEP_UP), rounds)
    yield _row("20 to 400 a second of 500 ms: p99, ms", found, "p99", times=1.25)
    yield _row("The same: threads", found, "threads", times=1.5)

    found = _compare((adaptive, COLD_CACHE), (_fixed(400), COLD_CACHE), rounds)
    yield _row("Misses go from 2% to 60%: p99 of a hit, ms", found, "p99", plus=50)

    right_size = _fixed(8 * PROCESSORS)
    found = _compare((adaptive, BELOW_CAPACITY), (right_size, BELOW_CAPACITY), rounds, in_turn=True)
    yield _row("Sleep, then compute, at 70% CPU: p99, ms", found, "p99", times=1.5)

    found = _compare((adaptive, ABOVE_CAPACITY), (right_size, ABOVE_CAPACITY), rounds, in_turn=True)
    yield _row("Sleep, then compute, at 140% CPU: a bystander's p99, ms", found, "p99", plus=25)
    yield _row("The same: threads", found, "threads", at_most=24 * PROCESSORS)

    found = _compare((adaptive, _behind_one_database(ROUTES)), (adaptive, _behind_one_database(1)), rounds)
    yield _row(f"{ROUTES} routes overload 10 connections: another's p99, ms", found, "p99", "one route",
               times=1.5)
    yield _row("The same: threads", found, "threads", "one route", at_most=256)
