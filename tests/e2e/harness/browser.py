"""The dashboard in a real browser."""
import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

from .waiting import eventually

_CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", *(["--no-sandbox"] if os.geteuid() == 0 else [])]

in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)


@contextlib.contextmanager
def chromium(profile: Path) -> Iterator[webdriver.Remote]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = str(shutil.which("chromium"))
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*_CHROMIUM_FLAGS, f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(str(shutil.which("chromedriver"))), options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser: Any) -> None:
        self.browser = browser
        self.is_chromium = isinstance(browser, webdriver.Chrome)

    def open(self, url: str) -> None:
        """Loads it afresh, even if only the fragment differs, and waits for its first figures."""
        self.browser.get("about:blank")
        self.browser.get(url)
        eventually(lambda: bool(self.run("return document.body.dataset.view")))

    def run(self, script: str, *arguments: object) -> Any:
        return self.browser.execute_script(script, *arguments)

    def find(self, selector: str) -> WebElement:
        element: WebElement = self.browser.find_element(By.CSS_SELECTOR, selector)
        return element

    def texts(self, selector: str) -> list[str]:
        """Of the elements that match and are shown."""
        return list(self.run("""return [...document.querySelectorAll(arguments[0])]
            .filter(element => element.checkVisibility()).map(element => element.textContent)""", selector))

    def wait_for(self, selector: str, text: str = "") -> str:
        """Until the first shown element that matches holds the text."""
        texts: list[str] = eventually(lambda: self.texts(selector), lambda found: found and text in found[0])
        return texts[0]

    def value(self, name: str, attribute: str = "value") -> str:
        return str(self.run("return arguments[0][arguments[1]]", self.find(f"[name={name}]"), attribute))

    def type(self, **fields: str) -> None:
        for name, value in fields.items():
            self.find(f"[name={name}]").clear()
            self.find(f"[name={name}]").send_keys(value)

    def apply(self, **fields: str) -> None:
        self.type(**fields)
        eventually(lambda: not self.texts("#limits [aria-disabled]"))
        self.find("#limits button").click()

    def actions(self) -> Any:
        chains: Any = webdriver.ActionChains  # Selenium has no annotations for it.
        return chains(self.browser, duration=0)

    def copied_markdown(self) -> str:
        """Presses the button, and pastes."""
        self.find("#copy").click()
        area = self.run("return document.body.appendChild(document.createElement('textarea'))")
        area.send_keys(Keys.CONTROL, "v")
        return str(self.run("arguments[0].remove(); return arguments[0].value", area))

    def painted(self, colour: str) -> int:
        """How many pixels of the first chart have that colour of theme.css."""
        return int(self.run("""
            const swatch = document.querySelector("#swatch");
            swatch.style.color = `var(--${arguments[0]})`;
            const wanted = getComputedStyle(swatch).color.match(/\\d+/g);
            const canvas = document.querySelector("figure canvas");
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const near = at => wanted.every((channel, offset) => Math.abs(data[at + offset] - channel) < 12);
            return data.filter((_, at) => at % 4 === 0 && near(at)).length;""", colour))

    def rewrite_answers(self, body: str, *arguments: object) -> None:
        """From now on `body`, JavaScript, may change each `answer` of a `route` before the page sees it."""
        self.run(f"""
            const given = arguments, realFetch = fetch;
            window.fetch = async (url, options) => {{
              if (options.body) window.sent = options.body;
              const response = await realFetch(url, options), route = new URL(url).pathname.split("/api/")[1];
              let answer = await response.json();
              {body}
              return new Response(JSON.stringify(answer), response);
            }};""", *arguments)

    def errors(self) -> list[str]:
        """Exceptions, failed requests and breaches of security policy since the last call. Chromium only."""
        log = self.browser.get_log("browser") if self.is_chromium else []
        return [entry["message"] for entry in log if entry["level"] == "SEVERE"]

    def resize(self, width: int, height: int = 900) -> None:
        """Firefox's window is never narrower than about 450 pixels."""
        if self.is_chromium:
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        else:
            self.browser.set_window_rect(width=width, height=height)
