"""Joins the translation units of a build into a few, for clang-tidy: join_units.py BUILD-FOLDER OUTPUT-FOLDER

clang-tidy spends most of its time in the headers of the standard library, Boost and GoogleTest, once for
each unit. A joined unit includes the files of several, and has all their flags.
"""
import json
import re
import shlex
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent

# A unit belongs to the first group that matches its folder and target. One that matches none stays alone.
GROUPS = {
    "exporters": r"pool/|exporters/(?!.*relief_loader)",
    # Apart, since each finding in Asio's and Beast's own headers costs a search of the whole unit.
    "http": r"daemon/(http|server)/",
    "daemon": r"config/|daemon/",
    "dotnet_tests": r"tests/(dotnet|counters_file|exporters)/.*(_tests|dotnet_corpus)\.dir",
    "pool_tests": r"tests/(pool|library|watching)/.*_tests\.dir",
    "daemon_tests": r"tests/(admission|config|program|server)/.*_tests\.dir",
}


def group_of(words: list[str]) -> str:
    output = words[words.index("-o") + 1]
    return next((name for name, pattern in GROUPS.items() if re.match(pattern, output)), output)


def flags_of(words: list[str]) -> list[str]:
    """With each -isystem joined to its folder, so that repeats can be dropped."""
    return shlex.split(shlex.join(words[1:words.index("-o")]).replace("-isystem ", "-isystem"))


def main(build: Path, output: Path) -> None:
    files: dict[str, list[str]] = {}
    flags: dict[str, dict[str, None]] = {}
    for unit in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(unit["command"])
        group = group_of(words)
        files.setdefault(group, []).append(unit["file"])
        flags.setdefault(group, {}).update(dict.fromkeys(flags_of(words)))

    output.mkdir(exist_ok=True)
    commands = []
    for group, members in files.items():
        file = members[0]
        if len(members) > 1:
            file = str(output / f"{group}.cpp")
            Path(file).write_text("".join(f'#include "{member}"\n' for member in members))
        commands.append({"directory": str(build), "file": file, "arguments": ["c++", *flags[group], file]})
    (output / "compile_commands.json").write_text(json.dumps(commands))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
