"""What is read from a process's memory, against the process's own word on each runtime."""
import contextlib
import dataclasses
import random
import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from harness import BINARY, Parked, eventually, request
from harness.dotnet import APPS, VERSIONS, Service, installed
from harness.rundown import Code, Method, sample

TOOL = BINARY.parent / "tests/dotnet/memory/read_memory"


def read_memory(what: str, pid: int, version: int, addresses: Iterable[int] = ()) -> list[list[str]]:
    output = subprocess.check_output(
        [str(TOOL), what, str(pid), str(version)], input=" ".join(map(str, addresses)), text=True)
    return [line.split("\t") for line in output.splitlines()]


@pytest.fixture(scope="module")
def locks_dll(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("locks")
    shutil.copytree(APPS.parent / "memory/Locks", folder, dirs_exist_ok=True)
    subprocess.run(
        [installed() / "8/lib/dotnet/dotnet", "build", "-o", "out", "--disable-build-servers"],
        env={"HOME": str(folder), "PATH": "/usr/bin", "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
             "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
             "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1"},
        cwd=folder, check=True)
    return folder / "out/Locks.dll"


@pytest.mark.parametrize("version", VERSIONS)
def test_each_waiter_has_its_owner_and_no_other_thread_has_one(
    version: int, locks_dll: Path, tmp_path: Path,
) -> None:
    with subprocess.Popen(
        [installed() / f"{version}/lib/dotnet/dotnet", locks_dll], env={"TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
    ) as process:
        assert process.stdout is not None
        expected = dict(line.split() for line in iter(process.stdout.readline, "ready\n"))
        assert len(expected) == (6 if version == 8 else 9)
        eventually(lambda: {waiter: owner for waiter, _, owner in read_memory("locks", process.pid, version)},
                   lambda owners: owners == expected)


def read_code(pid: int, version: int, addresses: Iterable[int]) -> Code:
    code = Code()
    for kind, *fields in read_memory("code", pid, version, addresses):
        if kind == "module":
            code.modules[int(fields[0])] = fields[1], fields[2]
        else:
            start, size, token, module, *offsets = map(int, fields[:4] + fields[6:])
            il_map = list(zip(offsets[::2], offsets[1::2]))
            code.methods.append(Method(start, size, token, module, fields[4], fields[5], il_map))
    return code


def describe(code: Code, address: int) -> tuple[object, ...] | None:
    method = next((each for each in code.methods if each.start < address <= each.start + each.size), None)
    if method is None:
        return None
    if method.type == "dynamicClass":
        return method.start, method.size, method.name
    plain = dataclasses.replace(method, module=0, type=method.type.partition("[")[0], il_map=[])
    return plain, code.modules[method.module], method.il_offset_at(address) or 0


@pytest.mark.parametrize("version", VERSIONS)
def test_code_is_named_as_a_rundown_names_it(
    version: int, start_service: Callable[..., Service], cleanup: contextlib.ExitStack,
) -> None:
    # So that some code is optimised at once.
    eager = {"DOTNET_TC_CallCountThreshold": "2", "DOTNET_TC_CallCountingDelayMs": "0"}
    service = start_service(version, "Shop", env=eager)
    for route in ["orders", "invoices", "stock", "native", "tiny"]:
        request(service.port, f"/{route}?ms=1")
    for route in ["native", "tiny"]:
        cleanup.enter_context(Parked(service.port, f"/{route}?ms=3600000", 1))
    on_stacks, truth = sample(Path(f"/proc/{service.pid}/cwd"), 0.1)

    dice = random.Random(1)
    anywhere = [method.start + dice.randint(1, method.size) for method in dice.sample(truth.methods, 300)]
    # A rundown leaves out a few stubs.
    expected = {address: known for address in [*on_stacks, *anywhere] if (known := describe(truth, address))}
    addresses = sorted(expected)
    for first in range(0, len(addresses), 100):
        batch = addresses[first:first + 100]
        found = read_code(service.pid, version, batch)
        assert [describe(found, address) for address in batch] == [expected[address] for address in batch]
