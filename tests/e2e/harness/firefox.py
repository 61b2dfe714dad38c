"""Firefox under Selenium. Debian has no geckodriver, so this passes the commands to Firefox's own port.

That port speaks Marionette: WebDriver's commands under other names, as JSON after its length and a colon.
"""
import contextlib
import json
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selenium import webdriver

from .ports import LOOPBACK
from .waiting import PATIENCE, eventually

_COMMANDS = {
    "newSession": "NewSession", "get": "Navigate", "getCurrentUrl": "GetCurrentURL", "getTitle": "GetTitle",
    "goBack": "Back", "refresh": "Refresh", "w3cExecuteScript": "ExecuteScript", "actions": "PerformActions",
    "findElement": "FindElement", "clickElement": "ElementClick", "clearElement": "ElementClear",
    "sendKeysToElement": "ElementSendKeys", "setWindowRect": "SetWindowRect", "screenshot": "TakeScreenshot",
}
_PREFERENCES = {
    "marionette.port": 0,  # Any free one, which Firefox writes into the profile.
    # Whatever Firefox would fetch for itself goes to a proxy that is not there. Loopback is never proxied.
    "network.proxy.type": 1, "network.proxy.http": LOOPBACK, "network.proxy.http_port": 1,
    "network.proxy.ssl": LOOPBACK, "network.proxy.ssl_port": 1, "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
}


class _Marionette:
    """Takes the place of Selenium's connection to a driver."""

    def __init__(self, connection: socket.socket) -> None:
        self._stream = connection.makefile("rwb")
        self._receive()  # The greeting.

    def _receive(self) -> Any:
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))

    def execute(self, command: str, parameters: dict[str, Any]) -> dict[str, Any]:
        arguments = {} if command == "newSession" else parameters or {}
        message = json.dumps([0, 0, f"WebDriver:{_COMMANDS[command]}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return {"value": result.get("value", result) if result else None}


@contextlib.contextmanager
def firefox(profile: Path) -> Iterator[webdriver.Remote]:
    (profile / "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items()))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = int(eventually(lambda: port_file.read_text() if port_file.exists() else ""))
            with socket.create_connection((LOOPBACK, port), PATIENCE) as connection:
                executor: Any = _Marionette(connection)
                driver = webdriver.Remote(executor, options=webdriver.FirefoxOptions())
                driver._is_remote = False  # Or typed text that names a file would be uploaded.
                yield driver
        finally:
            process.terminate()
