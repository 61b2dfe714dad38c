"""A daemon in the state in which it exports every family of metrics."""
from pathlib import Path

from .daemon import Daemon
from .load import Parked
from .metrics import Metrics
from .waiting import eventually

_FLAGS = ["--names=net9,net9-total,legacy,otel-net8,dotnet-monitor", "--stuck-after=100ms",
          "--shutdown-grace=0s", "--request-timeout=2m"]
_LATE = ["http_requests_received_total", "poolwatch_culprit_info", "poolwatch_blocked_seconds_total"]
_CONFIG = """
permits.db = 1
route = [{ path = "/db", steps = [{ permit = "db", hold = "1m", wait = "hidden" }] }]
"""


def scrape_every_metric(folder: Path) -> Metrics:
    """Some exist only with a request that has been answered, a resource, or a culprit."""
    with Daemon(folder, *_FLAGS, config=_CONFIG) as daemon, Parked(daemon.port, "/db", 1):
        assert daemon.get("/work/noop").status == 200
        metrics = eventually(
            daemon.metrics,
            lambda now: all(name in now for name in _LATE))
        daemon.kill()
        return metrics
