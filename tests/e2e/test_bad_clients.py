"""Sloppy and broken clients, with the answers that RFC 9110 and 9112 ask for, over HTTP and HTTPS."""
import contextlib
import re
import ssl
import time

import pytest

from harness import Daemon, eventually
from harness.load import allow_many_sockets
from harness.tls import Authority
from harness.wire import HOST, Wire, raw_request

MB = 1 << 20
CHUNKS = b"5\r\nhello\r\n0\r\n\r\n"


@pytest.fixture(scope="module", params=["http", "https"])
def daemon(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    flags, tls = [], None
    if request.param == "https":
        authority = Authority(folder)
        identity = authority.issue("daemon")
        flags, tls = identity.flags() + identity.flags("admin-"), authority.client()
    with Daemon(folder, *flags, tls=tls) as running:
        yield running


@pytest.fixture
def wire(daemon):
    with Wire(daemon.port, daemon.tls) as connection:
        yield connection
    assert daemon.get("/work/noop").status == 200


def tls_hello():
    output = ssl.MemoryBIO()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), output, False, "localhost")
    with contextlib.suppress(ssl.SSLWantReadError):
        tls.do_handshake()
    return output.read()


def noop(*fields, **options):
    return raw_request("/work/noop", *fields, **options)


ANSWERED_AND_KEPT = {
    "absolute-form target": (raw_request("http://127.0.0.1/work/noop"), 200),
    "leading empty line": (b"\r\n" + noop(), 200),
    "unknown query parameter": (raw_request("/work/sleep?_=1712&ms=1"), 200),
    "GET with a body": (noop("Content-Length: 5", body=b"a b\r\n"), 200),
    "GET with a chunked body": (noop("Transfer-Encoding: chunked", body=CHUNKS), 200),
    "unknown path": (raw_request("/nowhere"), 404),
    "ms=abc": (raw_request("/work/sleep?ms=abc"), 400),
    "missing ms": (raw_request("/work/sleep"), 400),
}

ANSWERED_AND_CLOSED = {
    "HTTP/1.0": (noop(version="1.0", host=None), 200),
    "lower-case header names": (noop("connection: close", host=HOST.lower()), 200),
    "invalid Host": (noop(host="Host: a b/c"), 400),
    "missing Host": (noop(host=None), 400),
    "two kinds of length": (noop("Content-Length: 5", "Transfer-Encoding: chunked", body=CHUNKS), 400),
    "negative Content-Length": (noop("Content-Length: -1"), 400),
    "non-numeric Content-Length": (noop("Content-Length: abc"), 400),
    "1 MB header": (noop("Cookie: " + "a" * MB), 431),
    "1 MB URL": (raw_request("/work/noop?pad=" + "a" * MB), 414),
    "garbage bytes": (bytes(range(255, -1, -1)) + b"\r\n\r\n", 400),
    "TLS hello": (tls_hello(), 400),
    "HTTP/2 preface": (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0", 400),
}


@pytest.mark.parametrize("case", ANSWERED_AND_KEPT)
def test_answers_and_keeps_the_connection(wire, case):
    data, status = ANSWERED_AND_KEPT[case]
    assert wire.send(data).expect(status).send(noop()).expect(200).body.strip() == b"ok"


@pytest.mark.parametrize("case", ANSWERED_AND_CLOSED)
def test_answers_and_closes(wire, case):
    data, status = ANSWERED_AND_CLOSED[case]
    wire.send(data).expect(status).closes()


def test_date_header(wire):
    date = wire.send(noop()).expect(200).headers["Date"]
    assert re.fullmatch(r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT", date)


def test_http_1_0_keep_alive(wire):
    wire.send(noop("Connection: keep-alive", version="1.0")).expect(200)
    assert wire.headers["Connection"] == "keep-alive"
    wire.send(noop()).expect(200)


def test_pipelined_requests_are_answered_in_order(wire):
    wire.send(raw_request("/work/sleep?ms=100") + raw_request("/nowhere") + noop())
    wire.half_close().expect(200).expect(404).expect(200).closes()


def test_a_byte_at_a_time(wire):
    for byte in noop():
        wire.send(bytes([byte]))
        time.sleep(0.005)
    wire.expect(200)


def test_half_close_after_the_request(wire):
    wire.send(raw_request("/work/sleep?ms=100")).half_close().expect(200).closes()


def test_half_close_within_the_request(wire):
    wire.send(noop()[:25]).half_close().expect(400).closes()


def test_percent_encoded_value(wire):
    start = time.monotonic()
    wire.send(raw_request("/work/sleep?ms=%31%30%30")).expect(200)
    assert time.monotonic() - start >= 0.1


def test_head_gets_no_body(wire):
    wire.send(noop(method="HEAD")).expect(200, has_body=False).send(noop()).expect(200)


def test_wrong_method(wire):
    assert wire.send(noop("Content-Length: 0", method="POST")).expect(405).headers["Allow"] == "GET, HEAD"


def test_expect_100_continue(wire):
    wire.send(noop("Expect: 100-continue", "Content-Length: 5")).expect(100, has_body=False)
    wire.send(b"hello").expect(200)
    wire.send(noop("Expect: 100-continue", f"Content-Length: {2 * MB}")).expect(413).closes()


@pytest.mark.parametrize("sent", [noop()[:25], raw_request("/work/async?ms=20000")], ids=["half", "whole"])
def test_reset_after_sending(daemon, wire, sent):
    def resets():
        return daemon.metrics().total("poolwatch_http_requests_total", outcome="reset")

    before = resets()
    wire.send(noop() + sent).expect(200)  # The answer shows that the server has the rest too.
    wire.reset()
    eventually(resets, lambda count: count == before + 1)


def test_many_idle_connections(daemon, cleanup):
    allow_many_sockets()
    for _ in range(100 if daemon.tls else 1000):  # A handshake takes milliseconds.
        cleanup.enter_context(Wire(daemon.port, daemon.tls)).send(noop()).expect(200)
    assert daemon.get("/work/noop").status == 200


def test_unknown_paths_and_methods_add_no_label_values(daemon, wire):
    wire.send(raw_request("/invented", method="INVENTED")).expect(404)
    wire.send(noop(method="INVENTED")).expect(405)
    metrics = daemon.metrics()
    assert "invented" not in metrics.text.lower()
    assert metrics.total("http_server_request_duration_seconds_count", http_request_method="_OTHER") >= 2
