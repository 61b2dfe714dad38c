"""Routes that the config file describes."""
import time

import pytest

from harness import REPOSITORY, eventually


def route(steps, path="/a", more=""):
    return f'[[route]]\npath = "{path}"\n{more}\nsteps = [{steps}]\n'


def test_the_example_shop_serves(start_daemon):
    payments = start_daemon()
    shop = (REPOSITORY / "config/shop.toml").read_text().replace("http://127.0.0.1:8081", payments.url)
    daemon = start_daemon(config=shop)
    for path in "/", "/products/7", "/cart", "/report":
        assert daemon.get(path).text == "ok"
    assert daemon.get("/checkout", method="POST").text == "ok"
    assert daemon.get("/checkout").status == 405


def test_the_verdict_points_at_the_line_of_the_bad_route(start_daemon, park):
    daemon = start_daemon(
        "--policy=dotnet", "--min-threads=2", "--shutdown-grace=0s", config="\n" + route('{ sleep = "60s" }'))
    park(daemon, "/a", 200)
    culprit = eventually(daemon.status, lambda status: status["verdict"] == "starved")["culprit"]
    assert (culprit["lane"], culprit["origin"]) == ("GET /a", f"{daemon.config_path}:2")


def test_steps_follow_each_other(start_daemon):
    daemon = start_daemon(config=route('{ compute = "30ms" }, { sleep = "30ms" }, { await = "30ms" }'))
    start = time.monotonic()
    assert daemon.get("/a").text == "ok"
    assert time.monotonic() - start >= 0.09


@pytest.mark.parametrize("wait", ["await", "declared", "hidden"])
def test_permits_admit_their_number_at_a_time(start_daemon, park, wait):
    step = f'{{ permit = "db", hold = "50ms", wait = "{wait}" }}'
    daemon = start_daemon("--min-threads=8", config="permits.db = 2\n" + route(step))
    start = time.monotonic()
    assert park(daemon, "/a", 8).statuses() == [200] * 8
    assert time.monotonic() - start >= 0.2


def test_awaited_permits_hold_no_worker(start_daemon, park):
    step = '{ permit = "db", hold = "60s", wait = "await" }'
    daemon = start_daemon("--max-threads=1", config="permits.db = 2\n" + route(step))
    park(daemon, "/a", 6)
    eventually(lambda: daemon.metrics().value("dotnet_timer_count") == 2)
    assert daemon.get("/work/noop").status == 200


@pytest.mark.parametrize("wait", ["await", "declared", "hidden"])
def test_routes_share_a_lock_by_name_and_a_waiter_leaves_at_its_deadline(start_daemon, park, wait):
    daemon = start_daemon("--max-threads=1", "--request-timeout=2m", config=(
        route('{ lock = "x", hold = "60s", wait = "await" }', "/holder")
        + route(f'{{ lock = "x", hold = "0s", wait = "{wait}" }}', "/same", 'timeout = "500ms"')
        + route('{ lock = "y", hold = "0s" }', "/other")))
    holder = park(daemon, "/holder")
    eventually(lambda: daemon.metrics().value("dotnet_timer_count") == 1)
    assert daemon.get("/same").status == 504
    assert daemon.get("/other").status == 200
    holder.reset()
    eventually(lambda: daemon.get("/same").status == 200)


def test_a_limit_counts_requests_that_await(start_daemon, park):
    config = route('{ await = "60s" }', more="max_concurrency = 2")
    daemon = start_daemon("--shutdown-grace=0s", config=config)
    park(daemon, "/a", 5)
    eventually(daemon.metrics, lambda m: (
        m.value("dotnet_timer_count"), m.value("poolwatch_lane_queue_length", lane="GET /a")) == (2, 3))


def test_a_step_with_no_chance_is_skipped_and_a_distribution_is_drawn_from(start_daemon):
    steps = '{ sleep = "60s", chance = 0 }, { sleep = { median = "50ms", p99 = "51ms" } }'
    daemon = start_daemon(config=route(steps, more="rate = 5"))
    start = time.monotonic()
    assert daemon.get("/a").text == "ok"
    assert time.monotonic() - start >= 0.04


@pytest.mark.parametrize("policy, threads, status", [
    ("dotnet", 1, 504), ("dotnet-framework", 1, 504), ("dotnet", 2, 200), ("adaptive", 1, 200)])
def test_a_declared_wait_needs_a_second_worker_under_the_dotnet_policies(
        start_daemon, policy, threads, status):
    steps = {
        "/timer": '{ await = "20ms", wait = "declared" }',
        "/lock": '{ lock = "x", hold = "20ms", wait = "declared" }',
        "/permit": '{ permit = "db", hold = "20ms", wait = "declared" }',
        "/call": '{ call = "prices", wait = "declared" }',
    }
    timeout = 'timeout = "300ms"' if status == 504 else ""
    config = f'permits.db = 1\nupstream.prices.url = "{start_daemon().url}/work/async?ms=100"\n' + "".join(
        route(step, path, timeout) for path, step in steps.items())
    daemon = start_daemon(
        f"--policy={policy}", f"--min-threads={threads}", f"--max-threads={threads}", config=config)
    for path in steps:
        assert daemon.get(path).status == status, path
        assert daemon.get("/work/noop").status == 200  # The deadline has freed the worker.
