"""Fixtures that start processes and loads, and end them after the test, last first."""
import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from harness import Daemon, Parked, Prometheus, SteadyLoad
from harness.browser import Page, chromium
from harness.firefox import firefox


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start_daemon(
    cleanup: contextlib.ExitStack, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., Daemon]:
    """start_daemon("--policy=dotnet", env={...}, config="TOML text") gives a Daemon that is ready."""
    def start(*flags: str, **options: Any) -> Daemon:
        return cleanup.enter_context(Daemon(tmp_path_factory.mktemp("daemon"), *flags, **options))
    return start


@pytest.fixture
def start_prometheus(
    cleanup: contextlib.ExitStack, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., Prometheus]:
    """start_prometheus([daemon.admin_address], rules=[path]) gives a Prometheus that has scraped them."""
    def start(targets: list[str], **options: Any) -> Prometheus:
        return cleanup.enter_context(Prometheus(tmp_path_factory.mktemp("prometheus"), targets, **options))
    return start


@pytest.fixture
def park(cleanup: contextlib.ExitStack) -> Callable[..., Parked]:
    """park(daemon, "/work/noop", 400) sends that many requests and leaves their answers unread."""
    def send(daemon: Daemon, target: str, count: int = 1) -> Parked:
        return cleanup.enter_context(Parked(daemon.port, target, count))
    return send


@pytest.fixture
def start_load(cleanup: contextlib.ExitStack) -> Callable[..., SteadyLoad]:
    """start_load(daemon, "/work/sleep?ms=100", rate=50) sends that many requests a second."""
    def start(daemon: Daemon, target: str, rate: float, **options: Any) -> SteadyLoad:
        return cleanup.enter_context(SteadyLoad(daemon.port, target, rate, **options))
    return start


@pytest.fixture(scope="session")
def chromium_page(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield Page(browser)


@pytest.fixture(scope="session")
def firefox_page(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    with firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield Page(browser)


@pytest.fixture
def page(request: pytest.FixtureRequest, cleanup: contextlib.ExitStack) -> Iterator[Page]:
    """In Chromium, unless the test or TEST_BROWSER says "firefox". It is left before the daemons end."""
    name = getattr(request, "param", os.environ.get("TEST_BROWSER", "chromium"))
    page: Page = request.getfixturevalue(f"{name}_page")
    page.resize(1440)
    page.errors()
    yield page
    page.browser.get("about:blank")
