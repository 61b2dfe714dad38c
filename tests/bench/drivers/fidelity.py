"""How the `dotnet` policy grows beside the real runtime. Hill climbing is random, so each has many runs.

What hill climbing has seen before the incident steers it for many seconds, so the runs begin with 1 to 10
requests. The servers mostly sleep, so several of both kinds run side by side.
"""
import dataclasses
import multiprocessing
from collections.abc import Iterator, Sequence

from . import player, servers
from .report import Row

RUNS = 10
SIDE_BY_SIDE = 5
OURS = servers.Target("poolwatch", {"policy": "dotnet"})


def _compare(name: str) -> Iterator[Row]:
    incident = dataclasses.replace(player.INCIDENTS[name], grace_seconds=0)
    runs = [(incident, target, run + 1) for run in range(RUNS) for target in (OURS, servers.ASPNET)]
    with multiprocessing.Pool(SIDE_BY_SIDE) as processes:
        outcomes = processes.starmap(player.play, runs, chunksize=1)
    ours, theirs = outcomes[::2], outcomes[1::2]
    peer = str(servers.ASPNET)
    for second in range(5, incident.seconds + 1, 5):
        yield Row(f"{name}: threads at {second} s", [run.threads_each_second[second - 1] for run in ours],
                  {peer: [run.threads_each_second[second - 1] for run in theirs]}, peer)
    sent = incident.rate * incident.seconds
    yield Row(f"{name}: answered, %", [100 - 100 * run.failed / sent for run in ours],
              {peer: [100 - 100 * run.failed / sent for run in theirs]}, peer)


def measure(incidents: Sequence[str]) -> Iterator[Row]:
    if servers.ASPNET.available():
        for name in incidents:
            yield from _compare(name)
