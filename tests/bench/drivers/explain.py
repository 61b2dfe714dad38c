"""The time and memory that `explain` takes for a large trace."""
import gzip
import itertools
import os
import re
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BINARY
from harness.replay import RECORDED, later

from .report import Row

MIB = 1 << 20
RECORDED_NANOSECONDS = 3_100_000_000


def _blocks(stream: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The opening and the content of each."""
    for match in re.finditer(b"\x05\x05\x01.{12}[A-Za-z]+Block\x06", stream, re.S):
        start = match.end() + 4 + -(match.end() + 4) % 4
        yield match[0], stream[start:start + struct.unpack_from("<I", stream, match.end())[0]]


def _write_long_trace(path: Path, size: int) -> None:
    """The recorded incident again and again, and then its list of methods."""
    stream = gzip.decompress((RECORDED / "shop-9-starved.nettrace.gz").read_bytes())
    blocks = list(_blocks(stream))
    rundown = next(at for at, (_, content) in enumerate(blocks) if "Rundown".encode("utf-16-le") in content)
    with path.open("wb") as file:
        def write(part: list[tuple[bytes, bytes]], turn: int) -> None:
            for opening, content in part:
                if b"Event" in opening:
                    content = later(content, turn * RECORDED_NANOSECONDS)
                file.write(opening + struct.pack("<I", len(content)))
                file.write(bytes(-file.tell() % 4) + content + b"\x06")

        file.write(stream[:stream.index(blocks[0][0])])
        sequence_point = (b"\x05\x05\x01" + struct.pack("<III", 2, 2, 7) + b"SPBlock\x06", bytes(12))
        write(blocks[:rundown], 0)
        incident = [block for block in blocks[:rundown] if b"Metadata" not in block[0]]
        for turn in itertools.takewhile(lambda _: file.tell() < size, itertools.count(1)):
            write([sequence_point, *incident], turn)
        write(blocks[rundown:], turn)
        file.write(b"\x01")


def _explain(size: int) -> tuple[float, float]:
    """Seconds, and MiB at the peak."""
    with tempfile.TemporaryDirectory() as folder:
        _write_long_trace(Path(folder, "long.nettrace"), size)
        began = time.monotonic()
        with subprocess.Popen([BINARY, "explain", f"{folder}/long.nettrace", "--symbols", RECORDED],
                              stdout=subprocess.PIPE) as command:
            assert command.stdout and b"OrdersController.cs" in command.stdout.read()
            usage = os.wait4(command.pid, 0)[2]
        return time.monotonic() - began, usage.ru_maxrss / 1024


def measure() -> Iterator[Row]:
    small_seconds, _ = _explain(128 * MIB)
    seconds, mib = _explain(1024 * MIB)
    yield Row("A trace of 1 GiB, s", [seconds], at_most=20)
    yield Row("A trace of 1 GiB, MiB", [mib], at_most=200)
    yield Row("Eight times the trace, s", [seconds], {"128 MiB": [small_seconds]}, "128 MiB", at_most=8.8)
