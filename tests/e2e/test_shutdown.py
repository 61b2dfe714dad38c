"""SIGTERM, SIGINT and the log around them."""
import json
import signal

import pytest

from harness import eventually
from harness.wire import Wire, raw_request


def wait_until_active(daemon, requests):
    eventually(lambda: daemon.metrics().value("poolwatch_http_active_requests") == requests)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_drains_and_exits_0(start_daemon, park, number):
    daemon = start_daemon("--shutdown-grace=50s")
    routes = ["sleep", "async", "sync-over-async", "wrapped", "long-running"]
    requests = [park(daemon, f"/work/{route}?ms=500", 3) for route in routes]
    daemon.send_signal(number)
    assert [parked.statuses() for parked in requests] == [[200] * 3] * len(routes)
    assert daemon.wait() == 0


def test_slow_clients_do_not_use_up_the_grace(start_daemon, cleanup):
    daemon = start_daemon("--shutdown-grace=5s", "--read-timeout=5m")
    cleanup.enter_context(Wire(daemon.port))
    trickler = cleanup.enter_context(Wire(daemon.port)).send(raw_request() + b"GET /").expect(200)
    assert daemon.stop() == 0
    trickler.expect(408)


def test_past_the_grace_it_names_what_is_stuck(start_daemon, park):
    daemon = start_daemon("--shutdown-grace=200ms")
    stuck = park(daemon, "/work/sleep?ms=60000")
    eventually(lambda: daemon.metrics().value("poolwatch_busy_threads") == 1)
    assert daemon.stop() == 1
    assert "stuck: GET /work/sleep" in daemon.log()
    assert stuck.statuses() == [504]


def test_a_second_signal_exits_at_once(start_daemon, park):
    daemon = start_daemon("--shutdown-grace=5m", "--request-timeout=5m")
    park(daemon, "/work/lock?ms=60000", 2)
    wait_until_active(daemon, 2)
    daemon.send_signal(signal.SIGTERM)
    eventually(lambda: daemon.admin("/readyz").status == 503)
    assert daemon.stop() == 128 + signal.SIGTERM


def test_every_line_of_a_json_log_is_json(start_daemon):
    daemon = start_daemon("--log-format=json")
    change = {"lanes": {"GET /work/sleep": 3}}
    daemon.admin("/api/limits", method="PUT", body=json.dumps(change),
                 headers={"Content-Type": "application/json"})
    assert daemon.stop() == 0
    lines = [json.loads(line) for line in daemon.log().splitlines()]
    assert all(line.keys() - {"client"} == {"time", "level", "message"} for line in lines)
    messages = [line["message"] for line in lines]
    opening = f"serving {daemon.url}, admin {daemon.admin_url}; policy=adaptive"
    assert any(message.startswith(opening) for message in messages)
    assert 'limits changed through the admin port: {"lanes":{"GET /work/sleep":3}}' in messages
    assert messages[-1] == "stopped"
