"""The service models in tests/bench/models: their plans, and the same work as the peer takes it."""
import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import run_poolwatch

_FOLDER = Path(__file__).resolve().parents[1] / "models"
_ACTIONS = ("compute", "sleep", "await", "lock", "permit")
_MS_IN_UNIT = {"us": 1e-3, "ms": 1, "s": 1e3, "m": 6e4}


@dataclass(frozen=True)
class Plan:
    min_threads: int
    breaks_at: float
    bottleneck: str


def _ms(duration: str) -> float:
    """From the one form that `check-config` prints."""
    count, unit = re.findall(r"\d+|\D+", duration)
    return int(count) * _MS_IN_UNIT[unit]


def _peer_step(step: dict[str, Any]) -> dict[str, Any]:
    action = next(key for key in _ACTIONS if key in step)
    time = step.get("hold", step[action])
    median, p99 = (time["median"], time["p99"]) if isinstance(time, dict) else (time, time)
    return {"action": action, "name": step[action] if "hold" in step else "",
            "wait": step.get("wait", "await" if action == "await" else "hidden"),
            "median_ms": _ms(median), "p99_ms": _ms(p99), "chance": step.get("chance", 1)}


class Model:
    def __init__(self, name: str, target_ms: int) -> None:
        self.name = name
        self.target_ms = target_ms
        self._file = _FOLDER / f"{name}.toml"
        self._config = tomllib.loads(run_poolwatch("check-config", "--config", self._file).stdout)
        self.processors: int = self._config["pool"]["processor_count"]
        self.rates: dict[str, float] = {route["path"]: route["rate"] for route in self._config["route"]}

    def computes(self) -> bool:
        return any("compute" in step for route in self._config["route"] for step in route["steps"])

    def plan(self) -> Plan:
        answer = json.loads(
            run_poolwatch("plan", "--config", self._file, f"--p99={self.target_ms}ms", "--json").stdout)
        return Plan(answer["min_threads"], answer["breaks_at"], answer["bottleneck"])

    def for_peer(self) -> str:
        routes = [{"path": route["path"], "steps": [_peer_step(step) for step in route["steps"]]}
                  for route in self._config["route"]]
        return json.dumps({"permits": self._config.get("permits", {}), "routes": routes})
