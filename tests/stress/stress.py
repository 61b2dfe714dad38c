#!/usr/bin/python3
"""Holds a daemon of its own under idle connections, then under a long mixed load with resets.

Checks that memory, threads and descriptors stay bounded, that every request is accounted for, and that every
scrape is quick. Exits 1 if any check fails. POOLWATCH names the program; the default is build/poolwatch.
"""
import argparse
import asyncio
import contextlib
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Daemon, Parked, eventually, request  # noqa: E402
from mixed_load import MixedLoad  # noqa: E402

REQUESTS = "poolwatch_http_requests_total"
KIB_A_CONNECTION = 6
SCRAPE_SECONDS = 0.1
# The history is still filling, and the pool's threads come and go.
MEMORY_DRIFT = 1.1

failures: list[str] = []


def check(holds: bool, finding: str) -> None:
    print("ok  " if holds else "FAIL", finding, flush=True)
    if not holds:
        failures.append(finding)


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def count(pid: int, entries: str) -> int:
    return len(os.listdir(f"/proc/{pid}/{entries}"))


def scrape_until_told(admin_port: int, pipe: Connection) -> None:
    """Sends back how long each scrape took; one that failed took for ever."""
    times = []
    while not pipe.poll(0.25):
        start = time.monotonic()
        try:
            succeeded = request(admin_port, "/metrics").status == 200
        except OSError:
            succeeded = False
        times.append(time.monotonic() - start if succeeded else float("inf"))
    pipe.send(times)


@contextlib.contextmanager
def scraped_daemon() -> Iterator[Daemon]:
    """The scraper is a process, so that its times do not include waiting for this one's interpreter."""
    ours, theirs = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "--log-level=error") as daemon:
        scraper = multiprocessing.Process(
            target=scrape_until_told, args=(daemon.admin_port, theirs), daemon=True)
        scraper.start()
        daemon.get("/work/noop")
        time.sleep(1)
        yield daemon
        ours.send("stop")
        times = ours.recv()
        slowest = max(times)
        check(slowest < SCRAPE_SECONDS, f"the slowest of {len(times)} scrapes took {slowest * 1000:.1f} ms")


def check_idle_connections(connections: int) -> float:
    """Returns what one costs, in KiB. Each has been served once."""
    with scraped_daemon() as daemon, contextlib.ExitStack() as idle:
        before = resident_kib(daemon.pid)
        for opened in range(0, connections, 100):
            idle.enter_context(Parked(daemon.port, "/work/noop", min(100, connections - opened))).statuses()
        time.sleep(1)
        each = (resident_kib(daemon.pid) - before) / connections
        is_open = daemon.metrics().value("poolwatch_http_connections") == connections
        check(is_open and each <= KIB_A_CONNECTION, f"{connections} idle connections: {each:.2f} KiB each")
    return each


async def watch_memory(pid: int, load: asyncio.Task[None]) -> list[int]:
    """One reading a second."""
    readings = []
    while not (await asyncio.wait([load], timeout=1))[0]:
        readings.append(resident_kib(pid))
        if len(readings) % 30 == 0:
            print(f"     {len(readings)} s: {readings[-1]} KiB, {count(pid, 'task')} threads", flush=True)
    load.result()
    return readings


def check_back_at_idle(pid: int, entries: str, name: str, idle: int) -> None:
    with contextlib.suppress(AssertionError):
        eventually(lambda: count(pid, entries) <= idle)
    level = min(count(pid, entries) for _ in range(100))  # A scrape holds a descriptor for a moment.
    check(level <= idle, f"{level} {name} afterwards, and {idle} when idle")


def check_mixed_load(rate: float, seconds: int, warm_up: int) -> None:
    with scraped_daemon() as daemon:
        before = daemon.metrics()
        # The workers that the minimum covers start on demand, and then stay.
        unstarted = before.value("poolwatch_min_threads") - before.value("poolwatch_threads")
        idle_threads = count(daemon.pid, "task") + int(unstarted)
        idle_descriptors = count(daemon.pid, "fd")

        load = MixedLoad(daemon.port)
        with asyncio.Runner() as runner:
            running = runner.get_loop().create_task(load.run(rate, seconds))
            memory = runner.run(watch_memory(daemon.pid, running))[warm_up:]
        check(load.results.keys() <= {"200", "404", "reset"}, f"the client saw {dict(load.results)}")

        eventually(lambda: daemon.metrics().value("poolwatch_http_active_requests") == 0)
        counted = daemon.metrics().total(REQUESTS) - before.total(REQUESTS)
        check(counted == load.results.total(), f"{load.results.total()} requests, {counted:.0f} counted")

        window = max(len(memory) // 5, 1)
        early, late = statistics.median(memory[:window]), statistics.median(memory[-window:])
        check(late <= early * MEMORY_DRIFT, f"{early:.0f} KiB after the warm-up, {late:.0f} at the end")
        check_back_at_idle(daemon.pid, "task", "threads", idle_threads)
        check_back_at_idle(daemon.pid, "fd", "descriptors", idle_descriptors)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--connections", type=int, default=10_000, help="idle ones; a tenth is tried too")
    parser.add_argument("--rate", type=float, default=2000, help="requests a second")
    parser.add_argument("--seconds", type=int, default=600, help="of mixed load")
    parser.add_argument("--warm-up", type=int, default=60, help="seconds before memory must be flat")
    options = parser.parse_args()
    if options.connections < 10 or options.rate < 1 or not 0 <= options.warm_up < options.seconds - 1:
        parser.error("give at least 10 connections, a rate of 1, and 2 seconds more than the warm-up")

    few, many = check_idle_connections(options.connections // 10), check_idle_connections(options.connections)
    check(many <= 1.25 * few, "ten times the connections cost no more than in proportion")
    check_mixed_load(options.rate, options.seconds, options.warm_up)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
