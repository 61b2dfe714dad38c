"""What the end-to-end tests share. Everything here listens and connects on loopback only."""
from .client import Response, request
from .daemon import Daemon
from .load import Parked, SteadyLoad
from .metrics import Metrics, Sample
from .ports import free_port
from .program import BINARY, REPOSITORY, SANITIZED, run_poolwatch
from .prometheus import Prometheus
from .waiting import PATIENCE, eventually

__all__ = [
    "BINARY", "PATIENCE", "REPOSITORY", "SANITIZED", "Daemon", "Metrics", "Parked", "Prometheus", "Response",
    "Sample", "SteadyLoad", "eventually", "free_port", "request", "run_poolwatch",
]
