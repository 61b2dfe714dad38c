"""How often `attach` is wrong about scenarios whose truth is known, and how soon it is right."""
import argparse
import contextlib
import io
import json
import operator
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from harness import BINARY, Daemon, eventually
from harness.dotnet import installed

from .report import Row
from .scenarios import CORPUS, PLAYABLE, Play, Spoiled, perform

TOOL = BINARY.parent / "tests/dotnet/corpus/corpus"
FAULTS = {"false_alarm": "False alarms", "missed": "Missed incidents", "wrong_line": "Wrong lines",
          "incomplete": "Causes told only in part", "forbidden": "Private or misleading words",
          "spoiled": "Plays that did not go as planned, three times over"}


@dataclass(frozen=True)
class Outcome:
    faults: dict[str, str]
    seconds_to_truth: float | None = None


@dataclass
class _Attached:
    daemon: Daemon
    moments: list[Any]
    acts: int = field(default=0, init=False)

    def watch_act(self, seconds: float) -> None:
        start = time.monotonic()
        while time.monotonic() - start < seconds:
            time.sleep(0.25)
            status = self.daemon.status()
            self.moments.append(
                {"act": self.acts, "seconds": time.monotonic() - start, "status": status, "episode": None})
        episodes = self.daemon.admin("/api/episodes").json()["episodes"]
        self.moments[-1]["episode"] = max(episodes, key=operator.itemgetter("id"), default=None)
        self.acts += 1


@dataclass
class _Recorder:
    input: IO[str]

    def watch_act(self, seconds: float) -> None:
        print(file=self.input, flush=True)
        time.sleep(seconds)


def _judge(play: Play, moments: str) -> Outcome:
    judgement = subprocess.check_output([TOOL, "judge", play.name], input=moments, text=True)
    return Outcome(**json.loads(judgement))


def _play_live(play: Play) -> Outcome:
    moments: list[Any] = []

    @contextlib.contextmanager
    def attach(pid: int) -> Iterator[_Attached]:
        # The daemon's log is printed when it ends.
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()), \
                Daemon(Path(folder), f"-p{pid}", command="attach") as daemon:
            eventually(lambda: bool(daemon.status().get("policy")))
            yield _Attached(daemon, moments)

    perform(play, attach)
    return _judge(play, "".join(json.dumps(moment, ensure_ascii=False) + "\n" for moment in moments))


@contextlib.contextmanager
def recorder(pid: int, file: Path) -> Iterator[_Recorder]:
    with subprocess.Popen([TOOL, "record", str(pid), file], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        assert process.stdin and process.stdout and process.stdout.readline()
        yield _Recorder(process.stdin)


def _play_and_record(play: Play) -> Outcome:
    with tempfile.NamedTemporaryFile() as file:
        perform(play, lambda pid: recorder(pid, Path(file.name)))
        for old in CORPUS.glob(f"recorded/{play.name}.*"):
            old.unlink()
        shutil.copyfile(file.name, CORPUS / f"recorded/{play.name}.{play.version}.gz")
        return _judge(play, subprocess.check_output([TOOL, "replay", file.name], text=True))


def _until_unspoiled(player: Callable[[Play], Outcome], play: Play) -> Outcome:
    """Only the service's own figures cause another attempt, and never what poolwatch said."""
    for _ in range(3):
        try:
            outcome = player(play)
            break
        except Spoiled as figures:
            outcome = Outcome({"spoiled": str(figures)})
    for kind, text in outcome.faults.items():
        print(f"{play}: {kind}: {text}", file=sys.stderr, flush=True)
    return outcome


def _play_all(player: Callable[[Play], Outcome], plays: Sequence[Play], at_once: int) -> dict[Play, Outcome]:
    installed()
    longest_first = sorted(plays, key=lambda play: -play.seconds)
    sleepers = [play for play in longest_first if not play.scenario.get("busy")]
    futures = {}
    with ProcessPoolExecutor(at_once) as pool:
        for number, play in enumerate(sleepers):
            futures[play] = pool.submit(_until_unspoiled, player, play)
            if number < at_once:
                time.sleep(0.7)  # Starting is most of what a service costs.
    return {play: futures[play].result() if play in futures else _until_unspoiled(player, play)
            for play in plays}


def _rows(outcomes: dict[Play, Outcome]) -> Iterator[Row]:
    yield Row("Scenarios played", [len(outcomes)])
    for kind, title in FAULTS.items():
        yield Row(title, [sum(kind in outcome.faults for outcome in outcomes.values())], at_most=0)
    causes: dict[str, Callable[[Any], bool]] = {
        "the holder": lambda act: "holder" in act,
        "the deadlock": lambda act: "deadlock" in act and "send" in act,
        "gc_paused": lambda act: bool(act["verdict"] == "gc_paused"),
    }
    for cause, is_about in causes.items():
        seconds = [outcome.seconds_to_truth or float("inf") for play, outcome in outcomes.items()
                   if is_about(play.acts[-1]) and "spoiled" not in outcome.faults]
        if seconds:
            yield Row(f"From an incident's start to {cause}, s", seconds, at_most=5)


def names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(PLAYABLE):
        raise argparse.ArgumentTypeError(f"no scenario {min(unknown)} in {CORPUS / 'scenarios.toml'}")
    return text.split(",")


def measure(scenarios: Sequence[str], versions: Sequence[int], at_once: int) -> Iterator[Row]:
    """Each fault is described on standard error."""
    return _rows(_play_all(_play_live, [Play(name, version) for version in versions for name in scenarios],
                           at_once))


def record(scenarios: Sequence[str], versions: Sequence[int], at_once: int) -> Iterator[Row]:
    """The runtimes take turns. A recording is kept also if its replay has faults."""
    plays = [Play(name, versions[PLAYABLE.index(name) % len(versions)]) for name in scenarios]
    return _rows(_play_all(_play_and_record, plays, at_once))
