"""The tree that was just built, as users get it: installed or fetched."""
import os
import subprocess
import sys

import pytest

from harness import BINARY, PATIENCE, REPOSITORY, Metrics, eventually, free_port, request
from harness.client import answers

BUILD = BINARY.parent
CONSUMER = REPOSITORY / "tests/program/released"
WITHOUT_OTHER_PACKAGES = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
    for name in ("Boost", "CLI11", "fmt", "GTest", "prometheus-cpp", "spdlog", "tomlplusplus")]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def configure_consumer(folder, *options):
    run("cmake", "-GNinja", "-S", CONSUMER, "-B", folder, *options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved, so that it cannot rely on any absolute path."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "before")
    return (folder / "before").rename(folder / "after")


def test_a_consumer_builds_against_the_installed_package_and_runs(prefix, tmp_path, cleanup):
    configure_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run(tmp_path / "pool_consumer", timeout=PATIENCE)

    port, admin_port = free_port(), free_port()
    service = cleanup.enter_context(
        subprocess.Popen([tmp_path / "server_consumer", f"127.0.0.1:{port}", f"127.0.0.1:{admin_port}"]))
    cleanup.callback(service.kill)
    eventually(lambda: answers(admin_port, "/readyz"))
    echo = request(port, "/echo/a?q=b", "POST", "d", {"X-Tag": "c"})
    assert (echo.status, echo.text, echo.headers["X-Method"]) == (201, "abcd", "POST")
    assert request(port, "/echo/a", "POST").status == 422
    assert request(port, "/first-metric").text.isidentifier()
    service.terminate()
    assert service.wait(PATIENCE) == 0


# Prints the plugin's admin port, and lets it end at the end of the input.
PLUGIN_HOST = """
import ctypes, sys
@ctypes.CFUNCTYPE(None, ctypes.c_int)
def look(port):
    print(port, flush=True)
    sys.stdin.read()
ctypes.CDLL(sys.argv[1]).run(look)
"""


def test_release_1_1_builds_into_programs_and_into_a_shared_object(prefix, tmp_path, cleanup):
    run("cmake", "-GNinja", "-S", CONSUMER / "1.1", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_FLAGS=-g1")
    run("cmake", "--build", tmp_path)
    for program in tmp_path.glob("*_consumer"):
        run(program, timeout=PATIENCE)

    host = cleanup.enter_context(subprocess.Popen(
        [sys.executable, "-c", PLUGIN_HOST, tmp_path / "libplugin.so"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    cleanup.callback(host.kill)
    port = int(host.stdout.readline())
    status = eventually(lambda: request(port, "/api/status").json(), lambda now: now["verdict"] == "stuck")
    assert status["culprit"]["site"]["file"] == "plugin.cpp"
    metrics = Metrics(request(port, "/metrics").text)
    assert metrics.value("poolwatch_resource_in_use", pool="theirs", resource="db", region="west") == 1
    assert metrics.value("poolwatch_verdict", pool="ours", verdict="healthy") == 1
    assert metrics.value("plugin_loads_total") == 1
    host.stdin.close()
    assert host.wait(PATIENCE) == 0


def test_the_installed_pool_needs_no_other_package(prefix, tmp_path):
    configure_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", "-DPOOL_ONLY=ON", *WITHOUT_OTHER_PACKAGES)
    assert "boost" not in run("ninja", "-C", tmp_path, "-t", "commands").lower()


def test_fetching_gives_the_pool_alone_and_no_tests(tmp_path):
    # Configuring is enough: the sources are those that have just been compiled.
    configure_consumer(tmp_path, f"-DPOOL_REPOSITORY={REPOSITORY}",
                       f"-DFETCHCONTENT_SOURCE_DIR_POOLWATCH={REPOSITORY}", *WITHOUT_OTHER_PACKAGES)
    targets = run("ninja", "-C", tmp_path, "-t", "targets", "all").splitlines()
    products = {os.path.basename(line.split(":")[0]) for line in targets if "LINKER" in line}
    assert products == {"libpoolwatch_pool.a", "pool_consumer"}
