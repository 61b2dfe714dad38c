"""A fresh daemon or ASP.NET Core peer on loopback, and what it costs."""
import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import BINARY, Metrics, eventually, free_port, request
from harness.client import answers
from harness.ports import LOOPBACK
from harness.program import environment

from . import peer


@dataclass(frozen=True)
class Target:
    """`aspnet` or `poolwatch`, with settings: `min` for either, and any flag of `serve` for poolwatch."""

    kind: str
    settings: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def parse(text: str) -> "Target":
        kind, _, pairs = text.partition(":")
        settings = dict(pair.partition("=")[::2] for pair in pairs.split(",") if pair)
        peer_takes_them = all(key == "min" and value.isdecimal() for key, value in settings.items())
        if kind == "poolwatch" or (kind == "aspnet" and peer_takes_them):
            return Target(kind, settings)
        raise argparse.ArgumentTypeError(f"{text} is not aspnet, aspnet:min=N or poolwatch:FLAG=VALUE,...")

    def __str__(self) -> str:
        settings = ",".join(f"{key}={value}" for key, value in self.settings.items())
        return f"{self.kind}:{settings}" if settings else self.kind

    def available(self) -> bool:
        return self.kind == "poolwatch" or peer.command() is not None


POOLWATCH = Target("poolwatch")
ASPNET = Target("aspnet")


def cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid(3) gives. The hundredths of a second in /proc are too coarse.
    return time.clock_gettime(~pid << 3 | 2)


def peak_resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    port: int
    admin_port: int | None  # The peer has none.

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def peak_resident_mib(self) -> float:
        return peak_resident_mib(self.process.pid)

    def scrape(self) -> str:
        assert self.admin_port
        return request(self.admin_port, "/metrics").text

    def threads_and_queue(self) -> Iterator[tuple[int, int]]:
        """The pool's thread count and queue length, ten times a second until the server ends."""
        if self.admin_port is None:
            for line in self.process.stdout or ():
                threads, queue = line.split()
                yield int(threads), int(queue)
            return
        while self.process.poll() is None:
            with contextlib.suppress(OSError):
                # Parsing all of it would hold up the load, which shares this interpreter.
                metrics = Metrics("\n".join(re.findall(r"(?m)^dotnet_thread_pool_.*", self.scrape())))
                yield (int(metrics.value("dotnet_thread_pool_thread_count")),
                       int(metrics.value("dotnet_thread_pool_queue_length")))
            time.sleep(0.1)


@contextlib.contextmanager
def start(target: Target, *arguments: str, is_apart: bool = False) -> Iterator[Server]:
    """One that `is_apart` has its own scheduling group, as a service has, and cannot crowd out its load."""
    port, admin_port, variables = free_port(), None, {}
    if target.kind == "aspnet":
        command = [*(peer.command() or ()), "serve", str(port)]
        if "min" in target.settings:
            variables["DOTNET_ThreadPool_ForceMinWorkerThreads"] = f"{int(target.settings['min']):x}"
    else:
        admin_port = free_port()
        command = [str(BINARY), "serve", f"--listen={LOOPBACK}:{port}",
                   f"--admin-listen={LOOPBACK}:{admin_port}"]
        for key, value in target.settings.items():
            command.append(f"--{'min-threads' if key == 'min' else key}={value}")

    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*command, *arguments], env=environment(variables), stdout=subprocess.PIPE, stderr=log,
            text=True, start_new_session=is_apart)
        try:
            eventually(lambda: process.poll() is not None or answers(port, "/work/noop"))
            if process.poll() is not None:
                log.seek(0)
                sys.exit(f"{target} did not start:\n{log.read()}")
            yield Server(process, port, admin_port)
        finally:
            process.kill()
            process.wait()
