"""`poolwatch relieve` as a child process."""
import signal
import subprocess
import tempfile
from pathlib import Path

from .program import BINARY, assert_no_sanitizer_report, environment
from .waiting import PATIENCE, eventually


class Reliever:
    """It starts at once, and is killed on leaving."""

    def __init__(self, pid: int, *flags: str) -> None:
        self._output = tempfile.NamedTemporaryFile()
        # A shell's background job inherits an ignored SIGINT, and would miss one that comes as it starts.
        self.process = subprocess.Popen(
            ["env", "--default-signal=INT", BINARY, "relieve", f"-p{pid}", *flags], env=environment(),
            stdin=subprocess.DEVNULL, stdout=self._output, stderr=subprocess.STDOUT)

    def __enter__(self) -> "Reliever":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        with self._output:
            assert_no_sanitizer_report(self.output())

    def output(self) -> str:
        """Standard output and standard error so far."""
        return Path(self._output.name).read_text()

    def wait_for(self, words: str) -> None:
        eventually(self.output, lambda output: words in output or self.process.poll() is not None)
        assert words in self.output()

    def wait(self) -> int:
        return self.process.wait(timeout=PATIENCE)

    def interrupt(self) -> int:
        """Ctrl-C, then the exit code."""
        self.process.send_signal(signal.SIGINT)
        return self.wait()
