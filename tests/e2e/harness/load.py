"""Many requests at once, and many over time."""
import asyncio
import collections
import contextlib
import http.client
import random
import resource
import socket
import struct
import threading
import time

from .client import Response
from .ports import LOOPBACK
from .waiting import PATIENCE


def _request_bytes(target: str) -> bytes:
    return f"GET {target} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode()


def allow_many_sockets() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _read_response(connection: socket.socket) -> Response:
    with http.client.HTTPResponse(connection) as answer:
        answer.begin()
        return Response(answer.status, answer.headers, answer.read())


class Parked:
    """Requests that have been sent, each on its own connection, and whose answers wait to be read."""

    def __init__(self, port: int, target: str, count: int) -> None:
        allow_many_sockets()
        self.sockets = [socket.create_connection((LOOPBACK, port), PATIENCE) for _ in range(count)]
        for connection in self.sockets:
            connection.sendall(_request_bytes(target))

    def __enter__(self) -> "Parked":
        return self

    def __exit__(self, *_: object) -> None:
        self.reset()

    def responses(self) -> list[Response]:
        """Waits for all of them, in the order in which they were sent."""
        return [_read_response(connection) for connection in self.sockets]

    def statuses(self) -> list[int]:
        return [response.status for response in self.responses()]

    def reset(self) -> None:
        """Drops the connections with a TCP reset."""
        while self.sockets:
            with self.sockets.pop() as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


class SteadyLoad:
    """An open loop: requests leave on schedule whether or not earlier ones were answered.

    They are evenly spaced, or with a `seed`, arrive at random.
    """

    def __init__(
        self, port: int, target: str, rate: float, seconds: float = PATIENCE, seed: int | None = None
    ) -> None:
        allow_many_sockets()
        self._random = None if seed is None else random.Random(seed)
        self.sent = 0
        # Answers by status; 0 counts the requests whose connection failed.
        self.statuses: collections.Counter[int] = collections.Counter()
        self._port = port
        self._request = _request_bytes(target)
        self._stopping = threading.Event()
        self._abandoning = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run(rate, seconds)))
        self._thread.start()

    def __enter__(self) -> "SteadyLoad":
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()

    def wait(self) -> collections.Counter[int]:
        """Lets the load run its time, and waits for every answer."""
        self._thread.join()
        return self.statuses

    def stop(self) -> collections.Counter[int]:
        """Sends no more, and waits for every answer."""
        self._stopping.set()
        return self.wait()

    def abandon(self) -> None:
        """Sends no more, and closes the connections that still wait."""
        self._abandoning.set()
        self.stop()

    async def _run(self, rate: float, seconds: float) -> None:
        due = time.monotonic()
        waiting: set[asyncio.Task[None]] = set()
        while self.sent < rate * seconds and not self._stopping.is_set():
            task = asyncio.create_task(self._ask())
            waiting.add(task)
            task.add_done_callback(waiting.discard)
            self.sent += 1
            due += self._random.expovariate(rate) if self._random else 1 / rate
            await asyncio.sleep(due - time.monotonic())
        while waiting and not self._abandoning.is_set():
            await asyncio.wait(waiting, timeout=0.05)

    async def _ask(self) -> None:
        try:
            reader, writer = await asyncio.open_connection(LOOPBACK, self._port)
            with contextlib.closing(writer):
                writer.write(self._request)
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), PATIENCE)
            self.statuses[int(head.split()[1])] += 1
        except (OSError, asyncio.IncompleteReadError):
            self.statuses[0] += 1
