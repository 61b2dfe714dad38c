"""Holds the page of an episode that a death cut off to the recording's file."""
import json
import re
from datetime import UTC, datetime
from pathlib import Path

from .browser import Page
from .recording import select


def assert_agrees_with_recording(page: Page, folder: Path, number: int) -> None:
    """The expected figures are read with SQL, and so not by the code that made the page."""
    def of_episode(column: str) -> str:
        return str(select(folder, f"SELECT {column} FROM episodes WHERE id = {number}")[0])

    def clock(time_ms: int) -> str:
        return datetime.fromtimestamp(time_ms // 1000).strftime("%H:%M:%S")

    start, end, source = (int(of_episode(column)) for column in ("start_ms", "end_ms", "source"))
    body = json.loads(of_episode("body"))
    peaks, site = body["peaks"], body["culprit"]["site"]
    assert body["cut_off"]

    when = re.fullmatch(r".+, (\S+) \S+ to (?:.+, )?(\d\d:\d\d:\d\d).* · ([\d.]+) (m?s), cut off",
                        page.texts("#past .when")[0])
    assert when and when.group(1, 2) == (clock(start), clock(end))
    shown_ms = float(when[3]) * (1000 if when[4] == "s" else 1)
    assert abs(shown_ms - (end - start)) <= (50 if end - start < 10_000 else 500)  # Its last digit.
    assert page.texts("#verdict .summary, #verdict .advice") == [body["summary"], body["advice"]]
    assert page.texts(".facts dd")[:2] == [f"{site['file']}:{site['line']}", site["function"]]

    readings = dict(zip(page.texts("figure h3"), page.texts(".reading")))
    assert readings["Threads"] == f"{peaks['threads']:,}"
    assert readings["Queue length"] == f"{peaks['queued']:,}"
    assert abs(float(readings["CPU"].rstrip("%")) - peaks["cpu_percent"]) <= 0.55
    assert page.texts("figure:first-of-type .legend .value")[0] == str(peaks["blocked"])

    stop = f"FROM events WHERE source = {source} AND kind = 'stop' AND time_ms >= {end} ORDER BY time_ms"
    text, stopped = (select(folder, f"SELECT {column} {stop}")[0] for column in ("text", "time_ms"))
    assert page.texts("#past .note") == [f"{text} at {clock(stopped)}."]
    assert page.texts("#changes .what")[0] == text

    markdown = page.copied_markdown()
    utc = [datetime.fromtimestamp(ms // 1000, UTC).strftime("%Y-%m-%d %H:%M:%S UTC") for ms in (start, end)]
    assert f"Episode {number}, from {utc[0]} to {utc[1]}: {when[3]} {when[4]}, cut off." in markdown
    for name in ("threads", "blocked", "queued"):
        assert f"- {name.title()}: `{peaks[name]:,}`" in markdown
    assert f"- CPU: `{readings['CPU']}`" in markdown
