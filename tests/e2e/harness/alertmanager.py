"""A real Alertmanager as a child process, and the pager that it calls."""
import http.server
import json
import subprocess
import threading
from pathlib import Path
from typing import Any

from .client import answers, request
from .ports import LOOPBACK, free_port
from .waiting import eventually

Labels = dict[str, str]


class _Pager(http.server.HTTPServer):
    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Page)
        self.notifications: list[Any] = []


class _Page(http.server.BaseHTTPRequestHandler):
    server: _Pager

    def do_POST(self) -> None:
        self.server.notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()


class Alertmanager:
    """Runs the config `settings` with short waits, and with a webhook of ours in its receiver "page"."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._port = free_port()
        self.address = f"{LOOPBACK}:{self._port}"
        self._log_path = folder / "log"
        self._pager = _Pager()
        threading.Thread(target=self._pager.serve_forever, daemon=True).start()

        settings["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        page = next(receiver for receiver in settings["receivers"] if receiver["name"] == "page")
        page["webhook_configs"] = [{"url": f"http://{LOOPBACK}:{self._pager.server_port}/"}]
        config = folder / "alertmanager.yml"
        config.write_text(json.dumps(settings))  # JSON is YAML.
        with self._log_path.open("wb") as log:
            self._process = subprocess.Popen(
                ["prometheus-alertmanager", f"--config.file={config}", f"--storage.path={folder}",
                 f"--web.listen-address={self.address}", "--cluster.listen-address="],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def __enter__(self) -> "Alertmanager":
        try:
            eventually(lambda: self._process.poll() is not None or answers(self._port, "/-/ready"))
            assert self._process.poll() is None, self._log_path.read_text()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._pager.shutdown()
        self._pager.server_close()

    def post(self, alerts: list[Labels]) -> None:
        """Fires them, as Prometheus would."""
        body = json.dumps([{"labels": labels} for labels in alerts])
        answer = request(self._port, "/api/v2/alerts", "POST", body, {"Content-Type": "application/json"})
        assert answer.status == 200, answer

    def muted(self) -> list[Labels]:
        """The alerts that fire and are inhibited."""
        alerts = request(self._port, "/api/v2/alerts").json()
        return [alert["labels"] for alert in alerts if alert["status"]["inhibitedBy"]]

    def pages(self) -> list[Labels]:
        """The alerts of every page so far."""
        return [alert["labels"] for page in self._pager.notifications for alert in page["alerts"]]

    def incidents(self) -> list[Any]:
        """The last notification of each group. A pager opens one incident for each key, and updates it."""
        return list({page["groupKey"]: page for page in self._pager.notifications}.values())
