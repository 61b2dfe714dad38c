"""The live view of the built-in dashboard."""
import json
import re
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from harness import eventually
from harness.browser import in_both_browsers

SLEEP = "GET /work/sleep"
HOSTILE = "=<img src=x onerror=\"document.title='run'\"> &amp;  'a'\n</option><script>" + "W" * 120
LEDGER = """
[[route]]
path = "/settle"
steps = [{ lock = "ledger", hold = "60s" }]
[[route]]
path = "/orders"
steps = [{ lock = "ledger", hold = "1ms" }]
"""
# WCAG's contrast of each shown text against the nearest background behind it, as [ratio, text].
CONTRASTS = """
    const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const channels = colour => {
      pen.clearRect(0, 0, 1, 1);
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
      return [...pen.getImageData(0, 0, 1, 1).data].map(channel => channel / 255);
    };
    const linear = c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = element => {
      const own = channels(getComputedStyle(element).backgroundColor);
      return own[3] === 1 ? own : behind(element.parentElement);
    };
    const hasText = element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim());
    return [...document.querySelectorAll("body *")].filter(e => hasText(e) && e.checkVisibility()).map(e => {
      const ratio = light(channels(getComputedStyle(e).color)) / light(behind(e));
      return [Math.max(ratio, 1 / ratio), e.textContent];
    });"""


@pytest.fixture
def starved(start_daemon, park):
    daemon = start_daemon("--policy=dotnet", "--min-threads=2", "--request-timeout=60s")
    park(daemon, "/work/sleep?ms=60000", 200)
    eventually(lambda: daemon.admin("/api/history").json()["samples"]["verdict"].count("starved") >= 2)
    return daemon


def test_an_idle_daemon_is_healthy_and_the_page_needs_nothing_from_elsewhere(page, start_daemon):
    daemon = start_daemon()
    page.open(daemon.admin_url)
    page.wait_for("#verdict h1", "Healthy")
    page.wait_for("figure:nth-last-child(1 of :not([hidden])) .reading", "%")
    assert sorted(page.texts("#lanes .name")) == sorted(lane["name"] for lane in daemon.status()["lanes"])
    assert "default-src 'none'" in daemon.admin("/").headers["Content-Security-Policy"]
    assert daemon.admin("/assets/../index.html").status == 404

    # A capture may pause what is watched, so a healthy source is asked for one only by the reader.
    asked = "return performance.getEntriesByType('resource').filter(e => e.name.includes('/stacks?')).length"
    assert page.run(asked) == 0
    page.find("#stacks button").click()
    eventually(lambda: page.run(asked) == 1)
    assert page.errors() == []


@in_both_browsers
def test_starvation_is_named_charted_and_listed_from_before_the_page_was_opened(page, starved):
    page.open(starved.admin_url)
    assert page.painted("orange") > 100  # Blocked workers.
    assert page.painted("starved") > 100  # The episode's shade.
    page.wait_for("#verdict h1", "Starved")
    assert page.texts("#verdict .lane") == [SLEEP]
    assert page.texts("#lanes .name")[0] == page.texts("#episodes .lane")[0] == page.value("lane") == SLEEP
    page.wait_for("#verdict .advice", "thread")
    page.wait_for("#adjustments .what", "Starvation")
    assert page.texts("#adjustments th") == ["Time", "Reason", "Workers allowed"]

    page.actions().move_to_element(page.find(".plot")).move_by_offset(100, 0).perform()
    page.wait_for(".moment", "At ")
    assert len(page.texts(".cursor")) == len(page.texts("figure"))
    assert page.errors() == []


def test_the_figures_beside_the_charts_are_those_of_the_summary(page, starved):
    page.open(starved.admin_url)
    summaries = set()
    while len(summaries) < 3:
        summary, threads, _, oldest, *_ = eventually(
            lambda: page.texts("#verdict .summary, .reading"), lambda texts: texts[0] not in summaries)
        summaries.add(summary)
        assert re.search(r"of (\d+) workers", summary)[1] == threads
        # The API's milliseconds are whole, so the last digit may be rounded the other way.
        said, shown = float(re.search(r"queued item ([\d.]+) s", summary)[1]), float(oldest.split()[0])
        assert abs(said - shown) < (0.11 if said < 10 else 1.1)


@in_both_browsers
def test_the_charts_can_be_read_and_zoomed_from_the_keyboard(page, starved):
    page.open(starved.admin_url)
    samples = starved.admin("/api/history").json()["samples"]
    queue = page.find("[aria-label='Queue length over time']")

    def told(attribute):
        return page.run("return arguments[0].getAttribute(arguments[1])", queue, attribute)

    queue.send_keys(Keys.HOME, Keys.RIGHT)
    assert told("aria-valuenow") == str(samples["time_ms"][1])
    assert re.fullmatch(rf"At .+: Queued {samples['queued'][1]}", told("aria-valuetext"))
    assert page.texts(".reading")[1] == str(samples["queued"][1])
    queue.send_keys(Keys.ESCAPE)
    assert page.texts(".moment") == ["Now"]
    queue.send_keys(Keys.END, "+")
    page.wait_for("#past strong", "Range")


def test_a_held_lock_is_shown_with_its_holder_its_waiters_and_their_stacks(page, start_daemon, park):
    daemon = start_daemon("--policy=dotnet", "--min-threads=4", "--request-timeout=60s", config=LEDGER)
    park(daemon, "/settle")
    page.open(daemon.admin_url)
    page.wait_for("#resources li li", "1 held by GET /settle")
    park(daemon, "/orders", 100)
    page.wait_for("#resources .state", "waiting")
    page.wait_for("#verdict .facts", "Waits for" "a lock: ledger" "Held by" "GET /settle")
    page.wait_for("#stacks summary", "GET /orders")
    assert page.texts("#stacks .frames li") == []
    page.find("#stacks summary").click()
    assert len(page.texts("#stacks .frames li")) > 1
    assert page.errors() == []


def test_all_text_has_the_contrast_of_wcag_aa_under_each_verdict_and_theme(page, starved):
    page.open(starved.admin_url)
    page.wait_for("#verdict h1", "Starved")
    verdicts = ["stuck", "starved", "at_max_threads", "lane_limited", "cpu_saturated", "gc_paused",
                "unknown", "compensating", "healthy"]
    for theme in ("light", "dark"):
        for verdict in verdicts:
            contrasts = page.run("""
                document.documentElement.style.colorScheme = arguments[0];
                for (const each of document.querySelectorAll("[data-verdict]")) {
                  each.dataset.verdict = arguments[1];
                }""" + CONTRASTS, theme, verdict)
            assert len(contrasts) > 100
            assert min(contrasts)[0] >= 4.5, (theme, verdict, min(contrasts))


def test_a_hostile_lane_name_stays_text_and_inside_the_screen(page, starved):
    page.open(starved.admin_url)
    # A route cannot have such a name, as a library user's lane can. So it is put into the daemon's answers.
    page.rewrite_answers("answer = JSON.parse(JSON.stringify(answer).replaceAll(given[0], () => given[1]));",
                         SLEEP, json.dumps(HOSTILE)[1:-1])
    for selector in ("#verdict .lane", "#verdict .summary", "#lanes .name", "#episodes .lane"):
        page.wait_for(selector, HOSTILE)
    assert page.run("return document.querySelectorAll('main img, main script').length") == 0
    for width in (360, 800, 1200, 1920):
        page.resize(width)
        eventually(lambda: page.run("return document.documentElement.scrollWidth <= innerWidth"))
        assert page.run("return [...document.querySelectorAll('.card')].every(card =>"
                        "  card.id === 'charts' || card.scrollWidth <= card.clientWidth)")
    assert page.errors() == []

    page.find("#lanes tbody button").click()
    page.apply(lane_limit="3")
    assert json.loads(eventually(lambda: page.run("return window.sent"))) == {"lanes": {HOSTILE: 3}}


def test_the_page_says_when_the_daemon_drains_or_is_gone_and_finds_it_again(page, start_daemon, park):
    daemon = start_daemon("--policy=dotnet", "--request-timeout=60s", "--shutdown-grace=60s")
    park(daemon, "/work/async?ms=60000")
    page.open(daemon.admin_url)
    assert page.texts(".notice") == []

    daemon.send_signal(signal.SIGTERM)
    page.wait_for(".link", "Draining")
    page.wait_for("#verdict h1", "Draining")
    page.wait_for(".notice", "shutting down")

    daemon.kill()
    page.wait_for(".notice", "Lost the daemon. It was shutting down. This is how it stood at ")
    start_daemon("--policy=adaptive", admin_port=daemon.admin_port)
    page.wait_for("#masthead dl", "adaptive")
    assert page.texts(".notice") == []


def test_the_theme_follows_the_system_unless_one_is_chosen(page, start_daemon):
    def is_dark():
        return page.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page.open(start_daemon().admin_url)
    for scheme in ("light", "dark") if page.is_chromium else ():
        page.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        assert is_dark() == (scheme == "dark")
    for theme in ("dark", "light"):
        page.find(f"#theme [value={theme}]").click()
        eventually(lambda: is_dark() == (theme == "dark"))
    assert page.browser.current_url.endswith("/#light")
    eventually(lambda: page.run("return document.querySelector('#spans a').hash.endsWith('light')"))
    page.find("#spans a").click()
    page.browser.refresh()
    assert not is_dark()
