"""SIGKILL at any moment leaves a sound recording."""
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness import BINARY, Daemon, Parked
from harness.recording import select

FOLDERS, KILLS_EACH = 10, 20


def kill_again_and_again(folder, seed):
    """Returns the start of each episode that a daemon showed, by id."""
    dice = random.Random(seed)
    flags = ["--policy=dotnet", "--min-threads=1", "--wait-threshold=10ms", f"--state-dir={folder}"]
    shown = {}
    for _ in range(KILLS_EACH):
        kept = set(select(folder, "SELECT time_ms FROM samples WHERE step_s = 1"))
        if dice.random() < 0.4:  # While it creates, recovers and tidies.
            process = subprocess.Popen([BINARY, "serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0",
                                        *flags], stderr=subprocess.DEVNULL)
            time.sleep(dice.uniform(0, 0.04))
            process.kill()
            process.wait()
        else:
            with Daemon(folder.parent, *flags) as daemon, Parked(daemon.port, "/work/sleep?ms=60000", 8):
                time.sleep(dice.uniform(0, 1))
                for episode in daemon.admin("/api/history").json()["episodes"]:
                    assert shown.setdefault(episode["id"], episode["start_ms"]) == episode["start_ms"]
                # Samples are written just after each whole second.
                time.sleep(dice.choice([0, -time.time() % 1]) + dice.uniform(0, 0.1))
                daemon.kill()
        assert select(folder, "PRAGMA integrity_check") in ([], ["ok"])
        assert kept <= set(select(folder, "SELECT time_ms FROM samples WHERE step_s = 1"))
    assert list(folder.glob("damaged*")) == []
    return shown


def test_200_kills_corrupt_nothing_and_reuse_no_id(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("kills") / "state" for _ in range(FOLDERS)]
    with ThreadPoolExecutor(FOLDERS) as threads:
        shown = list(threads.map(kill_again_and_again, folders, range(FOLDERS)))
    assert sum(map(len, shown)) > FOLDERS
    assert all(select(folder, "SELECT id FROM episodes") for folder in folders)
