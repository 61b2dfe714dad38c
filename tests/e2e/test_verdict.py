"""Each kind of load gets its verdict and its culprit, and keeps them."""
import signal
import time

import pytest

from harness import eventually

TWO_CORES = "--processor-count=2"


def wait_for_verdict(daemon, verdict):
    return eventually(daemon.status, lambda status: status["verdict"] == verdict)


def episodes(daemon):
    return daemon.admin("/api/episodes").json()["episodes"]


@pytest.mark.parametrize("policy, route, ms, rate, verdict", [
    ("dotnet", "sleep", 100, 100, "starved"),  # Completions trickle, so .NET's own rule sees no starvation.
    ("dotnet", "sync-over-async", 400, 100, "starved"),
    ("adaptive", "sleep", 200, 50, "compensating"),
    ("adaptive", "lock", 50, 60, "lane_limited"),
    ("dotnet", "cpu", 50, 100, "cpu_saturated"),
    ("adaptive", "cpu", 50, 100, "cpu_saturated"),
])
def test_the_loaded_route_is_the_culprit(start_daemon, start_load, policy, route, ms, rate, verdict):
    daemon = start_daemon(f"--policy={policy}", TWO_CORES)
    lane = f"GET /work/{route}"
    start_load(daemon, f"/work/{route}?ms={ms}", rate)
    start_load(daemon, "/work/noop", 20)

    status = wait_for_verdict(daemon, verdict)
    assert status["culprit"]["lane"] == lane
    assert f'{lane} ({status["culprit"]["origin"]})' in status["summary"]
    assert ".cpp:" in status["culprit"]["origin"]

    later = eventually(daemon.status, lambda now: now["time_ms"] > status["time_ms"] + 1500)
    assert (later["verdict"], later["since_ms"]) == (verdict, status["since_ms"])
    metrics = daemon.metrics()
    assert metrics.value("poolwatch_verdict", verdict=verdict) == metrics.total("poolwatch_verdict") == 1
    assert metrics.value("poolwatch_culprit", lane=lane) == metrics.total("poolwatch_culprit") == 1
    assert eventually(lambda: daemon.log().count(f"verdict {verdict},")) == 1


@pytest.mark.parametrize("policy", ["dotnet", "adaptive"])
def test_slow_awaits_are_not_the_pools_fault(start_daemon, start_load, park, policy):
    daemon = start_daemon(f"--policy={policy}")
    park(daemon, "/work/async?ms=5000", 200)
    assert set(start_load(daemon, "/work/async?ms=100", 50, seconds=2).wait()) == {200}
    status = daemon.status()
    assert (status["verdict"], status["culprit"]) == ("healthy", None)
    assert "verdict starved" not in daemon.log()


def test_long_computations_earn_neither_threads_nor_advice_to_add_them(start_daemon, park):
    daemon = start_daemon(TWO_CORES)
    park(daemon, "/work/cpu?ms=5000", 20)
    status = wait_for_verdict(daemon, "cpu_saturated")
    daemon.kill()
    assert status["threads"]["total"] < 10
    assert status["threads_needed"] is None
    assert status["advice"].startswith("More threads will not help")


def test_raising_the_maximum_ends_the_wait_at_it(start_daemon, park):
    daemon = start_daemon("--max-threads=16", TWO_CORES)
    park(daemon, "/work/sleep?ms=25000", 40)
    status = wait_for_verdict(daemon, "at_max_threads")
    assert status["culprit"]["lane"] == "GET /work/sleep"
    assert status["threads_needed"] == 42  # One for each request, and the reserve.

    daemon.admin("/api/limits", method="PUT", body='{"max_threads": 42}',
                 headers={"Content-Type": "application/json"})
    assert wait_for_verdict(daemon, "compensating")["threads"]["blocked"] == 40
    assert "workers_blocked" in [one["reason"] for one in daemon.status()["adjustments"]]
    daemon.kill()


def test_a_stall_between_two_scrapes_leaves_an_episode(start_daemon, park):
    daemon = start_daemon("--policy=dotnet", TWO_CORES)
    park(daemon, "/work/long-running?ms=25000")
    eventually(lambda: daemon.status()["threads"]["dedicated"] == 1)
    before_ms = time.time() * 1000
    assert set(park(daemon, "/work/sleep?ms=2000", 8).statuses()) == {200}
    after_ms = time.time() * 1000

    found = eventually(lambda: episodes(daemon), lambda found: found and not found[-1]["ongoing"])
    [episode] = [one for one in found if one["verdict"] == "starved"]
    assert episode["culprit"]["lane"] == "GET /work/sleep"
    assert episode["start_ms"] >= before_ms - 100
    assert 1000 <= episode["duration_ms"] <= after_ms - before_ms
    assert episode["peaks"]["blocked"] >= 2 and episode["peaks"]["queued"] >= 1
    assert episode["samples"]["time_ms"][-1] > episode["start_ms"] + episode["duration_ms"]
    assert daemon.metrics().value("poolwatch_episodes_total", verdict="starved") == 1

    history = daemon.admin("/api/history").json()
    assert episode["id"] in [one["id"] for one in history["episodes"]]
    assert "starved" in history["samples"]["verdict"]
    assert len({len(column) for column in history["samples"].values()}) == 1
    daemon.kill()


def test_time_spent_stopped_is_a_pause_not_an_episode(start_daemon, park):
    daemon = start_daemon("--min-threads=1", "--max-threads=1")
    park(daemon, "/work/sleep?ms=25000", 2)
    eventually(lambda: daemon.status()["oldest_queued_ms"] > 0)
    daemon.send_signal(signal.SIGSTOP)
    time.sleep(3)
    resumed_ms = time.time() * 1000
    daemon.send_signal(signal.SIGCONT)

    def since_resuming():
        return [one for one in episodes(daemon) if one["start_ms"] + one["duration_ms"] > resumed_ms]

    assert eventually(since_resuming)[0]["start_ms"] > resumed_ms - 100
    assert daemon.metrics().value("poolwatch_pauses_total") >= 1
    daemon.kill()
