"""A client that sends exactly the bytes that it is given."""
import contextlib
import email
import email.message
import socket
import ssl
import struct

from .ports import LOOPBACK
from .waiting import PATIENCE

HOST = f"Host: {LOOPBACK}"


def raw_request(
    target: str = "/work/noop", *fields: str, method: str = "GET", version: str = "1.1",
    host: str | None = HOST, body: bytes = b"",
) -> bytes:
    lines = [f"{method} {target} HTTP/{version}", *filter(None, [host]), *fields, "", ""]
    return "\r\n".join(lines).encode() + body


class Wire(contextlib.AbstractContextManager["Wire"]):
    """Calls chain: `wire.send(raw_request()).expect(200).closes()`."""

    def __init__(self, port: int, tls: ssl.SSLContext | None = None) -> None:
        self.socket = socket.create_connection((LOOPBACK, port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=LOOPBACK)
        self.headers = email.message.Message()
        self.body = b""
        self._input = self.socket.makefile("rb")

    def __exit__(self, *_: object) -> None:
        self._input.close()
        self.socket.close()

    def send(self, data: bytes) -> "Wire":
        with contextlib.suppress(ConnectionError, ssl.SSLEOFError):  # The server may have answered early.
            self.socket.sendall(data)
        return self

    def expect(self, status: int, has_body: bool = True) -> "Wire":
        line = self._input.readline()
        assert line.startswith(b"HTTP/1.1 %d " % status), line
        lines = []
        while (line := self._input.readline()).strip():
            lines.append(line)
        self.headers = email.message_from_bytes(b"".join(lines))
        self.body = self._input.read(int(self.headers["Content-Length"])) if has_body else b""
        return self

    def half_close(self) -> "Wire":
        socket.socket.shutdown(self.socket, socket.SHUT_WR)  # An SSLSocket's own would stop decrypting.
        return self

    def closes(self) -> None:
        with contextlib.suppress(ConnectionError):
            assert self._input.read() == b""

    def reset(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.__exit__()
