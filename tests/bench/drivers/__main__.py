"""Measures poolwatch beside its peers, taking turns so that a noisy machine treats them alike.

  run.sh [SECTION...]              tables of medians, spread, ratios and targets; about 25 minutes in all
  run.sh play INCIDENT TARGET...   one JSON line for each target
  run.sh fidelity [INCIDENT,...]   the dotnet policy beside .NET, ten runs of each; 70 s an incident
  run.sh plan [MODEL,...]          what `poolwatch plan` advises, tried on ASP.NET Core; about 6 minutes
  run.sh accuracy [SCENARIO,...]   how often `attach` is wrong on .NET 8, 9 and 10; about 10 minutes
  run.sh record [SCENARIO,...]     records those scenarios again, for the tests that replay them
  run.sh fleet                     `attach` on an imitated node with many pods; as root, about 5 minutes
  run.sh chart < JSON > SVG        draws what `play` printed

POOLWATCH names a program to measure in place of a fresh release build.
"""
import argparse
import dataclasses
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from harness.dotnet import VERSIONS
from harness.node import can_imitate_node

from . import (
    accuracy, attach, chart, check, daemon_costs, explain, fidelity, fleet, incidents, micro, overload,
    plans, player, recording, relief, report, scenarios, throughput, traffic, watching)
from .servers import Target


def parser(prog: str, description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog, description=description, formatter_class=argparse.RawTextHelpFormatter)


def stolen_seconds() -> float:
    """Past a few percent, tail latencies describe the host's other guests."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def measure(arguments: list[str]) -> None:
    sections: dict[str, Callable[[], Iterable[report.Row]]] = {
        "micro": lambda: micro.measure(options.rounds),
        "http": lambda: throughput.measure(options.rounds),
        "scrape": lambda: daemon_costs.scrape(options.rounds),
        "idle": lambda: daemon_costs.idle(options.rounds),
        "tree": lambda: daemon_costs.tree(options.rounds),
        "watching": lambda: watching.measure(options.rounds),
        "causes": lambda: watching.causes(options.rounds),
        "incidents": lambda: incidents.measure(options.incidents),
        "overload": lambda: overload.goodput(options.rounds),
        "memory": lambda: overload.memory(options.rounds),
        "traffic": lambda: traffic.measure(options.rounds),
        "attach": lambda: attach.measure(options.rounds),
        "explain": explain.measure,
        "relief": lambda: relief.measure(options.rounds),
        "check": lambda: check.measure(options.rounds),
        "recording": recording.measure,
    }
    cli = parser("run.sh", __doc__)
    cli.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(sections)} (default: all)")
    cli.add_argument("--rounds", type=int, default=3, help="turns for each contender (default: 3)")
    cli.add_argument("--incidents", type=incidents.names, default=["sleep"], metavar="NAME,...",
                     help="`all`, or some of them, at 40 s each (default: sleep)")
    options = cli.parse_args(arguments)
    if unknown := set(options.sections) - set(sections):
        cli.error(f"no section {min(unknown)}; there are {', '.join(sections)}")
    if options.rounds < 1:
        cli.error("--rounds must be at least 1")

    processors = len(os.sched_getaffinity(0))
    print(f"{processors} processors. Medians of {options.rounds}, with the least and the most.")
    for name in options.sections or sections:
        print(f"\n## {name}\n", flush=True)
        began, stolen_before = time.monotonic(), stolen_seconds()
        print(report.table(sections[name]()))
        stolen = (stolen_seconds() - stolen_before) / (time.monotonic() - began) / processors
        print(f"\nThe hypervisor took {stolen:.0%} of the processors' time meanwhile.", flush=True)


def play(arguments: list[str]) -> None:
    cli = parser("run.sh play", player.__doc__)
    cli.add_argument("incident", type=player.Incident.parse,
                     help=f"PATH,RATE,SECONDS or one of:\n{', '.join(player.INCIDENTS)}")
    cli.add_argument("targets", type=Target.parse, nargs="+", metavar="target",
                     help="aspnet, aspnet:min=256, poolwatch, poolwatch:policy=dotnet,max-threads=64, ...")
    options = cli.parse_args(arguments)
    for target in options.targets:
        if target.available():
            print(json.dumps(dataclasses.asdict(player.play(options.incident, target))), flush=True)


def compare_growth(arguments: list[str]) -> None:
    cli = parser("run.sh fidelity", fidelity.__doc__)
    cli.add_argument("incidents", type=incidents.names, nargs="?", default=["sleep"], metavar="INCIDENT,...")
    print(report.table(fidelity.measure(cli.parse_args(arguments).incidents)))


def check_plans(arguments: list[str]) -> None:
    cli = parser("run.sh plan", plans.__doc__)
    cli.add_argument("models", type=plans.names, nargs="?", default=list(plans.TARGETS_MS),
                     metavar="MODEL,...", help=f"{', '.join(plans.TARGETS_MS)} (default: all)")
    print(plans.check(cli.parse_args(arguments).models))


def play_scenarios(command: str, arguments: list[str]) -> None:
    cli = parser(f"run.sh {command}", accuracy.__doc__)
    cli.add_argument("scenarios", type=accuracy.names, nargs="?", default=scenarios.PLAYABLE,
                     metavar="SCENARIO,...", help="from tests/dotnet/corpus/scenarios.toml (default: all)")
    cli.add_argument("--dotnet", type=int, choices=VERSIONS, action="append", help="(default: all)")
    cli.add_argument("--at-once", type=int, default=12, metavar="N",
                     help="how many of those that mostly sleep play together (default: 12)")
    options = cli.parse_args(arguments)
    if options.at_once < 1:
        cli.error("--at-once must be at least 1")
    run = accuracy.record if command == "record" else accuracy.measure
    print(report.table(run(options.scenarios, options.dotnet or VERSIONS, options.at_once)))


def measure_fleet(arguments: list[str]) -> None:
    cli = parser("run.sh fleet", fleet.__doc__)
    cli.add_argument("--targets", type=int, default=fleet.TARGETS, metavar="N",
                     help="real services at once, of about 40 MiB each; 0 for none (default: %(default)s)")
    cli.add_argument("--pods", type=int, default=fleet.PODS, metavar="N",
                     help="that come and go; 0 for none (default: %(default)s)")
    options = cli.parse_args(arguments)
    if options.targets not in (0, *range(10, 251, 10)):
        cli.error("--targets must be a multiple of 10, up to 250")
    if options.pods != 0 and options.pods < 10:
        cli.error("--pods must be 0, or at least 10")
    if not can_imitate_node():
        cli.error("imitating a node needs root, namespaces and a cgroup hierarchy of version 2")
    print(report.table(fleet.measure(options.targets, options.pods)))


def draw(arguments: list[str]) -> None:
    cli = parser("run.sh chart", chart.__doc__)
    cli.parse_args(arguments)
    try:
        outcomes = [player.Outcome(**json.loads(line)) for line in sys.stdin if line.strip()]
    except (ValueError, TypeError) as error:
        cli.error(f"the input is not what `run.sh play` prints: {error}")
    if not 1 <= len(outcomes) <= len(chart.COLOURS):
        cli.error(f"expected 1 to {len(chart.COLOURS)} lines from `run.sh play`, got {len(outcomes)}")
    print(chart.svg(outcomes))


def main() -> None:
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    match sys.argv[1:]:
        case ["play", *arguments]:
            play(arguments)
        case ["fidelity", *arguments]:
            compare_growth(arguments)
        case ["plan", *arguments]:
            check_plans(arguments)
        case ["accuracy" | "record" as command, *arguments]:
            play_scenarios(command, arguments)
        case ["fleet", *arguments]:
            measure_fleet(arguments)
        case ["chart", *arguments]:
            draw(arguments)
        case arguments:
            measure(arguments)


if __name__ == "__main__":
    main()
