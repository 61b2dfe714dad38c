"""Steps that call a real HTTP server."""
import contextlib
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import PATIENCE, eventually, free_port

STYLES = ["await", "declared", "hidden"]


def calling(url, settings=""):
    """A route for each style, named after it."""
    return f'[upstream.prices]\nurl = "{url}"\n{settings}\n' + "".join(
        f'[[route]]\npath = "/{style}"\nsteps = [{{ call = "prices", wait = "{style}" }}]\n'
        for style in STYLES)


def answer_once(listener, reply, requests):
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as lines:
        requests.append(list(iter(lines.readline, b"\r\n")))
        connection.sendall(reply)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_every_style_reaches_a_second_daemon(start_daemon, park, host):
    upstream = start_daemon()
    daemon = start_daemon(config=calling(f"http://{host}:{upstream.port}/work/async?ms=5", 'timeout = "1m"'))
    for style in STYLES:
        assert park(daemon, f"/{style}", 10).statuses() == [200] * 10
    eventually(lambda: upstream.metrics().value("poolwatch_http_requests_total", outcome="served") == 30)


@pytest.mark.parametrize("style, blocked, is_declared", [
    ("await", 0, False), ("declared", 3, True), ("hidden", 3, False)])
def test_the_style_decides_what_the_pool_sees(start_daemon, park, style, blocked, is_declared):
    upstream = start_daemon("--shutdown-grace=0s")
    daemon = start_daemon("--policy=dotnet", "--processor-count=2", "--shutdown-grace=0s",
                          config=calling(f"{upstream.url}/work/async?ms=60000", 'timeout = "1m"'))
    park(daemon, f"/{style}", 3)
    eventually(lambda: upstream.metrics().value("dotnet_timer_count") == 3)
    metrics = eventually(daemon.metrics, lambda m: m.value("poolwatch_workers", state="blocked") == blocked)
    assert (metrics.value("poolwatch_adjustments_total", reason="cooperative_blocking") > 0) == is_declared


def test_a_slow_upstream_gives_504(start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        daemon = start_daemon("--max-threads=1", config=calling(url, 'timeout = "50ms"'))
        for style in STYLES:
            response = daemon.get(f"/{style}")
            assert response.status == 504
            assert "upstream prices: no complete answer within 50 ms" in response.text


def test_an_absent_upstream_gives_502(start_daemon):
    daemon = start_daemon(config=calling(f"http://127.0.0.1:{free_port()}/?key=hunter2"))
    for style in STYLES:
        response = daemon.get(f"/{style}")
        assert response.status == 502 and "refused" in response.text and "hunter2" not in response.text


def test_calls_share_a_connection_that_no_child_process_would_inherit(start_daemon):
    upstream = start_daemon()
    daemon = start_daemon("--io-threads=1", config=calling(f"{upstream.url}/work/noop", 'timeout = "1m"'))
    assert [daemon.get(f"/{style}").status for style in STYLES * 3] == [200] * 9
    assert upstream.metrics().value("poolwatch_http_connection_events_total", event="accepted") == 1

    for descriptor in Path(f"/proc/{daemon.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):  # The pool reads /proc meanwhile.
            flags = int(descriptor.read_text().split("flags:")[1].split()[0], 8)
            assert int(descriptor.name) <= 2 or flags & os.O_CLOEXEC


OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
REPLIES = [
    (OK + b"Content-Length: 10\r\n\r\n0123456789", 200, "ok"),
    (CHUNKED + b"2\r\nhi\r\n0\r\n\r\n", 200, "ok"),
    (b"HTTP/1.0 200 OK\r\n\r\nto the end", 200, "ok"),
    (b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", 200, "ok"),
    (b"HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n", 502, "it answered 500"),
    (b"HTTP/1.1 302 Found\r\nLocation: /there\r\nContent-Length: 0\r\n\r\n", 502, "it answered 302"),
    (OK + b"Content-Length: 11\r\n\r\n01234567890", 502, "larger than 10 bytes"),
    (CHUNKED + b"6\r\n012345\r\n5\r\n67890\r\n0\r\n\r\n", 502, "larger than 10 bytes"),
    (OK + b"\r\n01234567890", 502, "larger than 10 bytes"),
    (OK + b"Content-Length: 5\r\n\r\nhi", 502, "closed before the answer was complete"),
    (b"", 502, "closed before the answer was complete"),
    (b"-ERR unknown command\r\n\r\n", 502, "not valid HTTP"),
]


def test_each_kind_of_reply_gets_its_answer_and_the_request_changes_nothing_upstream(start_daemon):
    requests = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        authority = f"127.0.0.1:{listener.getsockname()[1]}"
        config = calling(f"http://{authority}?a=1", 'max_body_bytes = 10\ntimeout = "1m"')
        daemon = start_daemon(config=config)
        for reply, status, words in REPLIES:
            upstream = threading.Thread(target=answer_once, args=(listener, reply, requests))
            upstream.start()
            response = daemon.get("/await?b=2", headers={"Cookie": "mine"})
            upstream.join()
            assert response.status == status and words in response.text, (reply, response)
    assert requests[0] == [b"GET /?a=1 HTTP/1.1\r\n", f"Host: {authority}\r\n".encode(),
                           b"User-Agent: poolwatch\r\n"]


@pytest.mark.parametrize("end", ["closes while idle", "says 408 while idle", "closes on the next request"])
def test_a_kept_connection_that_has_ended_costs_no_call(start_daemon, end):
    reply = OK + b"Content-Length: 0\r\n\r\n"
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as clients:
        listener.settimeout(PATIENCE)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        daemon = start_daemon("--io-threads=1", config=calling(url, 'timeout = "1m"'))
        first = clients.submit(daemon.get, "/await")
        with listener.accept()[0] as kept:
            kept.recv(4096)
            kept.sendall(reply)
            assert first.result().status == 200
            if end == "closes while idle":
                kept.close()
            elif end == "says 408 while idle":
                kept.sendall(b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")
            second = clients.submit(daemon.get, "/await")
            if end == "closes on the next request":
                assert kept.recv(4096).startswith(b"GET")
                kept.close()
            answer_once(listener, reply, [])
        assert second.result().status == 200
