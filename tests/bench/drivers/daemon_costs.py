"""Figures of the daemon alone: a scrape of a large pool, idleness, and /work/tree."""
import time
from collections.abc import Iterator

from harness import Metrics, Parked, eventually, request

from . import servers
from .report import Row

WORKERS = 1000
SCRAPES = 100


def _percent_of_a_core(server: servers.Server, seconds: float) -> float:
    before = server.cpu_seconds()
    time.sleep(seconds)
    return 100 * (server.cpu_seconds() - before) / seconds


def _cpu_ms_a_scrape(server: servers.Server, background_percent: float) -> float:
    start, before = time.monotonic(), server.cpu_seconds()
    for _ in range(SCRAPES):
        server.scrape()
    background = (time.monotonic() - start) * background_percent / 100
    return 1e3 * (server.cpu_seconds() - before - background) / SCRAPES


def scrape(rounds: int) -> Iterator[Row]:
    watching, scraping = [], []
    for _ in range(rounds):
        with servers.start(servers.POOLWATCH) as server, Parked(server.port, "/work/sleep?ms=60000", WORKERS):
            eventually(lambda: Metrics(server.scrape()).value("dotnet_thread_pool_thread_count") >= WORKERS)
            time.sleep(0.5)  # The last of them have yet to be seen asleep.
            watching.append(_percent_of_a_core(server, seconds=1))
            scraping.append(_cpu_ms_a_scrape(server, watching[-1]))
    yield Row(f"A scrape with {WORKERS:,} workers, ms of CPU", scraping, at_most=5)
    yield Row(f"Watching {WORKERS:,} blocked workers, % of a core", watching, at_most=5)


def idle(rounds: int) -> Iterator[Row]:
    with servers.start(servers.POOLWATCH) as server:
        time.sleep(1)
        shares = [_percent_of_a_core(server, seconds=3) for _ in range(rounds)]
    yield Row("An idle daemon, % of a core", shares, at_most=0.2)


def tree(rounds: int) -> Iterator[Row]:
    def nodes_a_second(mode: str) -> float:
        walk = request(server.port, f"/work/tree?mode={mode}&parallelism=5&ms=1").json()
        return float(1e3 * walk["nodes"] / walk["elapsed_ms"])

    with servers.start(servers.POOLWATCH) as server:
        block, loop = zip(*[(nodes_a_second("block"), nodes_a_second("parallel")) for _ in range(rounds)])
    baseline = "parallel_for_each"
    yield Row("ActionBlock on a tree, nodes a second", block, {baseline: loop}, baseline, at_least=3.5)
