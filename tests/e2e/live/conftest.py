import contextlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from harness.dotnet import Service


@pytest.fixture
def start_service(cleanup: contextlib.ExitStack) -> Callable[..., Service]:
    """start_service(9, "Shop") gives a Service that is ready."""
    def start(*arguments: Any, **options: Any) -> Service:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        return cleanup.enter_context(Service(folder, *arguments, **options))
    return start
