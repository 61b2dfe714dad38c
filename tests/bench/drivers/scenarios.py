"""Plays the scenarios of tests/dotnet/corpus on a real .NET, while something watches."""
import contextlib
import random
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from harness import Parked, SteadyLoad, eventually
from harness.dotnet import APPS, Service

CORPUS = APPS.parent / "corpus"
SCENARIOS: dict[str, Any] = tomllib.loads((CORPUS / "scenarios.toml").read_text())
PLAYABLE = [name for name, scenario in SCENARIOS.items() if not scenario.get("elsewhere")]

_UNREAD_OUTPUT = ["sh", "-c", 'mkfifo output && exec "$@" 1<>output', "-"]
_WORK_WAITS = {"starved", "at_max_threads", "cpu_saturated"}


class Watcher(Protocol):
    def watch_act(self, seconds: float) -> None:
        """Called as an act begins. Returns when it is over."""


class Spoiled(Exception):
    """By its own figures the service did not do what the table says, as when the machine is crowded."""


@dataclass(frozen=True)
class Play:
    name: str
    version: int

    @property
    def scenario(self) -> Any:
        return SCENARIOS[self.name]

    @property
    def acts(self) -> list[Any]:
        return [self.scenario, *self.scenario.get("then", [])]

    @property
    def seconds(self) -> float:
        return float(self.scenario.get("age", 0) + sum(map(_length, self.acts)))

    def __str__(self) -> str:
        return f"{self.name} on .NET {self.version}"


def _length(act: Any) -> float:
    return float(act.get("seconds", 8))


def _verdict(act: Any) -> str:
    return str(act["verdict"] if isinstance(act["verdict"], str) else act["verdict"][0])


@contextlib.contextmanager
def _service(play: Play, folder: Path) -> Iterator[Service]:
    service = Service(folder, play.version, "Scenarios", play.scenario.get("threads", ()),
                      play.scenario.get("env"), _UNREAD_OUTPUT)
    with contextlib.ExitStack() as stack:
        if play.scenario.get("cold"):
            stack.push(service)
            eventually(lambda: any(folder.glob("dotnet-diagnostic-*")))
        else:
            stack.enter_context(service)
        yield service


def _confirm(act: Any, figures: Any, follows_incident: bool) -> None:
    if _verdict(act) in _WORK_WAITS:
        is_true = figures["queued_for"] > _length(act) / 2 and figures["threads"] >= act.get("max_threads", 0)
    elif _verdict(act) == "gc_paused":
        is_true = figures["paused"] > _length(act) / 2
    else:
        is_true = figures["longest_queue"] < 1.5 or (follows_incident and figures["queued_for"] < 1)
    if not is_true:
        raise Spoiled(figures)


def perform(play: Play, watch: Callable[[int], contextlib.AbstractContextManager[Watcher]]) -> None:
    """`watch` gets the service's pid. Raises Spoiled."""
    with tempfile.TemporaryDirectory() as folder, _service(play, Path(folder)) as service, \
            contextlib.ExitStack() as stack:
        for path in play.scenario.get("before", ()):
            stack.enter_context(Parked(service.port, path, 1))
        time.sleep(play.scenario.get("age", 0))
        watcher = stack.enter_context(watch(service.pid))
        time.sleep(1 + random.random())  # Incidents begin anywhere between two readings.
        for number, act in enumerate(play.acts):
            service.truth(f"/?delay={act.get('delay', 2000)}")
            for path in act.get("send", ()):
                stack.enter_context(Parked(service.port, path, 1))
            with contextlib.ExitStack() as loads:
                for path, rate in act.get("load", {}).items():
                    loads.enter_context(SteadyLoad(service.port, path, rate, _length(act) + 1))
                watcher.watch_act(_length(act))
                _confirm(act, service.truth(), follows_incident=number > 0)
