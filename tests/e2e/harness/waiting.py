"""Waiting for a condition instead of for a time."""
import time
from collections.abc import Callable
from typing import Any, TypeVar

# Seconds. Only a hang reaches it, even under a sanitizer on a busy machine.
PATIENCE = 60.0

T = TypeVar("T")


def eventually(
    probe: Callable[[], T], accept: Callable[[Any], Any] = bool, timeout: float = PATIENCE
) -> T:
    """Polls until the probe's value is accepted, and returns it. A failure shows the last value."""
    deadline = time.monotonic() + timeout
    while not accept(value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.05)
    return value
