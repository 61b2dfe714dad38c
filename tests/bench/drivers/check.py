"""What `check` adds to the time of `dotnet test`, and whether its memory grows with the run."""
import subprocess
import time
from collections.abc import Iterator, Sequence

from harness import BINARY
from harness.check import dotnet_test, sdk_variables
from harness.program import environment

from .report import Row
from .servers import peak_resident_mib

SHORT, LONG = 8, 40


def _run(command: Sequence[str], turns: int) -> tuple[float, float]:
    """Its seconds, and the most MiB that its first process took."""
    variables = environment({**sdk_variables(), "TURNS": str(turns), "SKIP": "CallsCodeThatBlocks"})
    start, mib = time.monotonic(), 0.0
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            mib = _peak_mib(process.pid, mib)
            time.sleep(0.02)
    assert process.returncode == 0, f"{command} exited with {process.returncode}"
    return time.monotonic() - start, mib


def _peak_mib(pid: int, before: float) -> float:
    try:
        return peak_resident_mib(pid)
    except (OSError, IndexError):
        return before  # It has just ended.


def measure(rounds: int) -> Iterator[Row]:
    checked = [str(BINARY), "check", "--", *dotnet_test()]
    mib = {}
    for turns, name in (0, "Three quick tests"), (SHORT, "A short run"), (LONG, "A run five times as long"):
        pairs = [(_run(checked, turns), _run(dotnet_test(), turns)) for _ in range(rounds)]
        mib[turns] = [ours[1] for ours, _ in pairs]
        yield Row(f"{name}, s less one", [ours[0] - 1 for ours, _ in pairs],
                  {"alone": [alone[0] for _, alone in pairs]}, "alone", at_most=1.5)
    yield Row("Our memory in the long run, MiB", mib[LONG], {"short": mib[SHORT]}, "short", at_most=1.1)
