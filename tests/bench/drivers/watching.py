"""What it costs to be watched, by a Probe and by captures of stacks; and how soon a cause is found."""
import collections
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BINARY, SteadyLoad, eventually
from harness.examples import build_examples
from harness.orders import FAULTS, Orders
from harness.postgres import postgres

from . import servers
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
    yield Row("stacks, none blocked, % of a core", [_capturer_percent() for _ in range(rounds)], at_most=0.01)


def _capturer_percent(seconds: float = 3) -> float:
    """Of the thread that captures, in a daemon whose work computes."""
    with servers.start(servers.POOLWATCH) as server:
        tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
        [capturer] = [task for task in tasks if (task / "comm").read_text() == "pw-stacks\n"]

        def seconds_run() -> float:
            return int((capturer / "schedstat").read_text().split()[0]) / 1e9

        before = seconds_run()
        SteadyLoad(server.port, "/work/cpu?ms=2", 200, seconds).wait()
        return 100 * (seconds_run() - before) / seconds


def time_to_find(programs: Path, rounds: int) -> Iterator[Row]:
    """From the first request of a fault, in a fresh service, until `poolwatch status` has given its cause."""
    with postgres() as database:
        for fault in FAULTS:
            seconds = []
            for _ in range(rounds):
                with contextlib.ExitStack() as cleanup:
                    orders = Orders(programs, database, cleanup)
                    began = time.monotonic()
                    finding = fault(orders)
                    eventually(lambda: orders.service.run_status()[1], finding.is_in)
                    seconds.append(time.monotonic() - began)
            yield Row(f"{fault.__name__.replace('_', ' ')}, s", seconds, at_most=3)


def causes(rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from time_to_find(build_examples(Path(folder)), rounds)
