"""How the dashboard draws long episodes. They are imagined, and put into a real report file."""
import re

import pytest
from selenium.webdriver.common.keys import Keys

from harness import Daemon
from harness.recording import data_of, with_data

MIDNIGHT_MS = 1_767_225_600_000
FIRST, SECOND = range(20, 100), range(110, 259)  # In seconds.


def ms(second):
    return MIDNIGHT_MS + 1000 * second


def samples(seconds):
    def column(in_first, in_second, otherwise):
        return [in_first if at in FIRST else in_second if at in SECOND else otherwise for at in seconds]

    threads = column(40, 9, 2)
    return {"time_ms": [ms(at) for at in seconds], "threads": threads, "blocked": threads,
            "running": column(0, 0, 0), "idle": column(0, 0, 0), "queued": column(299, 11, 0)}


def episode(number, verdict, seconds, peaks, **fields):
    """Its samples are thinned as a daemon does it, and so have missed its peaks."""
    return {"id": number, "verdict": verdict, "start_ms": ms(seconds.start),
            "duration_ms": 1000 * len(seconds), "ongoing": False, "cut_off": False,
            "summary": verdict, "advice": "", "culprit": None,
            "peaks": {"oldest_queued_ms": None, "cpu_percent": None, **peaks},
            "samples": samples([*range(seconds.start - 20, seconds.start), *seconds[::4]]), **fields}


@pytest.fixture(scope="module")
def blank_report(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon")) as daemon:
        return daemon.admin("/api/report").body.decode()


@pytest.fixture
def open_second(page, blank_report, tmp_path):
    """Opens the report of the second episode, which the service's death cut off."""
    def open_report(recorded=range(0, SECOND.stop + 1)):
        first = episode(1, "cpu_saturated", FIRST, {"threads": 40, "blocked": 40, "queued": 299})
        second = episode(2, "starved", SECOND, {"threads": 10, "blocked": 8, "queued": 13}, cut_off=True)
        stop = {"time_ms": ms(SECOND.stop + 2), "kind": "stop", "text": "Watching ended"}
        history = {"step_ms": 1000, "samples": samples(recorded), "episodes": [first, second],
                   "events": [stop]}
        data = {**data_of(blank_report), "episode": second, "history": history}
        file = tmp_path / "report.html"
        file.write_text(with_data(blank_report, data))
        page.open(file.as_uri())
    return open_report


def seconds_between_samples(page):
    plot = page.find(".plot")
    times = []
    for keys in ((Keys.HOME, *[Keys.PAGE_DOWN] * 6), (Keys.RIGHT,)):
        plot.send_keys(*keys)
        times.append(int(page.run("return arguments[0].ariaValueNow", plot)))
    return (times[1] - times[0]) / 1000


def test_a_long_episode_is_drawn_from_every_recorded_sample_and_only_a_real_gap_is_hatched(page, open_second):
    open_second()
    assert page.painted("grey") < 1500
    assert seconds_between_samples(page) == 1

    open_second(recorded=[])  # The history has aged out.
    assert page.painted("grey") < 1500
    assert seconds_between_samples(page) == 4

    open_second(recorded=[*range(0, 150), *range(200, SECOND.stop + 1)])
    assert page.painted("grey") > 3000
    assert page.errors() == []


def test_its_peaks_are_its_own_on_the_page_and_in_markdown(page, open_second):
    open_second()
    assert page.texts(".reading") == ["10", "13"]
    assert page.texts("figure:first-of-type .legend li") == ["Blocked8", "Running", "Idle"]
    assert "- Threads: `10`\n- Blocked: `8`\n- Queued: `13`" in page.copied_markdown()


def test_it_has_its_exact_length_its_end_and_the_stop_that_cut_it_off(page, open_second):
    open_second()
    assert re.fullmatch(r".+:50 \S+ to \d\d:\d\d:19 · 2 min 29 s, cut off", page.texts("#past .when")[0])
    assert page.texts("#changes .what") == ["Watching ended"]
    page.find("[popovertarget=picker]").click()
    page.wait_for("#picker .zone", page.run("return Intl.DateTimeFormat().resolvedOptions().timeZone"))


def test_the_verdict_is_in_sight_and_of_the_episode_that_was_chosen(page, open_second):
    page.resize(1280, 500)
    open_second()
    plot = page.find(".plot")
    page.actions().click_and_hold(plot).move_by_offset(100, 0).release().perform()
    page.wait_for(".moment", "Peaks in view")
    assert page.texts("#past strong, #verdict h1") == ["Episode 2", "Starved"]

    page.run("location.hash = `episode=2&from=${arguments[0]}&to=${arguments[1]}`", ms(0), ms(260))
    page.wait_for(".reading", "40")
    width = plot.size["width"]
    page.actions().move_to_element(plot).move_by_offset(-width * 3 // 10, 0).click_and_hold() \
        .move_by_offset(width // 10, 0).release().perform()
    page.wait_for("#past strong", "Range")
    assert page.texts("#verdict h1") == ["CPU saturated"]

    page.find("#episodes li a").click()
    page.wait_for("#past strong", "Episode 2")
    assert page.run("""const {top, bottom} = document.querySelector("#verdict h1").getBoundingClientRect();
        return top > 0 && bottom < innerHeight""")
