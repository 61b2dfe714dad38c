"""Records the streams in tests/dotnet/recorded: cd tests/e2e && python3 -m live.record

Run it as root after a change to tests/dotnet/apps.
"""
import contextlib
import gzip
import shutil
import tempfile
import time
from pathlib import Path

from harness import Parked, SteadyLoad, eventually, request
from harness.dotnet import APPS, VERSIONS, Service, installed
from harness.tracing import PROFILES, RUNTIME, SAMPLER, Provider, Tracing, event_counters, meters

RECORDED = APPS.parent / "recorded"
FOR_GOOD = "?ms=3600000"
THREADS = 24
# Then more of the first, until each worker is taken and some wait.
PATIENT_ROUTES = ["result", "wait", "sleep", "socket", "after-await", "lambda", "helper", "frameless",
                  *["lock"] * 3, *["semaphore"] * 3]
SHOP_ROUTES = ["orders", "stock", "native", "tiny", *["invoices"] * 3]


# So that the streams hold no path of this machine.
def under_mnt() -> list[str]:
    return ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /mnt && exec "$@"', str(installed())]


def record(folder: Path, name: str, seconds: float, *providers: Provider) -> None:
    tracing = Tracing(folder, *providers, rundown=name.endswith(("rundown", "starved")))
    time.sleep(seconds)
    (RECORDED / f"{name}.nettrace.gz").write_bytes(gzip.compress(tracing.stop(), mtime=0))


def record_incident() -> None:
    """What `dotnet-trace collect` would save of a starved Shop."""
    with tempfile.TemporaryDirectory() as folder, \
            Service(Path(folder), 9, "Shop", wrapper=under_mnt(), root=Path("/mnt")) as shop:
        request(shop.port, "/orders?ms=1")
        with SteadyLoad(shop.port, "/orders?ms=1000", rate=50):
            record(Path(folder), "shop-9-starved", 3, *PROFILES["default"])


def record_service(app: str, version: int, routes: list[str]) -> None:
    limits = {"DOTNET_ThreadPool_ForceMinWorkerThreads": f"{THREADS:x}",
              "DOTNET_ThreadPool_ForceMaxWorkerThreads": f"{THREADS:x}"}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = stack.enter_context(
            Service(folder, version, app, env=limits, wrapper=under_mnt(), root=Path("/mnt")))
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
            record(folder, f"{name}-counters", 2, event_counters(0.5), Provider(RUNTIME, 0x10000))
        if app == "Patient" and version > 8:
            record(folder, f"{name}-meters", 2, meters(0.5))
        record(folder, f"{name}-stacks", 0.02, SAMPLER, Provider(RUNTIME, 1))
        record(folder, f"{name}-rundown", 0, Provider("None"))


if __name__ == "__main__":
    for runtime in VERSIONS:
        record_service("Patient", runtime, PATIENT_ROUTES)
    record_service("Shop", 9, SHOP_ROUTES)
    record_incident()
    for built in ["Patient/Patient.pdb", "Shop/Shop.pdb", "Shop/Shop.Billing.dll"]:
        shutil.copyfile(installed() / "apps" / built, RECORDED / Path(built).name)
