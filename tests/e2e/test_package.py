"""The tree that was just built, as users get it: installed or fetched."""
import os
import subprocess

import pytest

from harness import BINARY, PATIENCE, REPOSITORY, SANITIZED, eventually, free_port, request
from harness.client import answers

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is never installed")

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
