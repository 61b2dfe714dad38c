"""More requests than a route can answer, from clients that give up; and memory after a peak."""
import asyncio
import contextlib
import random
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Metrics, Parked
from harness.ports import LOOPBACK
from harness.wire import raw_request

from . import servers
from .report import Row

OVERLOAD_SECONDS = 15
CALM_SECONDS = 8  # At half the capacity.
SETTLING_SECONDS = 5  # Of the overload, and not counted.
PEAK_CONNECTIONS = 10_000


@dataclass(frozen=True)
class Load:
    name: str
    route: str  # The rest of its [[route]] table. There are 4 permits `db`.
    capacity: float  # Requests a second.
    times_capacity: float
    patience: float = 1  # Seconds until a client gives up.
    resets: bool = False  # Otherwise it closes.


@dataclass(frozen=True)
class Attempt:
    due: float
    succeeded: bool


DATABASE = 'steps = [{ permit = "db", hold = "100ms" }]'
CLOSING = Load("4 permits × 100 ms", DATABASE, 40, 2)
RESETTING = Load("4 permits × 100 ms, clients reset", DATABASE, 40, 2, resets=True)
LOADS = [
    Load("4 permits × 100 ms, `timeout = 1s`", DATABASE + '\ntimeout = "1s"', 40, 2),
    Load("4 permits × 100 ms, `timeout = 1s`", DATABASE + '\ntimeout = "1s"', 40, 5),
    CLOSING,
    RESETTING,
    Load("4 permits × 100 ms", DATABASE, 40, 5),
    Load("4 permits × 100 ms, awaited", 'steps = [{ permit = "db", hold = "100ms", wait = "await" }]', 40, 3),
    # The mean of this log-normal is 82 ms.
    Load("4 permits, median 50 ms and p99 500 ms",
         'steps = [{ permit = "db", hold = { median = "50ms", p99 = "500ms" } }]', 4 / 0.082, 3),
    Load("A lock × 20 ms, patience 0.3 s", 'steps = [{ lock = "ledger", hold = "20ms" }]', 50, 3,
         patience=0.3),
    Load("16 at once × 400 ms, patience 2 s", 'max_concurrency = 16\nsteps = [{ sleep = "400ms" }]', 40, 3,
         patience=2),
]


async def _attempt(port: int, load: Load, start: float, due: float) -> Attempt:
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    writer.write(raw_request("/route"))
    time_left = start + due + load.patience - time.monotonic()
    try:
        status_line = await asyncio.wait_for(reader.readline(), time_left)
    except (OSError, asyncio.TimeoutError):
        status_line = b""
    if load.resets:
        at_once = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
    writer.close()
    return Attempt(due, status_line.startswith(b"HTTP/1.1 200"))


async def _play(port: int, load: Load, seed: int) -> list[Attempt]:
    """Arrivals are random, and leave on schedule whether or not earlier ones were answered."""
    draws, start, due, attempts = random.Random(seed), time.monotonic(), 0.0, []
    while due < OVERLOAD_SECONDS + CALM_SECONDS:
        await asyncio.sleep(start + due - time.monotonic())
        if time.monotonic() - start - due > load.patience:
            sys.exit("The load fell behind its schedule, so the figures would mean nothing.")
        attempts.append(asyncio.create_task(_attempt(port, load, start, due)))
        due += draws.expovariate(load.capacity * (load.times_capacity if due < OVERLOAD_SECONDS else 0.5))
    return await asyncio.gather(*attempts)


def _play_all(seed: int) -> dict[Load, list[Attempt]]:
    """Side by side, each against a daemon of its own. None of them computes."""
    async def together(ports: Sequence[int]) -> list[list[Attempt]]:
        return await asyncio.gather(*(_play(port, load, seed) for port, load in zip(ports, LOADS)))

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        ports = []
        for number, load in enumerate(LOADS):
            config = Path(folder, f"{number}.toml")
            config.write_text(f'permits.db = 4\n[[route]]\npath = "/route"\n{load.route}')
            ports.append(stack.enter_context(servers.start(servers.POOLWATCH, f"--config={config}")).port)
        attempts = asyncio.run(together(ports))
    return dict(zip(LOADS, attempts))


def _percent_of_capacity(load: Load, attempts: Sequence[Attempt]) -> float:
    answered = sum(each.succeeded and SETTLING_SECONDS <= each.due < OVERLOAD_SECONDS for each in attempts)
    return 100 * answered / (OVERLOAD_SECONDS - SETTLING_SECONDS) / load.capacity


def _seconds_to_recover(attempts: Sequence[Attempt]) -> float:
    return max([0, *(each.due - OVERLOAD_SECONDS for each in attempts if not each.succeeded)])


def goodput(rounds: int) -> Iterator[Row]:
    turns = [_play_all(seed) for seed in range(rounds)]
    for load in LOADS:
        yield Row(f"{load.name}, {load.times_capacity:g} × capacity: % of it answered in time",
                  [_percent_of_capacity(load, turn[load]) for turn in turns], at_least=80)
    closing, resetting = ([_seconds_to_recover(turn[load]) for turn in turns]
                          for load in (CLOSING, RESETTING))
    yield Row("Seconds of failures after the load drops, where clients close", closing,
              {"where they reset": resetting}, at_most=3)


def _percent_returned(server: servers.Server) -> float:
    def resident() -> float:
        return Metrics(server.scrape()).value("process_resident_memory_bytes")

    idle = resident()
    for _ in range(3):
        with Parked(server.port, "/work/sleep?ms=1500", PEAK_CONNECTIONS) as clients:
            clients.statuses()
        time.sleep(4)
    peak = server.peak_resident_mib() * 2**20
    return 100 * (peak - resident()) / (peak - idle)


def memory(rounds: int) -> Iterator[Row]:
    shares = []
    for _ in range(rounds):
        with servers.start(servers.POOLWATCH, "--idle-timeout=1s", "--request-timeout=2s") as server:
            shares.append(_percent_returned(server))
    yield Row(f"Memory given back after three peaks of {PEAK_CONNECTIONS:,} connections, % of the rise",
              shares, at_least=50)
