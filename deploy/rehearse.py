#!/usr/bin/env python3
"""Starves a daemon in front of a real Prometheus, and tells when your alerts noticed.

It starts both on loopback, loads the daemon with hey, and ends all three. The exit code is 0 if an alert
fired, 1 if the rules stayed silent, and 2 if the rehearsal could not be held.
"""
import argparse
import contextlib
import http.client
import json
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

DEPLOY = Path(__file__).resolve().parent
LOOPBACK = "127.0.0.1"
POLL_SECONDS = 0.25
PROGRESS_SECONDS = 5
START_SECONDS = 60


class Trouble(Exception):
    """The rehearsal cannot go on, which says nothing about the rules."""


class Child:
    """A process that ends with the rehearsal, and whose output explains it if it ends sooner."""

    def __init__(self, cleanup: contextlib.ExitStack, *command: str | Path) -> None:
        self._name = Path(command[0]).name
        self._output = cleanup.enter_context(tempfile.TemporaryFile("a+", errors="replace"))
        self._process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._output, stderr=subprocess.STDOUT)
        cleanup.callback(self.end)

    def check(self) -> None:
        if self._process.poll() is not None:
            self._output.seek(0)
            errors = [line for line in self._output if "level=info" not in line.lower()]
            raise Trouble(f"{self._name} ended:\n{''.join(errors[-10:]).rstrip()}")

    def wait_until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with contextlib.suppress(OSError, ValueError):  # Not listening yet, or not yet answering in JSON.
                if ready():
                    return
            time.sleep(POLL_SECONDS)
        raise Trouble(f"{self._name} was not ready after {START_SECONDS} s")

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        listeners = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        ports = [listener.getsockname()[1] for listener in listeners]
    return ports


def get(port: int, target: str, timeout: float = 10) -> tuple[int, bytes]:
    with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port, timeout=timeout)) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        return response.status, response.read()


def get_json(port: int, target: str) -> Any:
    return json.loads(get(port, target)[1])


class Stage:
    """The daemon, and a Prometheus that scrapes it and evaluates the rules every second."""

    def __init__(self, cleanup: contextlib.ExitStack, options: argparse.Namespace) -> None:
        self.work_port, self.admin_port, self.prometheus_port = free_ports(3)
        admin_address = f"{LOOPBACK}:{self.admin_port}"
        self._daemon = Child(
            cleanup, options.program, "serve", f"--policy={options.policy}",
            f"--listen={LOOPBACK}:{self.work_port}", f"--admin-listen={admin_address}",
            *([f"--config={options.config}"] if options.config else []))
        self._daemon.wait_until(self.status)

        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="poolwatch-rehearsal-")))
        (folder / "prometheus.yml").write_text(json.dumps({  # JSON is YAML.
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(path) for path in options.rules],
            "scrape_configs": [{"job_name": options.job, "static_configs": [{"targets": [admin_address]}]}],
        }, ensure_ascii=False))
        self._prometheus = Child(
            cleanup, "prometheus", f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={LOOPBACK}:{self.prometheus_port}")
        self._prometheus.wait_until(lambda: self._ask("rules"))

    def settle(self) -> None:
        """Waits for a few scrapes, after which rules such as absent(...) are at rest."""
        self._prometheus.wait_until(lambda: self._ask("query?query=sum_over_time(up[1m])%3E2")["result"])

    def _ask(self, endpoint: str) -> Any:
        return get_json(self.prometheus_port, f"/api/v1/{endpoint}")["data"]

    def status(self) -> Any:
        self._daemon.check()
        return get_json(self.admin_port, "/api/status")

    def alerts(self) -> dict[str, str]:
        """Every alert's name, and whether it is "inactive", "pending" or "firing"."""
        self._prometheus.check()
        rules = [rule for group in self._ask("rules?type=alert")["groups"] for rule in group["rules"]]
        # Rules may share a name. The furthest state comes last, and wins.
        rules.sort(key=lambda rule: ["unknown", "inactive", "pending", "firing"].index(rule["state"]))
        return {rule["name"]: rule["state"].replace("unknown", "inactive") for rule in rules}


class Watch:
    """Follows some alerts, and prints their changes between lines of progress."""

    def __init__(self, stage: Stage, names: Sequence[str]) -> None:
        self._stage = stage
        self._start = time.monotonic()
        self._next_progress = float(PROGRESS_SECONDS)
        self.states = dict.fromkeys(names, "inactive")
        # By alert: the seconds at which it went "pending", "fired" and "resolved", around its first firing.
        self.moments: dict[str, dict[str, float]] = {name: {} for name in names}

    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def say(self, text: str) -> None:
        print(f"{self.elapsed():5.0f} s  {text}", flush=True)

    def fired(self) -> list[str]:
        return [name for name, moments in self.moments.items() if "fired" in moments]

    def follow(self, seconds: float, done: Callable[[], object]) -> None:
        end = self.elapsed() + seconds
        while self.elapsed() < end and not done():
            time.sleep(POLL_SECONDS)
            for name, state in self._stage.alerts().items():
                if name in self.states and state != self.states[name]:
                    self._change(name, state)
            if self.elapsed() >= self._next_progress:
                self._next_progress += PROGRESS_SECONDS
                status = self._stage.status()
                self.say(f"  {status['verdict']:<15}{status['threads']['total']:>5} threads"
                         f"{status['queued']:>7} queued")

    def _change(self, name: str, state: str) -> None:
        ending = "resolved" if self.states[name] == "firing" else "no longer pending"
        event = {"pending": "pending", "firing": "fired", "inactive": ending}[state]
        self.states[name] = state
        if event != "no longer pending" and "resolved" not in self.moments[name]:
            self.moments[name][event] = self.elapsed()
        self.say(f"{name} {event}")


def alerts_to_watch(stage: Stage, wanted: Sequence[str]) -> list[str]:
    """An alert that is active without any load would pass every rehearsal, so it does not count."""
    known = stage.alerts()
    if unknown := [name for name in wanted if name not in known]:
        raise Trouble(f"the rules have no alert {unknown[0]}, only: {', '.join(known) or 'none'}")
    stage.settle()
    states = stage.alerts()
    for name in (name for name, state in states.items() if state != "inactive"):
        if name in wanted:
            raise Trouble(f"{name} is {states[name]} before any load")
        print(f"{name} is active before any load, and does not count.")
    return list(wanted) or [name for name, state in states.items() if state == "inactive"]


def check_route(stage: Stage, route: str) -> None:
    with contextlib.suppress(TimeoutError):  # A slow route is a route.
        status, body = get(stage.work_port, route, timeout=2)
        if 400 <= status < 500:
            raise Trouble(f"GET {route} answers {status}: {body.decode(errors='replace').strip()}")


def report(watch: Watch, wanted: Sequence[str]) -> int:
    print()
    for name, moments in watch.moments.items():
        events = [f"{event} at {second:.0f} s" for event, second in moments.items()]
        if "fired" in moments and "resolved" not in moments:
            events.append("still firing after --recovery")
        if "pending" in moments and "fired" not in moments:
            events.append("never fired")
        if events or wanted:
            print(f"{name}: {', '.join(events) or 'silent'}")
    passed = len(watch.fired()) >= max(1, len(set(wanted)))
    print("The rehearsal passed." if passed else
          "The rules stayed silent. An alert that was only pending may need a longer --duration.")
    return 0 if passed else 1


def rehearse(options: argparse.Namespace) -> int:
    with contextlib.ExitStack() as cleanup:
        print("Starting the daemon and Prometheus.", flush=True)
        stage = Stage(cleanup, options)
        check_route(stage, options.route)
        names = alerts_to_watch(stage, options.alert)
        print(f"Dashboard   http://{LOOPBACK}:{stage.admin_port}/")
        print(f"Prometheus  http://{LOOPBACK}:{stage.prometheus_port}/alerts\n")

        watch = Watch(stage, names)
        watch.say(f"Load begins under {options.policy}: {options.clients} clients ask for {options.route}")
        # hey's own time limit bounds the load even if this script is killed.
        load = Child(cleanup, "hey", "-c", str(options.clients), "-q", "1", "-t", "60",
                     "-z", f"{options.duration}s", f"http://{LOOPBACK}:{stage.work_port}{options.route}")
        watch.follow(options.duration, lambda: options.alert and len(watch.fired()) == len(watch.states))
        load.end()
        watch.say(f"Load ends. {stage.status()['summary']}")
        watch.follow(options.recovery, lambda: "firing" not in watch.states.values())
    return report(watch, options.alert)


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).resolve()


def route_path(text: str) -> str:
    if not (text.startswith("/") and text.isascii() and text.isprintable() and " " not in text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percent-encoded path such as /report")
    return text


def number_up_to(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {most}")
        return int(text)
    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rules", type=existing_file, action="append", metavar="FILE",
        help="a Prometheus rule file; may be repeated (default: those in deploy/prometheus)")
    add("--alert", action="append", default=[], metavar="NAME",
        help="an alert that must fire, which ends the load; may be repeated (default: any will do)")
    add("--config", type=existing_file, metavar="FILE", help="the daemon's config")
    add("--route", type=route_path, default="/work/sleep?ms=500", help="what to GET (default: %(default)s)")
    add("--policy", default="dotnet", help="the pool's policy (default: %(default)s)")
    add("--job", default="poolwatch", help="the job label that the rules expect (default: %(default)s)")
    add("--clients", type=number_up_to(1000), default=200, metavar="N",
        help="each asks at most once a second (default: %(default)s)")
    add("--duration", type=number_up_to(3600), default=75, metavar="SECONDS",
        help="how long the load lasts (default: %(default)s)")
    add("--recovery", type=number_up_to(3600), default=120, metavar="SECONDS",
        help="how long to wait for the alerts to resolve (default: %(default)s)")
    add("--program", default=str(DEPLOY.parent / "build/poolwatch"), metavar="FILE",
        help="the poolwatch program (default: build/poolwatch)")
    options = parser.parse_args()
    options.rules = options.rules or sorted(DEPLOY.glob("prometheus/*.rules.yml"))
    install = "on Debian, apt install prometheus hey"
    for program, remedy in {options.program: "deploy/run.sh builds it", "prometheus": install,
                            "hey": install}.items():
        if not shutil.which(program):
            parser.error(f"{program} is missing: {remedy}")
    return options


def main() -> int:
    # As an exception, a signal unwinds the stack, which ends the children.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        return rehearse(parse_options())
    except (Trouble, OSError) as trouble:
        print(f"rehearse.py: {trouble}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
