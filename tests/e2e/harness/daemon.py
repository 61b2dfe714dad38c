"""`poolwatch serve` or `attach` as a child process."""
import signal
import ssl
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .client import Response, answers, request
from .metrics import Metrics
from .ports import LOOPBACK, free_port
from .program import BINARY, assert_no_sanitizer_report, environment
from .waiting import PATIENCE, eventually


class Daemon:
    """Ready once entered. Leaving fails the test if it ended unasked or a sanitizer spoke.

    `config` is TOML text, kept in `config_path`. `wrapper` is a command that execs the program, such as
    prlimit. `output` is a descriptor that takes the place of the log file. `flags` may override the
    addresses, if `port` and `admin_port` say where they are. With `tls`, its own requests are HTTPS.
    """

    def __init__(
        self, folder: Path, *flags: str, env: Mapping[str, str] | None = None, config: str | None = None,
        wrapper: Sequence[str] = (), output: int | None = None, port: int = 0, admin_port: int = 0,
        tls: ssl.SSLContext | None = None, command: str = "serve",
    ) -> None:
        self.tls = tls
        self.port = port or free_port()
        self.admin_port = admin_port or free_port()
        self.admin_address = f"{LOOPBACK}:{self.admin_port}"
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://{LOOPBACK}:{self.port}"
        self.admin_url = f"{scheme}://{self.admin_address}"
        self.config_path = folder / "poolwatch.toml"
        self._log_path = folder / "log"
        self._ended_by_test = False

        work_port = [f"--listen={LOOPBACK}:{self.port}"] if command == "serve" else []
        words = [*wrapper, str(BINARY), command, *work_port, f"--admin-listen={self.admin_address}", *flags]
        if config is not None:
            self.config_path.write_text(config)
            words.append(f"--config={self.config_path}")
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(
                words, env=environment(env), stdin=subprocess.DEVNULL,
                stdout=log if output is None else output, stderr=subprocess.STDOUT)
        self.pid = self.process.pid

    def __enter__(self) -> "Daemon":
        try:
            eventually(lambda: self.process.poll() is not None
                       or answers(self.admin_port, "/readyz", self.tls))
            assert self.process.poll() is None, f"exit code {self.process.returncode}:\n{self.log()}"
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        ended_unasked = not self._ended_by_test and self.process.poll() is not None
        # A clean exit lets the leak checker speak, but a test may leave a backlog that takes long to drain.
        self.process.terminate()
        try:
            ended_unasked |= self.process.wait(timeout=2) < 0 and not self._ended_by_test
        except subprocess.TimeoutExpired:
            self.kill()
        print(self.log())  # pytest shows it if the test failed.
        assert_no_sanitizer_report(self.log())
        assert not ended_unasked, f"the daemon ended with {self.process.returncode}"

    def get(self, target: str, **options: Any) -> Response:
        """Asks the work port. The options are those of `request`."""
        return request(self.port, target, tls=self.tls, **options)

    def admin(self, target: str, **options: Any) -> Response:
        return request(self.admin_port, target, tls=self.tls, **options)

    def metrics(self) -> Metrics:
        response = self.admin("/metrics")
        assert response.status == 200, response
        return Metrics(response.text)

    def status(self) -> Any:
        return self.admin("/api/status").json()

    def log(self) -> str:
        """Standard output and standard error so far."""
        return self._log_path.read_text(errors="replace")

    def send_signal(self, number: signal.Signals) -> None:
        self.process.send_signal(number)

    def wait(self) -> int:
        """The exit code of a daemon that the test expects to end."""
        self._ended_by_test = True
        return self.process.wait(timeout=PATIENCE)

    def stop(self) -> int:
        """SIGTERM, then the exit code."""
        self.process.terminate()
        return self.wait()

    def kill(self) -> None:
        self.process.kill()
        self.wait()
