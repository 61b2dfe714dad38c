"""One HTTP request on a connection of its own."""
import contextlib
import http.client
import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .ports import LOOPBACK
from .waiting import PATIENCE


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


def request(
    port: int,
    target: str,
    method: str = "GET",
    body: str | bytes | None = None,
    headers: Mapping[str, str] | None = None,
    host: str = LOOPBACK,
    tls: ssl.SSLContext | None = None,
) -> Response:
    """Returns whatever the status is; raises OSError if there is no answer."""
    connection = (http.client.HTTPSConnection(host, port, timeout=PATIENCE, context=tls) if tls
                  else http.client.HTTPConnection(host, port, timeout=PATIENCE))
    with contextlib.closing(connection):
        connection.request(method, target, body.encode() if isinstance(body, str) else body, headers or {})
        answer = connection.getresponse()
        return Response(answer.status, answer.headers, answer.read())


def answers(port: int, target: str, tls: ssl.SSLContext | None = None) -> bool:
    """Whether a server is there and gives 200."""
    try:
        return request(port, target, tls=tls).status == 200
    except OSError:
        return False
