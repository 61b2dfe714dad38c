"""Records the streams in tests/dotnet/recorded: cd tests/e2e && python3 -m live.record

Run it as root after a change to tests/dotnet/apps. It speaks the protocol itself, so that the recordings owe
nothing to the code that they test.
"""
import contextlib
import gzip
import shutil
import socket
import struct
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Parked, eventually, request
from harness.dotnet import APPS, VERSIONS, Service, installed

RECORDED = APPS.parent / "recorded"
RUNTIME = "Microsoft-Windows-DotNETRuntime"
FOR_GOOD = "?ms=3600000"
THREADS = 24
# Then more of the first, until each worker is taken and some wait.
PATIENT_ROUTES = ["result", "wait", "sleep", "socket", "after-await", "lambda", "helper", "frameless",
                  *["lock"] * 3, *["semaphore"] * 3]
SHOP_ROUTES = ["orders", "stock", "native", "tiny", *["invoices"] * 3]


def text(value: str) -> bytes:
    return struct.pack("<I", len(value) + 1) + f"{value}\0".encode("utf-16-le")


def call(folder: Path, command: int, payload: bytes) -> tuple[socket.socket, bytes]:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(next(folder.glob("dotnet-diagnostic-*"))))
    connection.sendall(b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 2, command, 0) + payload)
    return connection, connection.recv(28, socket.MSG_WAITALL)[20:]


def record(folder: Path, name: str, seconds: float, *providers: tuple[str, int, str]) -> None:
    wanted = struct.pack("<II?I", 256, 1, name.endswith("rundown"), len(providers))
    for provider, keywords, arguments in providers:
        wanted += struct.pack("<QI", keywords, 4) + text(provider) + text(arguments)
    stream, session = call(folder, 3, wanted)
    with stream, ThreadPoolExecutor() as reader:
        content = reader.submit(stream.makefile("rb").read)
        time.sleep(seconds)
        call(folder, 1, session)[0].close()
        (RECORDED / f"{name}.nettrace.gz").write_bytes(gzip.compress(content.result(), mtime=0))


def record_service(app: str, version: int, routes: list[str]) -> None:
    # Under /mnt, so that the streams hold no path of this machine.
    mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /mnt && exec "$@"', str(installed())]
    limits = {"DOTNET_ThreadPool_ForceMinWorkerThreads": f"{THREADS:x}",
              "DOTNET_ThreadPool_ForceMaxWorkerThreads": f"{THREADS:x}"}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = stack.enter_context(
            Service(folder, version, app, env=limits, wrapper=mount, root=Path("/mnt")))
        for route in routes:
            request(service.port, f"/{route}?ms=1")
        for route in routes:
            stack.enter_context(Parked(service.port, f"/{route}{FOR_GOOD}", 1))
        time.sleep(3)
        name = f"{app.lower()}-{version}"
        if app == "Patient":
            stack.enter_context(Parked(service.port, f"/result{FOR_GOOD}", 60))
            eventually(service.truth, lambda truth: truth["busy"] == THREADS and truth["queued"] > 0)
            time.sleep(1)
            record(folder, f"{name}-counters", 2, ("System.Runtime", 0, "EventCounterIntervalSec=0.5"),
                   (RUNTIME, 0x10000, ""))
        if app == "Patient" and version > 8:
            record(folder, f"{name}-meters", 2,
                   ("System.Diagnostics.Metrics", 2, "SessionId=a;RefreshInterval=0.5;Metrics=System.Runtime"))
        record(folder, f"{name}-stacks", 0.02, ("Microsoft-DotNETCore-SampleProfiler", 0, ""),
               (RUNTIME, 1, ""))
        record(folder, f"{name}-rundown", 0, ("None", 0, ""))


if __name__ == "__main__":
    for runtime in VERSIONS:
        record_service("Patient", runtime, PATIENT_ROUTES)
    record_service("Shop", 9, SHOP_ROUTES)
    for built in ["Patient/Patient.pdb", "Shop/Shop.pdb", "Shop/Shop.Billing.dll"]:
        shutil.copyfile(installed() / "apps" / built, RECORDED / Path(built).name)
