"""The programs of docs/examples, built as a user builds them: against the installed package."""
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .client import answers, request
from .ports import LOOPBACK, free_port
from .program import BINARY, REPOSITORY, run_poolwatch
from .waiting import eventually

EXAMPLES = REPOSITORY / "docs/examples"


def build_examples(folder: Path) -> Path:
    """Gives the folder of the programs."""
    prefix, build = folder / "installed", folder / "build"
    commands: list[list[str | Path]] = [
        ["cmake", "--install", BINARY.parent, "--component", "library", "--prefix", prefix],
        ["cmake", "-GNinja", "-S", EXAMPLES, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["cmake", "--build", build]]
    for command in commands:
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    return build


def line_marked(source: str, comment: str) -> str:
    """As "orders.cpp:31", the one line of that file that ends in the comment."""
    lines = (EXAMPLES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return f"{Path(source).name}:{number}"


class Example:
    """Ready once entered. Its first argument is the admin address.

    It gets two processors, so that a few blocked workers mean the same on any machine.
    """

    def __init__(self, program: Path, arguments: Sequence[str] = ()) -> None:
        self.admin_port = free_port()
        self.admin_address = f"{LOOPBACK}:{self.admin_port}"
        self.admin_url = f"http://{self.admin_address}"
        processors = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        command = ["taskset", "--cpu-list", processors, str(program), self.admin_address, *arguments]
        # libcurl and libpq would obey the environment's proxy and defaults.
        self.process = subprocess.Popen(command, env={"PATH": os.defpath}, stdin=subprocess.DEVNULL)

    def __enter__(self) -> "Example":
        try:
            eventually(lambda: self.process.poll() is not None or answers(self.admin_port, "/readyz"))
            assert self.process.poll() is None, f"exit code {self.process.returncode}"
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def api(self, route: str) -> Any:
        return request(self.admin_port, f"/api/{route}").json()

    def run_status(self) -> tuple[int, str]:
        """The exit code of `poolwatch status`, and its text on one line."""
        result = run_poolwatch("status", "--url", self.admin_url)
        return result.returncode, " ".join(result.stdout.split())
