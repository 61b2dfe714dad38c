"""A real Prometheus as a child process."""
import json
import subprocess
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .client import answers, request
from .metrics import Sample
from .ports import LOOPBACK, free_port
from .waiting import eventually


class Prometheus:
    """Scrapes `targets` (host:port) and evaluates `rules` (files). Once entered, it has scraped them all."""

    def __init__(
        self, folder: Path, targets: Sequence[str], rules: Sequence[Path] = (), interval: str = "1s",
        job: str = "poolwatch", alertmanagers: Sequence[str] = (), scrape: Mapping[str, Any] | None = None,
    ) -> None:
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self._target_count = len(targets)
        self._log_path = folder / "log"
        config = folder / "prometheus.yml"
        config.write_text(json.dumps({  # JSON is YAML.
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rules],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": list(alertmanagers)}]}]},
            "scrape_configs": [
                {"job_name": job, "static_configs": [{"targets": list(targets)}], **(scrape or {})}],
        }))
        with self._log_path.open("wb") as log:
            self._process = subprocess.Popen(
                ["prometheus", f"--config.file={config}", f"--storage.tsdb.path={folder / 'data'}",
                 f"--web.listen-address={LOOPBACK}:{self.port}", "--scrape.discovery-reload-interval=100ms"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def __enter__(self) -> "Prometheus":
        try:
            eventually(lambda: self._process.poll() is not None or answers(self.port, "/-/ready"))
            assert self._process.poll() is None, self._log_path.read_text()
            eventually(lambda: self.query("up == 1"), lambda up: len(up) == self._target_count)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def api(self, endpoint: str, /, **parameters: str) -> Any:
        """The `data` of /api/v1/ENDPOINT. An error, such as a query that does not parse, fails the test."""
        answer = request(self.port, f"/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}").json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def query(self, expression: str) -> list[Sample]:
        """The instant vector now."""
        return [Sample(series["metric"].pop("__name__", ""), series["metric"], float(series["value"][1]))
                for series in self.api("query", query=expression)["result"]]

    def alerts(self, state: str = "firing") -> list[dict[str, str]]:
        """The labels, `alertname` among them, of the alerts in that state."""
        return [alert["labels"] for alert in self.api("alerts")["alerts"] if alert["state"] == state]
