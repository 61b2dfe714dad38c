"""A program on a pseudo-terminal, as a user at a keyboard has it."""
import contextlib
import os
import pty
import select
import signal
import subprocess
import termios
from collections.abc import Mapping
from pathlib import Path

from .program import environment
from .waiting import PATIENCE


class Terminal:
    """The program leads a session of its own, which ends on leaving."""

    def __init__(
        self, *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (100, 200))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "env", "--default-signal", *command], stdin=theirs, stdout=theirs,
            stderr=theirs, cwd=cwd, env=environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})}))
        os.close(theirs)
        self._unread = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._ours)

    def type(self, keys: str) -> None:
        os.write(self._ours, keys.encode())

    def read_until(self, text: str, patience: float = PATIENCE) -> str:
        """What was shown since the last call, up to and with the text."""
        while text.encode() not in self._unread:
            assert self._read(patience), self._unread
        before, found, self._unread = self._unread.partition(text.encode())
        return (before + found).decode()

    def read_to_end(self) -> str:
        while self._read():
            pass
        self.process.wait(PATIENCE)
        return self._unread.decode()

    def _read(self, patience: float = PATIENCE) -> bool:
        """False once no process has the terminal open."""
        assert select.select([self._ours], [], [], patience)[0], self._unread
        with contextlib.suppress(OSError):
            self._unread += (shown := os.read(self._ours, 65536))
            return bool(shown)
        return False
