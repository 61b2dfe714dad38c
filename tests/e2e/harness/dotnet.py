"""The services of tests/dotnet/apps, on a real .NET runtime."""
import contextlib
import functools
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .client import answers, request
from .ports import free_port
from .program import REPOSITORY
from .waiting import eventually

VERSIONS = (8, 9, 10)
APPS = REPOSITORY / "tests/dotnet/apps"


@functools.cache
def installed() -> Path:
    """Where the runtimes and the built services are. The first call installs and builds them."""
    return Path(subprocess.check_output([APPS.parent / "prepare.sh"], text=True).strip())


def marked_line(mark: str) -> tuple[str, int]:
    """The file and the line that end in `// holds: MARK`."""
    return next((source.name, number) for source in APPS.glob("*/*.cs")
                for number, line in enumerate(source.read_text().splitlines(), 1)
                if line.endswith(f"// holds: {mark}"))


def as_user(user: int, capabilities: str = "") -> list[str]:
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
            *([f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}"] if capabilities else [])]


def container(user: int = 0, tmp_options: str = "exec") -> list[str]:
    """A wrapper with pids of its own, a read-only root, and a /tmp and a /mnt that the host does not see."""
    return ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
            f'mount --bind "$0" /mnt && mount -t tmpfs -o {tmp_options} none /tmp && '
            'mount -o remount,bind,ro / && cd / && exec "$@"',
            str(installed()), *as_user(user), "--pdeathsig=KILL", "env", "-u", "TMPDIR"]


class Service:
    """Ready once entered. Its socket is in `folder`, so that it leaves nothing in /tmp.

    `wrapper` is a command that execs it, or that forks it as its only child, as unshare does.
    """

    def __init__(
        self, folder: Path, version: int, app: str = "Patient", threads: Sequence[int] = (),
        env: Mapping[str, str | None] | None = None, wrapper: Sequence[str] = (), root: Path | None = None,
        assembly: Path | None = None,
    ) -> None:
        root = root or installed()
        self.folder = folder
        self.port, self._truth_port = free_port(), free_port()
        # Two processors on any machine, so that the same load starves it. None takes a variable away.
        variables: dict[str, str | None] = {
            "TMPDIR": str(folder), "DOTNET_PROCESSOR_COUNT": "2", "PATH": "/usr/bin", **(env or {})}
        self.process = subprocess.Popen(
            [*wrapper, root / f"{version}/lib/dotnet/dotnet", assembly or root / f"apps/{app}/{app}.dll",
             str(self.port), str(self._truth_port), *map(str, threads)],
            env={name: value for name, value in variables.items() if value is not None},
            cwd=folder, stdin=subprocess.DEVNULL)
        self.pid = self.process.pid

    def __enter__(self) -> "Service":
        try:
            eventually(lambda: self.process.poll() is not None or answers(self.port, "/noop"))
            assert self.process.poll() is None
        except BaseException:
            self.__exit__()
            raise
        self.pid = int(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text() or self.pid)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def truth(self, target: str = "/") -> Any:
        """The pool's figures as the service itself reads them, on a thread that is not the pool's."""
        return request(self._truth_port, target).json()

    def sessions(self) -> int:
        """How many connections to its diagnostics socket it holds."""
        table = Path(f"/proc/{self.pid}/net/unix").read_text()
        connected = set(re.findall(r" 03 +(\d+) .*dotnet-diagnostic-", table))
        return sum(target in {f"socket:[{inode}]" for inode in connected} for target in self._open_files())

    def streams(self) -> int:
        """How many sessions it has begun to write. Each has a thread, as has its diagnostics socket."""
        names = []
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                names.append((thread / "comm").read_text())
        return sum("EventPipe" in name for name in names) - 1

    def _open_files(self) -> list[str]:
        targets = []
        for link in Path(f"/proc/{self.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                targets.append(str(link.readlink()))
        return targets
