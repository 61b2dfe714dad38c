"""A stand-in for a .NET process, which plays the streams in tests/dotnet/recorded on a diagnostics socket.

Its pool is starved for good: 24 workers are blocked, 11 of them in Routes.BlockOnTaskResult.
"""
import contextlib
import fcntl
import gzip
import itertools
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

RECORDED = Path(__file__).resolve().parents[2] / "dotnet/recorded"
LIMITS = {"DOTNET_ThreadPool_ForceMinWorkerThreads": "18", "DOTNET_ThreadPool_ForceMaxWorkerThreads": "100"}
MAGIC = b"DOTNET_IPC_V1\0"
NO_EVENTS = b"Nettrace\x14\0\0\0!FastSerialization.1\x01"


class Replay:
    """The process, seen from a test.

    `fault` is "garbage", "mute" (it never answers), "stale", "freezing" (it stops whoever starts a
    session, before it answers), or "starting" (its main thread does not rest until SIGUSR1).
    """

    def __init__(
        self, folder: Path, name: str, version: int = 9, fault: str = "", wrapper: tuple[str, ...] = ()
    ) -> None:
        self._events = folder / f"events-{time.monotonic_ns()}"
        self._events.touch()
        # A process is known by its first argument.
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(sys.executable)
        self.process = subprocess.Popen(
            [*wrapper, folder / name, "-I", __file__, str(version), fault],
            env={"TMPDIR": str(folder), "PATH": "/usr/bin", "EVENTS": str(self._events), **LIMITS},
            cwd=RECORDED, stdout=subprocess.PIPE)
        self.pid = self.process.pid

    def __enter__(self) -> "Replay":
        assert self.process.stdout and self.process.stdout.readline() == b"ready\n"
        self.pid = int(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text() or self.pid)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def sessions(self, kind: str) -> list[dict[str, Any]]:
        """Those of "counters", "stacks", "rundown" or "other" that were ever started."""
        return [event for event in self._read_events() if event.get("started") == kind]

    def open_sessions(self, kind: str = "") -> int:
        events = [event for event in self._read_events() if not kind or kind in event.values()]
        return sum(1 if "started" in event else -1 for event in events)

    def _read_events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._events.read_text().splitlines()]


def wide(text: str) -> bytes:
    return text.encode("utf-16-le")


def recorded(version: str, kind: str) -> bytes:
    stream = gzip.decompress((RECORDED / f"patient-{min(int(version), 10)}-{kind}.nettrace.gz").read_bytes())
    # A path of the same length that leads to the recorded PDB.
    return stream.replace(wide("/mnt/apps/Patient/"), wide("./" * 9))


def later(events: bytes, nanoseconds: int) -> bytes:
    """The content of an EventBlock, moved in time. Only its first event has a time of its own."""
    flags_at = struct.unpack_from("<H", events)[0]
    numbers_before = sum(count for flag, count in {1: 1, 2: 3, 4: 1, 8: 1}.items() if events[flags_at] & flag)
    leb128 = re.compile(b"[\x80-\xff]*[\x00-\x7f]")
    old = next(itertools.islice(leb128.finditer(events, flags_at + 1), numbers_before, None))
    ticks = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(old[0])) + nanoseconds
    new = bytes(ticks >> 7 * place & 0x7F | (0x80 if place < 8 else 0) for place in range(9))
    return events[:old.start()] + new + events[old.end():]


def endless_ticks(stream: bytes) -> Iterator[bytes]:
    """The stream up to its last whole tick, and then that tick again and again, as time passes."""
    starts = [match.start() for match in re.finditer(b"\x05\x05\x01.{12}[A-Za-z]+Block\x06", stream, re.S)]
    names = [wide(f"threadpool-{name}") for name in ("thread-count", "queue-length", "completed-items-count")]
    if names[0] not in stream:
        names = [wide(f"thread_pool.{name}") for name in ("thread.count", "queue.length", "work_item.count")]
    start, end = [(a, b) for a, b in itertools.pairwise(starts) if all(n in stream[a:b] for n in names)][-1]
    size_at = stream.index(b"Block\x06", start) + 6
    events = stream[end - 1 - struct.unpack_from("<I", stream, size_at)[0]:end - 1]
    offset, began = end, time.monotonic_ns()
    yield stream[:end]
    while True:
        moved = later(events, time.monotonic_ns() - began)
        head = stream[start:size_at] + struct.pack("<I", len(moved))
        yield (block := head + bytes(-(offset + len(head)) % 4) + moved + b"\x06")
        offset += len(block)


def name_thread(name: str) -> None:
    Path("/proc/thread-self/comm").write_text(name)


def wait_until_read(connection: socket.socket) -> None:
    """Or until the client has left."""
    while any(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4))):
        if select.select([connection], [], [], 0.01)[0]:
            return


class Runtime:
    """The process itself."""

    def __init__(self, version: str, fault: str, events: str) -> None:
        self._version, self._fault = version, fault
        self._events = open(events, "a", buffering=1)
        self._stops: list[threading.Event] = []

    def serve(self) -> None:
        started = Path("/proc/self/stat").read_text().rsplit(")")[-1].split()[19]
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"{os.environ['TMPDIR']}/dotnet-diagnostic-{os.getpid()}-{started}-socket"[:107])
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        threading.Thread(target=threading.Event().wait).start()  # A runtime has more than one thread.
        if self._fault != "stale":
            listener.listen()
        print("ready", flush=True)
        if self._fault not in ("mute", "stale"):
            threading.Thread(target=self._accept, args=(listener,)).start()
        while self._fault == "starting" and not signal.sigtimedwait([signal.SIGUSR1], 0.005):
            pass
        threading.Event().wait()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._answer, args=(listener.accept()[0],)).start()

    def _answer(self, connection: socket.socket) -> None:
        def reply(payload: bytes, status: int = 0) -> None:
            connection.sendall(MAGIC + struct.pack("<HBBH", 20 + len(payload), 0xFF, status, 0) + payload)

        with connection, contextlib.suppress(OSError):
            request = connection.recv(65536)
            command, payload = tuple(request[16:18]), request[20:]
            if command == (4, 4):
                texts = ["command", "Linux", "x64", "Patient", f"{self._version}.0.0+0123abc"]
                reply(bytes(24) + b"".join(struct.pack("<I", len(t) + 1) + wide(t + "\0") for t in texts))
            elif command == (2, 1):
                self._stops[struct.unpack("<Q", payload)[0]].set()
                reply(payload)
            elif command == (2, 3) or (command == (2, 4) and self._version != "8"):
                if self._fault == "freezing":
                    os.kill(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED), signal.SIGSTOP)
                self._stops.append(stop := threading.Event())
                self._trace(connection, payload, stop,
                            begin=lambda: reply(struct.pack("<Q", self._stops.index(stop))))
            else:
                reply(struct.pack("<I", 0x80131385), 0xFF)

    def _trace(
        self, connection: socket.socket, wanted: bytes, stop: threading.Event, begin: Callable[[], None]
    ) -> None:
        megabytes, _, is_rundown = struct.unpack_from("<II?", wanted)
        words = wanted.replace(b"\0", b"")
        interval = re.search(rb"IntervalSec=([\dE-]+)|RefreshInterval=([\dE-]+).*thread_pool", words)
        kinds = {"rundown": is_rundown, "counters": interval, "stacks": b"Sample" in words, "other": True}
        kind = next(kind for kind, fits in kinds.items() if fits)
        seconds = float(interval[1] or interval[2]) if interval else None
        if interval:
            # A runtime has this thread when it answers. Without it, the first tick is due in half a second.
            name_thread(".NET Counter Poller" if interval[1] else "MetricsEventSource CollectWorker")
        begin()
        self._events.write(json.dumps({"started": kind, "megabytes": megabytes, "interval": seconds}) + "\n")
        try:
            if interval:
                pieces = endless_ticks(recorded(self._version, "counters" if interval[1] else "meters"))
            else:
                pieces = iter([recorded(self._version, kind) if kind != "other" else NO_EVENTS])
            while not (interval or stop.is_set()):
                if select.select([connection], [], [], 0.01)[0]:
                    return  # The client has left.
            for number, piece in enumerate(pieces):
                connection.sendall(piece[::-1] if self._fault == "garbage" else piece)
                if interval and number == 0:
                    wait_until_read(connection)
                    name_thread("replay")  # Or the next client would join this session, which it cannot.
                if stop.wait(seconds) and interval:
                    return connection.sendall(NO_EVENTS[-1:])
        finally:
            self._events.write(json.dumps({"ended": kind}) + "\n")


if __name__ == "__main__":
    Runtime(sys.argv[1], sys.argv[2], os.environ["EVENTS"]).serve()
