"""Each way to hold a worker gives the right verdict, line and kind of wait, on each runtime."""
import contextlib
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import Parked, SteadyLoad, eventually, request, run_poolwatch
from harness.dotnet import VERSIONS, Service, installed, marked_line

# By route: the function and the kind of wait.
PATIENT = {
    "result": ("Routes.BlockOnTaskResult", "task"),
    "wait": ("Routes.BlockOnTaskWait", "task"),
    "sleep": ("Routes.BlockInSleep", "sleep"),
    "lock": ("Routes.BlockOnLock", "lock"),
    "semaphore": ("Routes.BlockOnSemaphore", "permit"),
    "socket": ("Routes.BlockOnSocketRead", "socket"),
    "after-await": ("Routes.BlockAfterAwait", "task"),
    "lambda": ("Routes.BlockInLambda", "sleep"),
    "helper": ("Routes.SmallHelper", "sleep"),
}
SHOP = {
    "orders": ("OrdersController.Get", "task"),
    "invoices": ("Ledger.Post", "lock"),
    "stock": ("OrdersController.Stock.CountAsync", "sleep"),
    "native": ("OrdersController.Native", "other"),
}


def status_under(load, version, app="Patient", **options):
    """What `status -p` says of a service of its own while 200 requests for `load` wait."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        service = stack.enter_context(Service(folder, version, app, **options))
        request(service.port, f"{load.split('?')[0]}?ms=1")
        stack.enter_context(Parked(service.port, load, 200))
        return json.loads(run_poolwatch("status", "--json", "-p", str(service.pid)).stdout)


def finding(status):
    culprit = status["culprit"] or {}
    kind = (culprit.get("waits_for") or {}).get("kind")
    return status["verdict"], culprit.get("site"), culprit.get("lane"), kind


def site_of(function, mark):
    return dict(zip(("function", "file", "line"), (function, *marked_line(mark))))


@pytest.mark.parametrize("version, app, routes",
                         [*((v, "Patient", PATIENT) for v in VERSIONS), (10, "Shop", SHOP)])
def test_a_blocking_route_is_starved_at_its_line(version, app, routes):
    expected = {route: ("starved", site_of(function, route), None, kind)
                for route, (function, kind) in routes.items()}
    # These handlers are inlined, and have no frame. The IL has only one such call of Thread.Sleep.
    if app == "Patient":
        expected["frameless"] = ("starved", site_of("Routes.BlockWithoutFrame", "frameless"), None, "sleep")
    else:
        site = {"function": "Tiny.Sleep", "file": "Program.cs", "line": 27}
        expected["tiny"] = ("starved", site, None, "sleep")
    with ThreadPoolExecutor(5) as several:
        found = several.map(lambda route: finding(status_under(f"/{route}?ms=60000", version, app)), expected)
    assert dict(zip(expected, found)) == expected


@pytest.mark.parametrize("version", VERSIONS)
def test_slow_asynchronous_code_is_healthy_and_busy_code_saturates(start_service, version):
    service = start_service(version)
    request(service.port, "/await?ms=1")
    with SteadyLoad(service.port, "/await?ms=2000", rate=100):
        assert run_poolwatch("status", "-p", str(service.pid)).stdout.startswith("healthy\n")
    verdict, site, _, _ = finding(status_under("/cpu?ms=300", version))
    assert (verdict, site["function"]) == ("cpu_saturated", "Routes.BurnCpu")


def test_with_no_pdb_it_is_the_method_and_a_fixed_maximum_is_known(tmp_path):
    shutil.copytree(installed() / "apps/Patient", tmp_path / "app", ignore=shutil.ignore_patterns("*.pdb"))
    config_path = tmp_path / "app/Patient.runtimeconfig.json"
    config = json.loads(config_path.read_text())
    config["runtimeOptions"]["configProperties"]["System.Threading.ThreadPool.MaxThreads"] = 4
    config_path.write_text(json.dumps(config), encoding="utf-8-sig")
    status = status_under("/result?ms=60000", 8, assembly=tmp_path / "app/Patient.dll")
    assert finding(status)[:2] == (
        "at_max_threads", {"function": "Routes.BlockOnTaskResult", "file": None, "line": None})
    assert (status["limits"]["max_threads"], status["threads"]["total"]) == (4, 4)


def test_a_high_minimum_compensates_and_a_wait_that_never_ends_is_stuck(
    start_service, start_daemon, start_load, park
):
    roomy, quiet = start_service(9, threads=[64]), start_service(10)
    park(quiet, "/lock?ms=600000")
    daemon = start_daemon("-p", str(roomy.pid), "-p", str(quiet.pid), "--stuck-after=10s", command="attach")
    with start_load(roomy, "/sleep?ms=500", rate=30):
        eventually(daemon.status, lambda now: finding(now)[0] == "compensating" and finding(now)[1])
    stuck = eventually(lambda: daemon.admin("/api/status?source=Patient-2").json(),
                       lambda now: now["verdict"] == "stuck")
    assert stuck["culprit"]["site"]["line"] == marked_line("lock-owner")[1]
