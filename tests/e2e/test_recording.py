"""--state-dir: what outlives the daemon, and what a failing disk may not hold up."""
import contextlib
import itertools
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from harness import BINARY, REPOSITORY, SANITIZED, eventually, run_poolwatch
from harness.recording import data_of, report, select

STARVING = ["--policy=dotnet", "--min-threads=2", "--request-timeout=60s"]
ELSEWHERE = ["--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"]
FORMAT_1 = REPOSITORY / "tests/program/released/1.1/state"

needs_mounts = pytest.mark.skipif(subprocess.run(["unshare", "--mount", "true"]).returncode != 0,
                                  reason="needs a mount namespace")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my state" / "50%?"


def episodes(daemon):
    return daemon.admin("/api/episodes").json()["episodes"]


def error_of(daemon):
    return daemon.status()["recording"]["error"]


def wait_for_a_write(daemon, folder):
    now = daemon.status()["time_ms"]
    eventually(lambda: select(folder, f"SELECT 1 FROM samples WHERE time_ms > {now}"))


def test_an_episode_outlives_a_kill_with_its_stacks_and_changes(start_daemon, park, folder, tmp_path):
    daemon = start_daemon(*STARVING, f"--state-dir={folder}")
    park(daemon, "/work/sleep?ms=60000", 200)
    eventually(lambda: daemon.admin("/api/episodes/1").json().get("stacks"))
    daemon.admin("/api/limits", method="PUT", body='{"max_threads": 77}',
                 headers={"Content-Type": "application/json"})
    wait_for_a_write(daemon, folder)
    wait_for_a_write(daemon, folder)
    seen = daemon.admin("/api/episodes/1").json()
    daemon.kill()

    kept = report(tmp_path / "alone.html", f"--state-dir={folder}", "--episode=1")["episode"]
    assert kept["cut_off"] and not kept["ongoing"]
    assert kept["stacks"][0]["site"] == seen["stacks"][0]["site"]
    assert kept["duration_ms"] >= seen["duration_ms"] - 2000
    assert "Changed the maximum from 32767 to 77" in [event["text"] for event in kept["events"]]

    daemon = start_daemon(*STARVING, f"--state-dir={folder}")
    assert report(tmp_path / "asked.html", f"--url={daemon.admin_url}", "--episode=1")["episode"]["cut_off"]
    park(daemon, "/work/sleep?ms=60000", 200)
    first, second = eventually(lambda: episodes(daemon), lambda found: len(found) == 2)
    assert first["samples"] == kept["samples"] and second["id"] > 1 and second["ongoing"]
    history = daemon.admin("/api/history?from=0").json()
    assert [event["kind"] for event in history["events"]] == ["start", "limits", "stop", "start"]
    assert history["samples"]["time_ms"][0] < history["events"][2]["time_ms"]


def test_a_source_that_is_gone_can_still_be_read(start_daemon, folder):
    daemon = start_daemon(f"--state-dir={folder}")
    wait_for_a_write(daemon, folder)
    daemon.stop()
    assert sorted(file.name for file in folder.iterdir()) == ["lock", "recording.db"]
    daemon = start_daemon("--name=NoSuchProgram", f"--state-dir={folder}", command="attach")
    history = daemon.admin("/api/history?source=default&from=0").json()
    assert history["samples"]["time_ms"] and history["events"][-1]["text"] == "Watching ended"
    missing = daemon.admin("/api/history?source=other&from=0")
    assert missing.status == 404 and 'it has "default"' in missing.json()["error"]


def test_bad_questions_are_refused(start_daemon, folder, tmp_path):
    for flags in [], [f"--state-dir={folder}"]:
        daemon = start_daemon(*flags)
        for target, status in {"history?from=2&to=1": 400, "history?from=soon": 400, "episodes/x": 400,
                               "history?since=1&to=2": 400, "episodes/7": 404, "report?episode=7": 404,
                               f"episodes/{2**64 - 1}": 404, f"history?from=-{2**63}&to={2**63 - 1}": 200,
                               f"history?from={2**63 - 1}": 200}.items():
            assert daemon.admin(f"/api/{target}").status == status, target
    earlier = tmp_path / "earlier.html"
    earlier.write_text("mine")
    for flags, code, words in [([f"--state-dir={tmp_path}"], 3, "holds no recording"),
                               ([f"--state-dir={folder}", "--episode=7"], 3, "episode 7 is not kept"),
                               ([f"--url={daemon.admin_url}", "--episode=7"], 3, "episode 7 is not kept"),
                               ([f"--url={daemon.url}"], 3, "admin port"), (["--episode=last"], 2, "an id")]:
        refused = run_poolwatch("report", "-o", earlier, *flags)
        assert (refused.returncode, earlier.read_text()) == (code, "mine") and words in refused.stderr


def test_a_folder_that_is_taken_or_newer_or_a_file_is_refused(start_daemon, folder):
    def refusal(state):
        result = run_poolwatch("serve", *ELSEWHERE, f"--state-dir={state}")
        assert result.returncode == 1
        return result.stderr

    daemon = start_daemon(f"--state-dir={folder}")
    wait_for_a_write(daemon, folder)
    assert f"another poolwatch is recording in {folder}" in refusal(folder)
    daemon.stop()
    file = folder / "recording.db"
    assert "is a file" in refusal(file)
    sqlite3.connect(file).execute("PRAGMA user_version = 3").connection.close()
    before = file.read_bytes()
    assert "from a newer poolwatch" in refusal(folder)
    assert file.read_bytes() == before


@pytest.mark.parametrize("whole_bytes", [0, 4096])
def test_a_damaged_file_is_set_aside_and_its_ids_are_not_used_again(start_daemon, park, folder, whole_bytes):
    shutil.copytree(FORMAT_1, folder)
    file = folder / "recording.db"
    damaged = file.read_bytes()[:whole_bytes].ljust(file.stat().st_size, b"\xff")
    file.write_bytes(damaged)
    daemon = start_daemon(*STARVING, f"--state-dir={folder}")
    wait_for_a_write(daemon, folder)
    assert (folder / "damaged-1.db").read_bytes()[100:] == damaged[100:]
    assert daemon.log().count("damaged-1.db") == 1 and error_of(daemon) is None
    park(daemon, "/work/sleep?ms=60000", 200)
    assert eventually(lambda: episodes(daemon))[0]["id"] > 1000


def test_only_the_owner_can_read_the_recording(start_daemon, tmp_path):
    new, old = tmp_path / "new", tmp_path / "old"
    new.mkdir()
    shutil.copytree(FORMAT_1, old)
    (old / "damaged-1.db").touch()
    for file in old.iterdir():
        file.chmod(0o644)
    for folder in new, old:
        start_daemon(f"--state-dir={folder}", wrapper=["sh", "-c", 'umask 0 && exec "$@"', "-"])
        modes = {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir() if file.name != "lock"}
        assert "recording.db-wal" in modes and set(modes.values()) == {0o600}


def is_between_writes(daemon):
    """A sample is written just after each whole second."""
    tasks = Path(f"/proc/{daemon.pid}/task").iterdir()
    recorder = next(task for task in tasks if (task / "comm").read_text() == "pw-recorder\n")
    return ") S " in (recorder / "stat").read_text() and 0.3 < time.time() % 1 < 0.8


def test_what_another_program_removes_or_truncates_is_logged_and_written_again(start_daemon, tmp_path):
    def halve(file):
        os.truncate(file, file.stat().st_size // 2)

    def empty(file):
        os.truncate(file, 0)

    def recorded(folder):
        return select(folder, "SELECT time_ms FROM samples WHERE step_s = 1")

    cases = []
    for suffix in "", "-wal", "-shm":
        for harm in Path.unlink, empty, halve:
            folder = tmp_path / f"{harm.__name__}{suffix}"
            cases.append((start_daemon(f"--state-dir={folder}"), folder, harm, f"recording.db{suffix}"))
    before = {}
    for daemon, folder, harm, name in cases:
        before[folder] = eventually(lambda: recorded(folder))
        eventually(lambda: is_between_writes(daemon))
        harm(folder / name)
        assert daemon.admin("/api/history?from=0").status == 200
    for daemon, folder, _, _ in cases:
        eventually(lambda: f"the recording in {folder}" in daemon.log())
        eventually(lambda: daemon.admin("/api/recorded").json().get("sources"))
        wait_for_a_write(daemon, folder)
        assert error_of(daemon) is None
        daemon.kill()
        assert recorded(folder)[:len(before[folder])] == before[folder], folder
        assert select(folder, "SELECT kind FROM events") == ["start"]


def test_the_past_is_whole_while_the_index_is_being_made_again(start_daemon, folder):
    shutil.copytree(FORMAT_1, folder)
    daemon = start_daemon(f"--state-dir={folder}", "--retention=366d")
    wait_for_a_write(daemon, folder)
    before = episodes(daemon)
    eventually(lambda: is_between_writes(daemon))
    os.truncate(folder / "recording.db-shm", 0)
    assert before and episodes(daemon) == before


def test_a_recording_that_can_be_written_but_not_read_is_logged_once(start_daemon, folder):
    shutil.copytree(FORMAT_1, folder)
    with contextlib.closing(sqlite3.connect(folder / "recording.db")) as db, db:
        db.execute("ALTER TABLE evidence RENAME stacks TO edited")
    daemon = start_daemon(f"--state-dir={folder}", "--retention=366d")
    assert episodes(daemon) == episodes(daemon) == []
    eventually(lambda: daemon.log().count("cannot read the recording") == 1)


def read_only(folder):
    return ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', str(folder)]


def on_a_small_disk(folder, size, first=":"):
    """A wrapper that mounts a disk for the daemon alone, and runs a command in it."""
    folder.mkdir(parents=True)
    script = f'mount -t tmpfs -o size={size} small "$0" && (cd "$0" && {first}) && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, str(folder)]


@needs_mounts
@pytest.mark.parametrize("free_bytes", [0, 65536])
def test_a_shorter_retention_frees_a_full_disk(start_daemon, folder, tmp_path, free_bytes):
    file = Path(shutil.copy(FORMAT_1 / "recording.db", tmp_path))
    now_ms = int(time.time()) * 1000
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE state SET pruned_ms = ?", [now_ms])
        db.executemany("INSERT OR IGNORE INTO samples (source, step_s, time_ms, verdict, queued, cpu_percent)"
                       " VALUES (1, 1, ?, 'healthy', 7, 0.1)",
                       ([now_ms - 1000 * age] for age in range(1, 40000)))
    size = file.stat().st_size
    daemon = start_daemon(f"--state-dir={folder}", "--retention=1h",
                          wrapper=on_a_small_disk(folder, size + free_bytes, f"cp '{file}' ."))
    seen = Path(f"/proc/{daemon.pid}/root{folder}/recording.db")
    eventually(lambda: seen.stat().st_size < size / 4 and error_of(daemon) is None)
    kept = daemon.admin(f"/api/history?from={now_ms - 600_000}&to={now_ms - 1000}").json()["samples"]
    assert kept["queued"] == [7] * 600 and "damaged" not in daemon.log()


@needs_mounts
def test_a_disk_that_another_program_fills_gets_the_reserve(start_daemon, folder):
    daemon = start_daemon(f"--state-dir={folder}", wrapper=on_a_small_disk(folder, "8m"))
    seen = Path(f"/proc/{daemon.pid}/root{folder}")
    eventually((seen / "reserve").exists)
    with pytest.raises(OSError, match="No space"):
        (seen / "hog").write_bytes(bytes(8 << 20))
    maxima = itertools.count(100)

    def write_more():
        daemon.admin("/api/limits", method="PUT", body=json.dumps({"max_threads": next(maxima)}),
                     headers={"Content-Type": "application/json"})
        return not (seen / "reserve").exists()

    eventually(write_more)
    filled_ms = daemon.status()["time_ms"]
    eventually(lambda: daemon.admin("/api/recorded").json()["sources"][0]["last_ms"] > filled_ms)
    (seen / "hog").unlink()
    eventually((seen / "reserve").exists)
    assert "warning" not in daemon.log()


def outlast(daemon, folder, repair):
    """The failure is shown and logged once, holds up nothing, and loses nothing."""
    assert str(folder) in eventually(lambda: error_of(daemon))
    began = daemon.status()["time_ms"]
    eventually(lambda: len(daemon.admin(f"/api/history?from={began}").json()["samples"]["time_ms"]) >= 2)
    missed = daemon.admin(f"/api/history?from={began}").json()["samples"]["time_ms"][0]
    assert daemon.get("/work/noop").status == 200 and daemon.metrics().value("poolwatch_source_up") == 1
    repair()
    eventually(lambda: error_of(daemon) is None)
    assert select(folder, f"SELECT 1 FROM samples WHERE time_ms = {missed}")
    eventually(lambda: "being written again" in daemon.log())
    assert daemon.log().count("tried again each second") == 1


def test_a_full_disk(start_daemon, folder):
    daemon = start_daemon(f"--state-dir={folder}")
    wait_for_a_write(daemon, folder)
    unlimited = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
    outlast(daemon, folder, lambda: resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, unlimited))


@needs_mounts
def test_a_disk_that_is_read_only_after_a_crash(start_daemon, folder):
    daemon = start_daemon(f"--state-dir={folder}")
    wait_for_a_write(daemon, folder)
    daemon.kill()
    daemon = start_daemon(f"--state-dir={folder}", wrapper=read_only(folder))
    remount = ["nsenter", f"--target={daemon.pid}", "--mount", "mount", "-o", "remount,bind,rw", folder]
    outlast(daemon, folder, lambda: subprocess.run(remount, check=True))
    assert not list(folder.glob("damaged-*"))


def test_a_disk_that_is_missing_at_the_start_and_vanishes_later(start_daemon, folder):
    folder.parent.touch()
    daemon = start_daemon(f"--state-dir={folder}")
    outlast(daemon, folder, folder.parent.unlink)
    folder.rename(folder.parent / "moved")
    wait_for_a_write(daemon, folder)
    eventually(lambda: "has vanished" in daemon.log())


@pytest.mark.skipif(SANITIZED, reason="a sanitizer must be loaded first")
def test_a_disk_that_hangs(start_daemon, folder, tmp_path):
    flag = tmp_path / "hang"
    daemon = start_daemon(f"--state-dir={folder}", env={
        "LD_PRELOAD": str(BINARY.parent / "libfault_shim.so"), "HANG_DISK_WHILE": str(flag)})
    wait_for_a_write(daemon, folder)
    flag.touch()
    outlast(daemon, folder, flag.unlink)
    flag.touch()
    eventually(lambda: error_of(daemon))
    assert daemon.stop() == 0


@needs_mounts
def test_format_1_is_read_on_a_read_only_disk(folder, tmp_path):
    shutil.copytree(FORMAT_1, folder)
    flags = [f"--state-dir={folder}", "--episode=1", "-o", tmp_path / "made.html"]
    subprocess.run([*read_only(folder), BINARY, "report", *flags], check=True)
    assert data_of((tmp_path / "made.html").read_text())["episode"]["stacks"]


def test_a_recording_of_release_1_1_opens_whole(start_daemon, folder, tmp_path):
    def holds(found, kept):
        if isinstance(kept, dict):
            return all(holds(found[key], value) for key, value in kept.items())
        if isinstance(kept, list):
            return len(found) == len(kept) and all(map(holds, found, kept))
        return found == kept

    released = REPOSITORY / "tests/program/released/1.1"
    shutil.copytree(released / "state", folder)
    found = report(tmp_path / "report.html", f"--state-dir={folder}", "--episode=1")
    assert holds(found, json.loads((released / "state.json").read_text()))
    assert select(folder, "PRAGMA user_version") == [1]

    daemon = start_daemon(f"--state-dir={folder}", "--retention=366d")
    wait_for_a_write(daemon, folder)
    assert select(folder, "PRAGMA user_version") == [2] and "damaged" not in daemon.log()
    migrated = report(tmp_path / "report.html", f"--state-dir={folder}", "--episode=1")
    assert migrated["episode"] == found["episode"]
