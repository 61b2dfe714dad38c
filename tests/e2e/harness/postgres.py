"""A real PostgreSQL as a child process."""
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .ports import LOOPBACK, free_port
from .waiting import eventually


@contextlib.contextmanager
def postgres() -> Iterator[str]:
    """Gives the "HOST:PORT" of an empty server that trusts the user `test`."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run([programs / "initdb", "--no-sync", "--no-locale", "--auth=trust", "-U", "test",
                        folder],
                       user=user, cwd="/", check=True, stdout=subprocess.DEVNULL)
        command = [str(programs / "postgres"), "-D", folder, "-h", LOOPBACK, "-p", port, "-k", "", "-F"]
        with subprocess.Popen(command, user=user, cwd="/") as server:
            try:
                ask = [str(programs / "pg_isready"), "--quiet", "-h", LOOPBACK, "-p", port, "-U", "test"]
                eventually(lambda: server.poll() is not None or subprocess.run(ask).returncode == 0)
                assert server.poll() is None
                yield f"{LOOPBACK}:{port}"
            finally:
                server.send_signal(signal.SIGQUIT)  # It does not wait for queries.
