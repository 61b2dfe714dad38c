"""An open loop of mixed requests on kept connections, some of which are reset before their answer."""
import asyncio
import collections
import random
import socket
import struct
import time

from harness import PATIENCE
from harness.ports import LOOPBACK
from harness.wire import raw_request

# Each target's share of the requests, in percent.
MIX = {
    "/work/sleep?ms=100": 50,
    "/work/async?ms=100": 15,
    "/work/noop": 10,
    "/work/sync-over-async?ms=100": 10,
    "/work/wrapped?ms=100": 5,
    "/work/cpu?ms=0.5": 4,
    "/work/lock?ms=1": 2,
    "/work/long-running?ms=100": 2,
    "/nowhere": 2,
}
RESET_SHARE = 0.05
RESET_AFTER_SECONDS = 0.03

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class MixedLoad:
    def __init__(self, port: int) -> None:
        # One entry a request: its status, "reset", or "failed" if its connection did.
        self.results: collections.Counter[str] = collections.Counter()
        self._port = port
        self._random = random.Random(1)
        self._free: collections.deque[Connection] = collections.deque()

    async def run(self, rate: float, seconds: float) -> None:
        start = time.monotonic()
        async with asyncio.TaskGroup() as requests:
            for number in range(int(rate * seconds)):
                await asyncio.sleep(start + number / rate - time.monotonic())
                [target] = self._random.choices(list(MIX), list(MIX.values()))
                requests.create_task(self._ask(target, self._random.random() < RESET_SHARE))
        for _, writer in self._free:
            writer.close()
            await writer.wait_closed()

    async def _ask(self, target: str, resets: bool) -> None:
        try:
            # The oldest first, so that none idles long enough for the server to close it.
            connection = (self._free.popleft() if self._free
                          else await asyncio.open_connection(LOOPBACK, self._port))
            connection[1].write(raw_request(target))
            ending = self._reset(connection[1]) if resets else self._receive(connection)
            self.results[await asyncio.wait_for(ending, PATIENCE)] += 1
        except (OSError, asyncio.IncompleteReadError):
            self.results["failed"] += 1

    async def _reset(self, writer: asyncio.StreamWriter) -> str:
        await asyncio.sleep(RESET_AFTER_SECONDS)
        at_once = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
        writer.transport.abort()
        return "reset"

    async def _receive(self, connection: Connection) -> str:
        head = (await connection[0].readuntil(b"\r\n\r\n")).decode().split()
        await connection[0].readexactly(int(head[head.index("Content-Length:") + 1]))
        self._free.append(connection)
        return head[1]
