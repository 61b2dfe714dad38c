"""The built-in dashboard, in Chromium."""
# Sanitizers: skip
import json
import os
import shutil
import signal

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import eventually

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
SLEEP = "GET /work/sleep"
HOSTILE = "=<img src=x onerror=\"document.title='run'\"> &amp;  'a'\n</option><script>" + "W" * 120


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, daemon, fragment=""):
        self.browser.get(f"{daemon.admin_url}/{fragment}")
        self.wait_for(".link", "Live")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                        selector)

    def wait_for(self, selector, text):
        """Until the first element that matches holds the text."""
        eventually(lambda: self.texts(selector), lambda texts: texts and text in texts[0])

    def apply(self, **fields):
        for name, value in fields.items():
            self.find(f"[name={name}]").clear()
            self.find(f"[name={name}]").send_keys(value)
        self.find("form button").click()

    def painted(self, selector):
        """How many pixels of the first chart have the colour of that element."""
        return self.run("""
            const wanted = getComputedStyle(document.querySelector(arguments[0])).color.match(/\\d+/g);
            const canvas = document.querySelector("figure canvas");
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const near = at => wanted.every((channel, offset) => Math.abs(data[at + offset] - channel) < 12);
            return data.filter((_, at) => at % 4 === 0 && near(at)).length;""", selector)

    def errors(self):
        """Exceptions, failed requests and breaches of the security policy, since the last call."""
        return [entry["message"] for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]

    def resize(self, width):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*CHROMIUM_FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser, cleanup):  # After `cleanup`, so that the page is closed before its daemon is.
    page = Page(browser)
    page.resize(1440)
    page.errors()
    yield page
    browser.get("about:blank")


@pytest.fixture
def starved(start_daemon, park):
    daemon = start_daemon("--policy=dotnet", "--min-threads=2", "--request-timeout=60s")
    park(daemon, "/work/sleep?ms=60000", 200)
    return daemon


def test_an_idle_daemon_is_healthy_and_the_page_needs_nothing_from_elsewhere(page, start_daemon):
    daemon = start_daemon()
    page.open(daemon)
    page.wait_for("h1", "Healthy")
    page.wait_for("figure:last-of-type .reading", "%")
    assert sorted(page.texts("#lanes .name")) == sorted(lane["name"] for lane in daemon.status()["lanes"])
    assert "default-src 'none'" in daemon.admin("/").headers["Content-Security-Policy"]
    assert page.errors() == []
    assert daemon.admin("/assets/../index.html").status == 404


def test_starvation_is_named_charted_and_listed_from_before_the_page_was_opened(page, starved):
    eventually(lambda: starved.admin("/api/history").json()["samples"]["verdict"].count("starved") >= 3)
    page.open(starved)
    assert page.painted(".legend li:first-child i") > 100  # Blocked workers.
    assert page.painted("#episodes .what") > 100  # The episode's shade.
    page.wait_for("h1", "Starved")
    assert page.texts("#verdict .lane") == [SLEEP]
    assert page.texts("#lanes .name")[0] == SLEEP
    assert page.texts("#episodes .lane")[0] == SLEEP
    page.wait_for("#verdict .advice", "thread")
    page.wait_for("#adjustments .what", "Starvation")

    webdriver.ActionChains(page.browser).move_to_element(page.find(".graph")).perform()
    page.wait_for(".moment", "At ")
    assert all(cursor.is_displayed() for cursor in page.browser.find_elements(By.CLASS_NAME, "cursor"))
    assert page.errors() == []


def test_the_form_changes_limits_and_keeps_what_was_refused(page, start_daemon):
    daemon = start_daemon("--min-threads=2", "--max-threads=16")
    page.open(daemon)
    Select(page.find("[name=lane]")).select_by_value(SLEEP)

    page.apply(min_threads="32", lane_limit="5")
    page.wait_for("output", "Nothing changed: ")
    assert page.find("[name=min_threads]").get_property("value") == "32"
    assert daemon.status()["limits"]["min_threads"] == 2

    page.apply(max_threads="64")
    page.wait_for("output", f"Applied: min 32, max 64, {SLEEP} limit 5.")
    eventually(lambda: page.find("[name=lane_limit]").get_property("placeholder") == "5")
    assert [lane["name"] for lane in daemon.status()["lanes"] if lane["max_concurrency"] == 5] == [SLEEP]
    assert not page.find("[name=token]").is_displayed()


def test_the_form_asks_for_the_token_when_one_is_needed(page, start_daemon):
    page.open(start_daemon(env={"POOLWATCH_ADMIN_TOKEN": "correct-horse-battery"}))
    page.apply(max_threads="64", token="wrong")
    page.wait_for("output", "Nothing changed: ")
    page.apply(token="correct-horse-battery ")
    page.wait_for("output", "max 64")


def test_a_hostile_lane_name_stays_text_and_inside_the_screen(page, starved):
    page.open(starved)
    # A route cannot have such a name, as a library user's lane can. So it is put into the daemon's answers.
    page.run("""
        const [from, to] = arguments, realFetch = fetch;
        window.fetch = async (path, options) => {
          if (options.body) window.sent = options.body;
          const response = await realFetch(path, options);
          return new Response((await response.text()).replaceAll(from, () => to), response);
        };""", SLEEP, json.dumps(HOSTILE)[1:-1])
    for selector in ("#verdict .lane", "#verdict .summary", "#lanes .name", "#episodes .lane"):
        page.wait_for(selector, HOSTILE)
    assert page.run("return document.querySelectorAll('main img, main script').length") == 0
    for width in (360, 800, 1920):
        page.resize(width)
        eventually(lambda: page.run("return document.documentElement.scrollWidth") <= width)
        assert page.run("return [...document.querySelectorAll('.card')].every(card =>"
                        "  card.id === 'charts' || card.scrollWidth <= card.clientWidth)")
    assert page.errors() == []

    Select(page.find("[name=lane]")).select_by_index(page.texts("form option").index(HOSTILE))
    page.apply(lane_limit="3")
    assert json.loads(page.run("return window.sent")) == {"lanes": {HOSTILE: 3}}


def test_the_page_says_when_the_daemon_is_frozen_or_gone_and_finds_it_again(page, start_daemon):
    daemon = start_daemon("--policy=dotnet")
    page.open(daemon)
    notice = page.find("#lost")
    assert not notice.is_displayed()

    daemon.send_signal(signal.SIGSTOP)
    eventually(notice.is_displayed)
    daemon.send_signal(signal.SIGCONT)
    eventually(lambda: not notice.is_displayed())

    daemon.kill()
    eventually(notice.is_displayed)
    assert notice.text.startswith("Lost the daemon. This is how it stood at ")
    start_daemon("--policy=adaptive", admin_port=daemon.admin_port)
    page.wait_for(".policy", "adaptive")
    assert not notice.is_displayed()


def test_the_theme_follows_the_system_unless_one_is_chosen(page, start_daemon):
    def is_dark():
        return page.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page.open(start_daemon())
    for scheme in ("light", "dark"):
        page.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        assert is_dark() == (scheme == "dark")
    Select(page.find("#theme")).select_by_visible_text("Light")
    eventually(lambda: not is_dark())
    page.browser.refresh()
    assert not is_dark()
