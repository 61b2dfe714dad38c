"""How soon `relieve` drains a backlog, what it costs where it cannot help, and whether it always ends."""
import asyncio
import contextlib
import math
import os
import random
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import SteadyLoad, eventually, request
from harness.dotnet import VERSIONS, Service, container
from harness.relief import Reliever

from .client import Client
from .report import Row

LOADS = [(route, rate, ms) for route in ("sleep", "result") for rate, ms in ((200, 100), (500, 400))]
STARVED_SECONDS = 4
PATIENCE = 12
BEST_MINIMUM = 300
ORIGINAL_MINIMUM = 2
CHAOS_ROUNDS = 500


@dataclass(frozen=True)
class Place:
    version: int
    is_contained: bool = False  # In pid and mount namespaces of its own, with a read-only root.

    def __str__(self) -> str:
        return f".NET {self.version}{', contained' if self.is_contained else ''}"

    @contextlib.contextmanager
    def service(self, path: str, threads: Sequence[int] = ()) -> Iterator[Service]:
        """It has served `path` once."""
        wrapper, root = (container(user=1654), Path("/mnt")) if self.is_contained else ([], None)
        with tempfile.TemporaryDirectory() as folder, \
                Service(Path(folder), self.version, threads=threads, wrapper=wrapper, root=root) as service:
            request(service.port, path)
            yield service


PLACES = [*map(Place, VERSIONS), *([Place(9, is_contained=True)] if os.geteuid() == 0 else [])]


async def _play(
    port: int, path: str, spells: Sequence[tuple[float, float]], seed: int
) -> list[tuple[float, float]]:
    """Random arrivals at each (rate, seconds) in turn. Gives when each request was due, and was answered."""
    dice, client, times = random.Random(seed), Client(port), []

    async def send(due: float) -> None:
        succeeded = await client.succeeds(path, PATIENCE)
        times.append((due, time.monotonic() if succeeded else math.inf))

    end = time.monotonic()
    async with asyncio.TaskGroup() as requests:
        for rate, seconds in spells:
            due, end = end, end + seconds
            while (due := due + dice.expovariate(rate)) < end:
                await asyncio.sleep(due - time.monotonic())
                requests.create_task(send(due))
    return times


def _seconds_to_drain(place: Place, route: str, rate: int, ms: int, seed: int) -> float:
    """From the start of the command until every request that was then waiting has its answer."""
    path = f"/{route}?ms={ms}"
    with place.service(path) as service, ThreadPoolExecutor() as threads:
        load = threads.submit(
            lambda: asyncio.run(_play(service.port, path, [(rate, STARVED_SECONDS + 4)], seed)))
        time.sleep(STARVED_SECONDS)
        commanded = time.monotonic()
        with Reliever(service.pid):
            return max(answered for due, answered in load.result() if due < commanded) - commanded


def drain(rounds: int, places: Sequence[Place] = PLACES) -> Iterator[Row]:
    for place in places:
        for route, rate, ms in LOADS:
            seconds = [_seconds_to_drain(place, route, rate, ms, seed) for seed in range(rounds)]
            yield Row(f"{place}, {route}, {rate} a second × {ms} ms: drained after, s", seconds, at_most=3)


@contextlib.contextmanager
def _relieved(service: Service) -> Iterator[None]:
    with Reliever(service.pid) as reliever:
        reliever.wait_for("Managing its minimum")
        yield


def _after_step(service: Service, path: str, seed: int) -> tuple[float, float]:
    """The p99 in ms, and the threads, of which none has been idle for long enough to end."""
    stepped = time.monotonic() + 2
    times = asyncio.run(_play(service.port, path, [(20, 2), (400, 7)], seed))
    latencies = sorted(answered - due for due, answered in times if due >= stepped)
    return 1e3 * latencies[int(0.99 * (len(latencies) - 1))], service.truth()["threads"]


def step(rounds: int, places: Sequence[Place] = PLACES) -> Iterator[Row]:
    for place in places:
        for route in "sleep", "result":
            path, ours, best = f"/{route}?ms=500", [], []
            for seed in range(rounds):
                with place.service(path) as service, _relieved(service):
                    ours.append(_after_step(service, path, seed))
                with place.service(path, threads=[BEST_MINIMUM]) as service:
                    best.append(_after_step(service, path, seed))
            peer = f"minimum {BEST_MINIMUM}"
            for index, (figure, bound) in enumerate([("p99, ms", 1.1), ("threads", 1.5)]):
                yield Row(f"{place}, {route}, 20 to 400 a second × 500 ms: {figure}",
                          [one[index] for one in ours], {peer: [one[index] for one in best]}, peer,
                          at_most=bound)


async def _answers_a_second(port: int, path: str, seconds: float) -> float:
    """Of 100 clients that each ask again when they have their answer."""
    client, end, answers = Client(port), time.monotonic() + seconds, 0

    async def keep_asking() -> None:
        nonlocal answers
        while time.monotonic() < end:
            succeeded = await client.succeeds(path, PATIENCE)
            answers += succeeded and time.monotonic() < end

    await asyncio.gather(*(keep_asking() for _ in range(100)))
    return answers / seconds


def no_help(rounds: int, places: Sequence[Place] = PLACES) -> Iterator[Row]:
    for place in places:
        for name, path in ("CPU-bound", "/cpu?ms=5"), ("a lock convoy", "/lock?ms=5"):
            ours, alone = [], []
            for _ in range(rounds):
                with place.service(path) as service, _relieved(service):
                    ours.append(asyncio.run(_answers_a_second(service.port, path, 4)))
                with place.service(path) as service:
                    alone.append(asyncio.run(_answers_a_second(service.port, path, 4)))
            yield Row(f"{place}, {name}: requests a second", ours, {"no relief": alone}, "no relief",
                      at_least=0.97)


def _chaos_on(place: Place, rounds: int) -> tuple[int, list[float]]:
    """Gives the requests that were lost, and the seconds after each signal until the minimum was back."""
    dice, path, restored_after = random.Random(str(place)), "/result?ms=100", []
    with place.service(path) as service, SteadyLoad(service.port, path, 20, seconds=3600, seed=1) as load:
        for _ in range(rounds):
            with Reliever(service.pid) as reliever:
                time.sleep(dice.uniform(0.02, 1.5))
                reliever.process.send_signal(dice.choice([signal.SIGKILL, signal.SIGSTOP, signal.SIGINT]))
                signalled = time.monotonic()
                time.sleep(0.1)  # A command that was on its way may still raise the minimum.
                eventually(service.truth, lambda truth: truth["min"] == ORIGINAL_MINIMUM)
                restored_after.append(time.monotonic() - signalled)
                if dice.random() < 0.5:
                    reliever.process.send_signal(signal.SIGCONT)
                    reliever.process.terminate()
                    reliever.wait()
        statuses = load.stop()
        assert service.process.poll() is None, f"{place} has crashed"
        eventually(service.truth, lambda truth: truth["min"] == ORIGINAL_MINIMUM)
    return load.sent - statuses[200], restored_after


def chaos(rounds: int = CHAOS_ROUNDS, places: Sequence[Place] = PLACES) -> Iterator[Row]:
    """The places share the rounds, side by side. A crash, or a minimum that stays, stops the benchmark."""
    with ThreadPoolExecutor(len(places)) as threads:
        outcomes = list(threads.map(lambda place: _chaos_on(place, math.ceil(rounds / len(places))), places))
    what = f"{rounds} rounds of start, kill, freeze and end"
    yield Row(f"{what}: lost requests", [sum(lost for lost, _ in outcomes)], at_most=0)
    yield Row(f"{what}: longest until the minimum is back, s", [max(max(times) for _, times in outcomes)],
              at_most=3)


def measure(rounds: int) -> Iterator[Row]:
    yield from drain(rounds)
    yield from step(rounds)
    yield from no_help(rounds)
    yield from chaos()
