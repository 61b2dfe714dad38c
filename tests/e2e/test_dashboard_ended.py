"""A source that has ended, on the page, in the API and in the metrics."""
import socket
import tempfile
import uuid
from pathlib import Path

import pytest

from harness import PATIENCE, REPOSITORY, eventually, run_poolwatch
from harness.post_mortem import assert_agrees_with_recording
from harness.recording import select
from harness.replay import Replay

FAST = "--interval=200ms"
# The replayed pool is starved for good, unless it is allowed to wait this long.
PATIENT = ("--wait-threshold=1h", "--stuck-after=1h")
ENDED = "poolwatch_ended_in_trouble_seconds"


@pytest.fixture
def name():
    return f"Shop{uuid.uuid4().hex[:6]}"


@pytest.fixture
def start_replay(cleanup, name):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))  # Short, for the socket's address.
    return lambda name=name: cleanup.enter_context(Replay(folder, name))


def listed(daemon):
    return daemon.admin("/api/sources").json()


def wait_for_line(daemon, name):
    def is_found(episodes):
        return episodes and episodes[-1]["duration_ms"] > 2000 and (episodes[-1]["culprit"] or {}).get("site")

    eventually(lambda: daemon.admin(f"/api/status?source={name}").json().get("verdict") == "starved")
    episodes = eventually(lambda: daemon.admin(f"/api/episodes?source={name}").json()["episodes"], is_found)
    return episodes[-1]["id"]


def title(page):
    return page.run("return document.title")


def test_a_crash_stays_in_sight_and_its_post_mortem_agrees_with_the_recording(
    page, start_daemon, start_replay, name, tmp_path
):
    victim, other = start_replay(), start_replay("other")
    state = tmp_path / "state"
    daemon = start_daemon(f"-p{victim.pid},{other.pid}", FAST, f"--state-dir={state}", command="attach")
    episode = wait_for_line(daemon, name)
    page.open(f"{daemon.admin_url}/#source={name}")
    victim.process.kill()
    page.wait_for("#verdict h1", "Ended while starved")
    eventually(lambda: select(state, "SELECT text FROM events WHERE kind = 'stop'"))
    eventually(lambda: [source["name"] for source in listed(daemon)["sources"]] == ["other"])
    page.wait_for("#past .note", f"Process {victim.pid} ended at ")
    assert title(page) == f"Ended while starved · {name} · poolwatch"
    assert page.texts(".notice") == []
    assert page.painted("orange") > 100
    assert_agrees_with_recording(page, state, episode)

    page.find("#sources .all").click()
    page.wait_for("#sources h1", "1 source ended in trouble · Trouble in 1 of 1 source")
    assert title(page).startswith("1 source ended in trouble")
    assert page.texts("#sources .what") == ["Ended while starved", "Starved"]
    assert page.texts("#sources .kind")[0].startswith(f".NET, PID {victim.pid}")
    told = run_poolwatch("status", f"--url={daemon.admin_url}").stderr
    assert f"{name} ended in trouble. Its last status: Starved for " in told

    length_ms, = select(state, f"SELECT end_ms - start_ms FROM episodes WHERE id = {episode}")
    series, = [sample for sample in daemon.metrics().samples if sample.labels.get("pool") == name]
    assert (series.name, series.labels["verdict"]) == (ENDED, "starved")
    released = (REPOSITORY / "tests/program/released/1.2/ended_metrics.txt").read_text().split()
    assert released[:2] == [ENDED, daemon.metrics().types[ENDED]] and set(released[2:]) <= set(series.labels)
    assert "Routes.BlockOnTaskResult" in series.labels["site"]
    assert abs(1000 * series.value - length_ms) <= 1

    (tmp_path / "saved.html").write_bytes(daemon.admin(f"/api/report?episode={episode}").body)
    page.browser.get("about:blank")
    daemon.stop()
    run_poolwatch("report", f"--state-dir={state}", f"--episode={episode}", "-o", tmp_path / "made.html")
    for file in ("saved.html", "made.html"):
        page.open((tmp_path / file).as_uri())
        assert_agrees_with_recording(page, state, episode)


def test_with_no_recording_a_crash_outlasts_its_source_and_a_restart(page, start_daemon, start_replay, name):
    first, victim = start_replay(), start_replay()
    daemon = start_daemon("-n", name, FAST, command="attach")
    second = f"{name}-2"
    episode = wait_for_line(daemon, second)
    victim.process.kill()
    eventually(lambda: [source["pid"] for source in listed(daemon)["sources"]] == [first.pid])
    page.open(f"{daemon.admin_url}/#source={second}")
    assert page.texts("#verdict h1") == ["Ended while starved"]
    assert page.painted("orange") > 100

    start_replay()
    page.wait_for("#restarted", f"Ended while starved, and was restarted. Process {victim.pid} ended at ")
    assert ", after a restart · " in title(page)
    eventually(lambda: len(page.texts("#episodes li")) == 2)
    page.find("#restarted a").click()
    page.wait_for("#past strong", f"Episode {episode}")
    assert page.texts("#verdict h1") == ["Ended while starved"]
    assert "Routes.BlockOnTaskResult" in page.texts("#stacks .site")[0]


def test_a_calm_end_is_shown_raises_no_alarm_and_holds_nothing(page, start_daemon, start_replay, name):
    def held():
        return [len(list(Path(f"/proc/{daemon.pid}/{kind}").iterdir())) for kind in ("task", "fd")]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(PATIENCE)
        daemon = start_daemon("-n", name, FAST, *PATIENT, command="attach", env={"NOTIFY_SOCKET": f"@{name}"})
        assert systemd.recv(100) == b"READY=1"  # Its port answers before its last threads have started.
    threads, descriptors = held()
    descriptors += 1  # The first session starts the daemon's one guard, which stays.
    replay = start_replay()
    eventually(lambda: daemon.status()["verdict"] in ("healthy", "compensating"))
    eventually(lambda: len(daemon.admin("/api/history").json()["samples"]["time_ms"]) > 2)
    assert held()[0] > threads
    replay.process.kill()
    eventually(lambda: listed(daemon)["ended"])
    metrics = daemon.metrics()
    assert "ended" not in run_poolwatch("status", f"--url={daemon.admin_url}").stderr
    assert ENDED not in metrics and metrics.value("poolwatch_sources_ended_total") == 1
    eventually(held, lambda now: now[0] <= threads and now[1] <= descriptors)

    page.open(daemon.admin_url)
    assert page.texts("#verdict h1") == ["Ended"]
    assert page.texts("#verdict .summary") == ["No work was waiting when it last answered."]
    assert page.texts(".reading")[0] == "24"
    start_replay()  # An ordinary rollout leaves no trace but its changes.
    page.wait_for("#changes .what", "Restarted")
    eventually(lambda: listed(daemon)["ended"] == [])
    eventually(lambda: page.texts(".notice, #sources, #past") == [])
