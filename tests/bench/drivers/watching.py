"""What it costs to be watched: a Probe for each job, and stacks with 1,000 blocked workers."""
import collections
import subprocess
from collections.abc import Iterator

from harness import BINARY

from .report import Row

BENCH = BINARY.parent / "tests/bench/poolwatch_watching_bench"


def measure(rounds: int) -> Iterator[Row]:
    values: dict[str, list[float]] = collections.defaultdict(list)
    for _ in range(rounds):
        for line in subprocess.check_output([BENCH], text=True).splitlines():
            name, value = line.split()
            values[name].append(float(value))

    for pool in "one_thread", "asio", "tbb":
        yield Row(f"probe, {pool}, ns added to a job", values[f"probe_{pool}"], at_most=100)
    for waits in "still", "changing":
        yield Row(f"stacks, {waits}, % of a core", values[f"stacks_{waits}_percent"], at_most=2)
    yield Row("stacks, first capture, ms", values["stacks_changing_first_ms"])
    yield Row("stacks, MiB", values["stacks_changing_mib"], at_most=30)
