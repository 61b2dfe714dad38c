"""SIGHUP."""
import re
import signal

import pytest

from harness import eventually


def reload(daemon, config, outcome="reloaded"):
    """Writes the file, or removes it for None, and waits for the log to give that outcome."""
    before = daemon.log().count(outcome)
    daemon.config_path.unlink()
    if config is not None:
        daemon.config_path.write_text(config)
    daemon.send_signal(signal.SIGHUP)
    eventually(daemon.log, lambda log: log.count(outcome) > before)


def thread_limits(daemon):
    metrics = daemon.metrics()
    return metrics.value("poolwatch_min_threads"), metrics.value("poolwatch_max_threads")


def test_thread_limits_follow_the_file_up_down_and_back_to_their_defaults(start_daemon):
    daemon = start_daemon("--processor-count=3", config="pool = { min_threads = 2, max_threads = 4 }")
    for limits in (10, 20), (1, 2):
        reload(daemon, "pool = { min_threads = %d, max_threads = %d }" % limits)
        assert thread_limits(daemon) == limits
    reload(daemon, "")
    assert thread_limits(daemon) == (3, 1024)


def test_flags_and_variables_still_beat_the_file(start_daemon):
    daemon = start_daemon("--min-threads=3", env={"POOLWATCH_MAX_THREADS": "30"}, config="")
    reload(daemon, "pool = { min_threads = 5, max_threads = 50 }")
    assert thread_limits(daemon) == (3, 30)


def test_route_and_port_limits_follow_the_file(start_daemon):
    route = '[[route]]\npath = "/a"\nsteps = [{ await = "60s" }]\n'
    daemon = start_daemon("--request-timeout=2m", config=route)
    reload(daemon, route + 'max_concurrency = 7\ntimeout = "500ms"\n[server]\nmax_body_bytes = 3')
    assert daemon.metrics().value("poolwatch_lane_limit", lane="GET /a") == 7
    assert daemon.get("/a").status == 504
    assert daemon.get("/work/noop", body="1234").status == 413
    assert "restart" not in daemon.log()


def test_the_log_level_follows_the_file(start_daemon):
    daemon = start_daemon(config="log.level = 'error'")
    reload(daemon, "log.level = 'info'")
    assert "serving" not in daemon.log()


@pytest.mark.parametrize("config, reason", [
    ("pool.min_threads = 5\nlog.level = 'loud'", "poolwatch.toml:2: log.level must be"),
    ("pool.min_threads = 5\n[[route]]\npath = '/{'", "poolwatch.toml:2: route"),
    ("pool.min_threads = 5\n[serv", "poolwatch.toml:2: "),
    (None, "No such file"),
])
def test_a_bad_file_changes_nothing_and_says_why(start_daemon, config, reason):
    daemon = start_daemon(config="pool = { min_threads = 2, max_threads = 4 }")
    reload(daemon, config, outcome="nothing changed")
    assert reason in daemon.log()
    assert thread_limits(daemon) == (2, 4)
    assert daemon.get("/work/noop").status == 200


def test_what_needs_a_restart_is_named_and_the_rest_applied(start_daemon):
    daemon = start_daemon(config="")
    reload(daemon, "pool = { policy = 'dotnet', min_threads = 5 }\n[[route]]\npath = '/new'")
    assert "a restart is needed to change pool.policy, route paths and steps" in daemon.log()
    assert thread_limits(daemon) == (5, 1024)
    assert daemon.get("/new").status == 404


def test_the_log_names_the_changes_that_a_reload_undoes(start_daemon):
    route = '[[route]]\npath = "/a"\n'
    daemon = start_daemon(config=route)
    change = '{"min_threads": 5, "max_threads": 64, "lanes": {"GET /a": 3, "GET /work/noop": 9}}'
    daemon.admin("/api/limits", method="PUT", body=change, headers={"Content-Type": "application/json"})
    for _ in range(2):
        reload(daemon, "pool.min_threads = 5\n" + route)
    assert re.findall("the reload undid what PUT /api/limits had set: (.*)", daemon.log()) == [
        'max_threads was 64 and is now 1024; the limit of "GET /a" was 3 and is now none']
