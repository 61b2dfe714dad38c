"""The pool without the daemon, beside .NET's pool, oneTBB and asio::thread_pool."""
import collections
import statistics
import subprocess
from collections.abc import Iterator

from harness import BINARY

from . import peer
from .report import Row

BENCH = str(BINARY.parent / "tests/bench/poolwatch_bench")
TBB, ASIO = "oneTBB", "asio::thread_pool"

Timings = dict[str, dict[str, list[float]]]  # Nanoseconds, by measure and contender.


def _take_turns(rounds: int) -> Timings:
    commands = {"poolwatch": [BENCH, "poolwatch"], TBB: [BENCH, "tbb"], ASIO: [BENCH, "asio"]}
    if dotnet := peer.command():
        commands[peer.NAME] = [*dotnet, "micro"]
    timings: Timings = collections.defaultdict(lambda: collections.defaultdict(list))
    for _ in range(rounds):
        for contender, command in commands.items():
            for line in subprocess.check_output(command, text=True).splitlines():
                name, nanoseconds = line.split()
                timings[name][contender].append(float(nanoseconds))
    return timings


def measure(rounds: int) -> Iterator[Row]:
    peers = _take_turns(rounds)
    ours = {name: timings.pop("poolwatch") for name, timings in peers.items()}

    for name in ("external_submit", "nested_spawn", "fork_join"):
        fastest, _ = min(peers[name].items(), key=lambda entry: statistics.median(entry[1]))
        yield Row(f"{name}, ns", ours[name], peers[name], fastest, at_most=0.8)
    for name, baseline, ratio in (("action_block_tree", peer.NAME, 0.5), ("idle_start", ASIO, 1)):
        yield Row(f"{name}, ns", ours[name], peers[name], baseline, at_most=ratio)
    for name, plain in (("queue_depth_10x", "queue_depth_1x"), ("lanes_100", "lanes_1")):
        yield Row(f"{name}, ns", ours[name], {plain: ours[plain]}, plain, at_most=1.2)
    yield Row("cold_burst, s", [ns / 1e9 for ns in ours["cold_burst"]], at_most=1.3)
    yield Row("watch_blocked, % of a core", [ns / 1e7 for ns in ours["watch_blocked"]], at_most=5)
