"""The limits on size and time that both ports hold their clients to."""
import select
import socket

import pytest

from harness import eventually, free_port
from harness.wire import Wire, raw_request


@pytest.fixture(params=["work", "admin"])
def connect(request, start_daemon, cleanup):
    """connect("read-timeout=1s") sets that limit on one port, and gives a wire to it and a good target."""
    def start(*limits):
        is_admin = request.param == "admin"
        daemon = start_daemon(*[("--admin-" if is_admin else "--") + limit for limit in limits])
        wire = cleanup.enter_context(Wire(daemon.admin_port if is_admin else daemon.port))
        return wire, "/healthz" if is_admin else "/work/noop"
    return start


def test_header_size(connect):
    wire, target = connect("max-header-bytes=1024")
    wire.send(raw_request(target, "A: " + "a" * 900)).expect(200)
    wire.send(raw_request(target, "A: " + "a" * 1024)).expect(431).closes()


def test_body_size(connect):
    wire, target = connect("max-body-bytes=10")
    wire.send(raw_request(target, "Content-Length: 10", body=b"0123456789")).expect(200)
    wire.send(raw_request(target, "Content-Length: 11")).expect(413).closes()


def test_trickling_does_not_extend_the_read_timeout(connect):
    wire, target = connect("read-timeout=300ms")
    wire.send(raw_request(target)[:-2])
    eventually(lambda: select.select([wire.send(b"A: b\r\n").socket], [], [], 0)[0])
    wire.expect(408).closes()


def test_an_idle_connection_is_closed(connect):
    wire, _ = connect("keep-alive-timeout=300ms")
    wire.closes()


def test_a_client_that_never_reads_is_dropped(connect):
    wire, _ = connect("write-timeout=300ms")
    requests = raw_request("/") * 100  # The dashboard, or a 404.
    with pytest.raises(ConnectionError):
        for _ in range(100_000):
            wire.socket.sendall(requests)


def test_a_slow_handler_is_not_an_idle_client(start_daemon):
    daemon = start_daemon("--keep-alive-timeout=1s", "--read-timeout=1s", "--write-timeout=1s")
    assert daemon.get("/work/async?ms=1500").status == 200


def test_slow_clients_delay_nobody_and_are_counted(start_daemon, cleanup):
    daemon = start_daemon("--read-timeout=500ms", "--min-threads=1", "--max-threads=1")
    slow = [cleanup.enter_context(Wire(daemon.port)).send(b"GET /work/") for _ in range(20)]
    assert daemon.get("/work/noop").status == 200
    for wire in slow:
        wire.expect(408)
    metrics = daemon.metrics()
    assert metrics.value("poolwatch_http_connection_events_total", event="timed_out") == 20
    assert metrics.value("poolwatch_http_requests_total", outcome="malformed") == 20


def test_ipv6(start_daemon):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    port = free_port()
    daemon = start_daemon(f"--listen=[::1]:{port}", port=port)
    assert daemon.get("/work/noop", host="::1").status == 200
    eventually(daemon.log, lambda log: f"serving http://[::1]:{port}," in log)
