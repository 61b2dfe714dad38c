"""The limits and names that are shown are those that the process has."""
import json
import shutil

import pytest

from harness import eventually, run_poolwatch
from harness.dotnet import installed


def deploy(folder, **properties):
    shutil.copytree(installed() / "apps/Patient", folder, dirs_exist_ok=True)
    path = folder / "Patient.runtimeconfig.json"
    config = json.loads(path.read_text())
    config["runtimeOptions"]["configProperties"].update(properties)
    path.write_text(json.dumps(config))
    return folder / "Patient.dll"


def limits(minimum, maximum):
    return {"System.Threading.ThreadPool.MinThreads": minimum,
            "System.Threading.ThreadPool.MaxThreads": maximum}


@pytest.fixture
def first_status(start_daemon):
    def read(service, *flags):
        daemon = start_daemon(f"-p{service.pid}", *flags, command="attach")
        return eventually(daemon.status, lambda now: now["process"])
    return read


def test_limits_that_the_runtime_ignores_are_not_shown(start_service, first_status, tmp_path):
    service = start_service(9, assembly=deploy(tmp_path, **limits(100, 25)),
                            env={"DOTNET_PROCESSOR_COUNT": None, "COMPlus_PROCESSOR_COUNT": "5"})
    status, truth = first_status(service), service.truth()
    assert truth["max"] > 25
    assert (status["limits"]["min_threads"], status["limits"]["max_threads"]) == (None, None)
    assert status["process"]["processor_count"] == truth["processors"] == 5


def test_the_limits_of_the_next_deployment_are_not_shown(start_service, first_status, tmp_path):
    service = start_service(8, assembly=deploy(tmp_path, **limits(4, 6)))
    assert first_status(service)["limits"]["max_threads"] == 6
    config = tmp_path / "Patient.runtimeconfig.json"
    config.write_text(config.read_text().replace(": 6", ": 500"))
    assert first_status(service)["limits"]["max_threads"] is None


@pytest.mark.parametrize("version", [8, 9])
def test_a_runtime_with_no_event_sources_gets_the_hint(start_service, tmp_path, version):
    assembly = deploy(tmp_path, **{"System.Diagnostics.Tracing.EventSource.IsSupported": False})
    result = run_poolwatch("status", f"-p{start_service(version, assembly=assembly).pid}")
    assert result.returncode == 3 and "EventSourceSupport" in result.stderr


def test_the_interval_is_understood_where_a_point_parts_thousands(start_service, start_daemon, tmp_path):
    assembly = deploy(tmp_path, **{"System.Globalization.Invariant": False})
    service = start_service(8, assembly=assembly, env={"LANG": "de_DE.UTF-8"})
    daemon = start_daemon(f"-p{service.pid}", "--interval=500ms", command="attach")
    ticks = set()
    eventually(lambda: ticks.add(daemon.status()["totals_read_ms"]) or len(ticks - {None}) >= 6)
    times = sorted(ticks - {None})
    assert daemon.status()["completed"] is not None and times[-1] - times[0] < 5 * 4000
