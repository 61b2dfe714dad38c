"""The completions, each in its real shell, and the man page. --help shows what the parser takes."""
import functools
import os
import re
import shlex
import subprocess

import pytest

from harness import BINARY, PATIENCE, run_poolwatch
from harness.terminal import Terminal

# In place of the machine's processes, `ps` lists two. One has a name that a careless script would run.
PROGRAM = f"""#!/bin/sh
[ "$1" = ps ] || exec {shlex.quote(str(BINARY))} "$@"
printf '%s\\n' 'PID NAME .NET' '412 Shop 9.0.4' '513 $(>ran) 9.0.4'
"""
# Each makes Ctrl-T show the line as the shell holds it, and empty it.
SHELLS = {
    "bash": (["bash", "--norc"], """source <(poolwatch completion bash)
        bind -x '"\\C-t": printf "<%s>\\n" "$READLINE_LINE"; READLINE_LINE='"""),
    "zsh": (["zsh", "-f"], """autoload compinit; compinit -u -D; source <(poolwatch completion zsh)
        show() { print -r "<$BUFFER>"; BUFFER= }; zle -N show; bindkey -e; bindkey ^T show"""),
}


@functools.cache
def help_of(*command):
    return run_poolwatch(*command, "--help").stdout


def commands():
    return re.findall(r"^  ([a-z-]+)  ", help_of().split("Subcommands:")[1], re.M)


def flags_of(command):
    return {flag for names in re.findall(r"^  (-\S+)", help_of(command), re.M) for flag in names.split(",")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "bin").mkdir()
    (folder / "bin/poolwatch").write_text(PROGRAM)
    (folder / "bin/poolwatch").chmod(0o755)
    (folder / "shop.nettrace").touch()
    (folder / "shipped").mkdir()
    return folder


def variables(home):
    return {"HOME": str(home), "PATH": f"{home}/bin:{os.defpath}", "HISTFILE": ""}


def complete_in_fish(home, line):
    offered = subprocess.check_output(
        ["fish", "--no-config", "-c", "poolwatch completion fish | source; complete -C $argv[1]", "--", line],
        env=variables(home), cwd=home, text=True, timeout=PATIENCE)
    words = [offer.split("\t")[0] for offer in offered.splitlines()]
    return re.sub(r"\S*$", lambda _: words[0], line, count=1) if len(words) == 1 else line


@pytest.fixture(scope="module", params=["bash", "zsh", "fish"])
def complete(request, home):
    """Gives the line after a tab."""
    if request.param == "fish":
        yield functools.partial(complete_in_fish, home)
        return
    command, setup = SHELLS[request.param]
    (home / "setup").write_text(setup + "\necho ready\n")
    with Terminal(*command, env=variables(home), cwd=home) as terminal:
        def after_tab(line):
            terminal.type(f"{line}\t\x14")
            terminal.read_until("<poolwatch")
            return "poolwatch" + terminal.read_until(">\r\n").removesuffix(">\r\n").rstrip()

        terminal.type("PS1=prompt:; source ./setup\n")
        terminal.read_until("ready\r\n")
        terminal.read_until("prompt:")
        yield after_tab


@pytest.mark.parametrize("typed, added", [
    ("reli", "eve"),
    ("--ver", "sion"),
    ("status --js", "on"),
    ("serve --policy ad", "aptive"),
    ("attach --relief=on", "-request"),
    ("attach --meters --inte", "rval"),
    ("completion z", "sh"),
    ("explain sho", "p.nettrace"),
    ("explain --symbols sh", "ipped"),
    ("explain --json -o sho", "p.nettrace"),
    ("status -n S", "hop"),
    ("attach -p 4", "12"),
    ("check -- sha512s", "um"),
    ("status --sar", ""),
    ("relieve --for sho", ""),
    ("check -- true --sar", ""),
])
def test_a_tab_completes_what_belongs_there(complete, home, typed, added):
    assert complete(f"poolwatch {typed}").rstrip("=/") == f"poolwatch {typed}{added}"
    assert not (home / "ran").exists()


def test_every_flag_of_the_parser_is_completed(complete):
    for command in "attach", "check":
        flags = flags_of(command)
        for flag in flags:
            if flag.startswith("--") and sum(other.startswith(flag[:-1]) for other in flags) == 1:
                line = f"poolwatch {command} {flag}"
                assert complete(line[:-1]).rstrip("=") == line


def test_another_shell_is_refused():
    result = run_poolwatch("completion", "tcsh")
    assert (result.returncode, result.stdout) == (2, "") and "bash, zsh or fish" in result.stderr


def test_the_man_page_has_every_command_with_its_flags_exit_codes_and_examples():
    shown = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=300n"], check=True, text=True,
                           input=run_poolwatch("--man").stdout, capture_output=True)
    assert shown.stderr == ""
    sections = dict(re.findall(r"^([A-Z ]+)\n((?: .*\n|\n)+)", shown.stdout, re.M))
    parts = dict(re.findall(r"^   poolwatch (\S+).*\n((?:    .*\n|\n)+)", sections["COMMANDS"], re.M))
    assert list(parts) == commands()
    for command, part in parts.items():
        described = part + (sections["SETTINGS"] if "SETTINGS" in part else "")
        terms = re.findall(r"^ {7}(?:(-\w), )?(--[\w-]+)", described, re.M)
        assert flags_of(command) - {flag for term in terms for flag in term} == {"-h", "--help", "--version"}
        assert re.search(r"Exit codes:\n +0 +\w", part)

        examples = re.findall(rf"poolwatch {command} ?(.*)", help_of(command).split("Examples:")[1])
        assert examples
        for example in examples:
            assert f"poolwatch {command} {example}".strip() in sections["EXAMPLES"]
            assert set(re.findall(r"(?<!\S)-\S+", example.split("-- ")[0])) <= flags_of(command)
