"""The recording's size and speed, on generated days of one busy source."""
import subprocess
import tempfile
from collections.abc import Iterator

from harness import BINARY

from .report import Row


def measure() -> Iterator[Row]:
    for days in 7, 70:
        with tempfile.TemporaryDirectory() as folder:
            output = subprocess.check_output(
                [BINARY.parent / "tests/bench/poolwatch_recording_bench", folder, str(days)], text=True)
        values = {name: float(value) for name, value in map(str.split, output.splitlines())}
        yield Row(f"{days} days, MiB at the most", [values["mib"]], at_most=100 * days / 7)
        yield Row(f"{days} days, slowest of 201 ranges, ms", [values["slowest_ms"]], at_most=200)
