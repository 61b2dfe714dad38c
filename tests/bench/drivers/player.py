"""Plays one incident against a fresh server on loopback, and tells what its clients saw.

The load is an open loop: requests leave on schedule whether or not earlier ones were answered, and
latency counts from the scheduled time. A bystander asks for /work/noop 20 times a second beside it.
A request unanswered 10 s after the load ends counts as failed, with the time that it had waited.
"""
import argparse
import asyncio
import os
import re
import threading
import time
from dataclasses import dataclass

from harness import request

from . import servers
from .client import Client

BYSTANDER_RATE = 20


@dataclass(frozen=True)
class Incident:
    path: str
    rate: float  # Requests a second.
    seconds: int = 15
    grace_seconds: int = 10

    @staticmethod
    def parse(text: str) -> "Incident":
        if text in INCIDENTS:
            return INCIDENTS[text]
        if found := re.fullmatch(r"(/\S*),([1-9]\d*),([1-9]\d*)", text):
            return Incident(found[1], int(found[2]), int(found[3]))
        raise argparse.ArgumentTypeError(f"{text} is not PATH,RATE,SECONDS or one of {', '.join(INCIDENTS)}")


INCIDENTS = {
    "async": Incident("/work/async?ms=100", 200),
    "long-running": Incident("/work/long-running?ms=100", 200),
    "sleep": Incident("/work/sleep?ms=100", 200),
    "sync-over-async": Incident("/work/sync-over-async?ms=100", 200),
    "wrapped": Incident("/work/wrapped?ms=100", 200),
    "sleep-heavy": Incident("/work/sleep?ms=400", 500),
    "sync-over-async-heavy": Incident("/work/sync-over-async?ms=400", 500),
    "sleep-short": Incident("/work/sleep?ms=5", 2000, seconds=8),
    "lock": Incident("/work/lock?ms=10", 150),
    "lock-slow": Incident("/work/lock?ms=50", 28),
    "cpu": Incident("/work/cpu?ms=10", 120 * len(os.sched_getaffinity(0))),
    "stuck": Incident("/work/sleep?ms=60000", 5),
}


@dataclass(frozen=True)
class Outcome:
    target: str
    load: str
    p50_ms: float
    p99_ms: float
    failed: int
    bystander_p99_ms: float
    peak_threads: int
    peak_queue: int
    peak_rss_mib: int
    threads_each_second: list[int]
    longest_wait_ms_each_second: list[int]  # The age of the oldest unanswered request.


@dataclass(frozen=True)
class _Request:
    due: float  # With `ended`: seconds since the load began.
    ended: float
    succeeded: bool


async def _stream(port: int, load: Incident, start: float) -> list[_Request]:
    client = Client(port)

    async def timed(due: float) -> _Request:
        succeeded = await client.succeeds(load.path, load.seconds + load.grace_seconds - due)
        return _Request(due, time.monotonic() - start, succeeded)

    tasks = []
    for index in range(int(load.rate * load.seconds)):
        due = index / load.rate
        await asyncio.sleep(start + due - time.monotonic())
        tasks.append(asyncio.create_task(timed(due)))
    return await asyncio.gather(*tasks)


async def _with_bystander(port: int, load: Incident, start: float) -> tuple[list[_Request], list[_Request]]:
    bystander = Incident("/work/noop", BYSTANDER_RATE, load.seconds, load.grace_seconds)
    return await asyncio.gather(_stream(port, load, start), _stream(port, bystander, start))


def _latency_ms(requests: list[_Request], share: float) -> float:
    latencies = sorted(each.ended - each.due for each in requests)
    return round(1e3 * latencies[int(share * (len(latencies) - 1))], 1)


def _longest_wait_ms(requests: list[_Request], second: int) -> int:
    waits = [second - each.due for each in requests if each.due <= second < each.ended]
    return round(1e3 * max(waits, default=0))


def play(incident: Incident, target: servers.Target, warm_ups: int = 1) -> Outcome:
    readings: list[tuple[float, int, int]] = []

    def record(server: servers.Server) -> None:
        for threads, queue in server.threads_and_queue():
            readings.append((time.monotonic(), threads, queue))

    with servers.start(target) as server:
        threading.Thread(target=record, args=[server], daemon=True).start()
        # The pool stays cold, but .NET gets to compile the route.
        for _ in range(warm_ups):
            request(server.port, re.sub(r"ms=[\d.]+", "ms=1", incident.path))
            time.sleep(1 / warm_ups)
        start = time.monotonic()
        load, bystander = asyncio.run(_with_bystander(server.port, incident, start))
        resident_mib = server.peak_resident_mib()
        during = [(at - start, threads, queue) for at, threads, queue in readings if at >= start]

    seconds = range(1, incident.seconds + 1)
    return Outcome(
        target=str(target),
        load=f"{incident.rate:g} requests a second to {incident.path}",
        p50_ms=_latency_ms(load, 0.5),
        p99_ms=_latency_ms(load, 0.99),
        failed=sum(not each.succeeded for each in load),
        bystander_p99_ms=_latency_ms(bystander, 0.99),
        peak_threads=max(threads for _, threads, _ in during),
        peak_queue=max(queue for _, _, queue in during),
        peak_rss_mib=int(resident_mib),
        threads_each_second=[min(during, key=lambda row: abs(row[0] - second))[1] for second in seconds],
        longest_wait_ms_each_second=[_longest_wait_ms(load, second) for second in seconds],
    )
