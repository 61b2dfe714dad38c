"""An HTTP client that is cheap enough to send thousands of requests a second."""
import asyncio
import re

from harness.ports import LOOPBACK


class Client:
    """Reuses an idle connection to a port on loopback, and opens another when all are in use."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def succeeds(self, path: str, patience: float) -> bool:
        """Whether GET is answered with 200 within `patience` seconds."""
        try:
            return await asyncio.wait_for(self._get(path), patience)
        except (OSError, EOFError, asyncio.TimeoutError):
            return False

    async def _get(self, path: str) -> bool:
        idle = self._idle
        reader, writer = idle.pop() if idle else await asyncio.open_connection(LOOPBACK, self._port)
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if length := re.search(rb"content-length: *(\d+)", head):
            await reader.readexactly(int(length[1]))
        else:
            await reader.readuntil(b"0\r\n\r\n")
        if b"connection: close" not in head:
            idle.append((reader, writer))
        return head.split()[1] == b"200"
