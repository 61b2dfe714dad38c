"""Work that will not end is `stuck` though nothing queues; work that is only long is not."""
from harness import eventually

LONG = "ms=50000"
FLAGS = ["--shutdown-grace=0s", "--min-threads=8"]


def wait_until_stuck(daemon):
    """The verdict may come before the first capture of stacks, which tells the wait."""
    return eventually(daemon.status,
                      lambda now: now["verdict"] == "stuck" and (now["culprit"] or {}).get("waits_for"))


def test_an_item_that_stays_in_one_wait_is_stuck_until_it_ends(start_daemon, park):
    daemon = start_daemon(*FLAGS, "--stuck-after=300ms", "--request-timeout=2m", config="""
        route = [{ path = "/a", steps = [{ lock = "ledger", hold = "1m", wait = "await" }] },
                 { path = "/b", steps = [{ lock = "ledger", hold = "0s", wait = "hidden" }] }]""")
    holder = park(daemon, "/a")
    eventually(lambda: daemon.metrics().value("poolwatch_resource_in_use") == 1)
    waiter = park(daemon, "/b")
    status = wait_until_stuck(daemon)
    wait = status["culprit"]["waits_for"]
    assert (status["culprit"]["lane"], wait["name"], wait["holder"]["lane"]) == ("GET /b", "ledger", "GET /a")
    assert status["advice"].startswith('Make GET /a release "ledger"')

    holder.reset()
    assert waiter.statuses() == [200]
    eventually(daemon.status, lambda now: now["verdict"] == "healthy")
    assert daemon.metrics().value("poolwatch_episodes_total", verdict="stuck") >= 1


def test_a_handler_that_outlives_its_deadline_is_stuck(start_daemon, park):
    daemon = start_daemon(*FLAGS, "--request-timeout=1s")
    assert park(daemon, f"/work/sleep?{LONG}").statuses() == [504]
    status = wait_until_stuck(daemon)
    assert "after its deadline, in GET /work/sleep" in status["summary"]
    assert status["culprit"]["waits_for"]["kind"] == "sleep"
    daemon.kill()


def test_dedicated_threads_awaits_and_work_that_makes_progress_stay_silent(start_daemon, park):
    short_waits = ", ".join(['{ sleep = "300ms" }'] * 30)
    daemon = start_daemon(*FLAGS, "--stuck-after=1s", "--request-timeout=2m",
                          config=f'route = [{{ path = "/batch", steps = [{short_waits}] }}]')
    for target in f"/work/long-running?{LONG}", f"/work/async?{LONG}", f"/work/cpu?{LONG}", "/batch":
        park(daemon, target)
    began = eventually(daemon.status, lambda now: now["threads"]["dedicated"] and now["threads"]["blocked"])
    eventually(daemon.status, lambda now: now["time_ms"] > began["time_ms"] + 3500)
    assert "verdict stuck" not in daemon.log()
    assert daemon.metrics().value("poolwatch_episodes_total", verdict="stuck") == 0
    daemon.kill()
