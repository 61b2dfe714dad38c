"""A state folder and a report file, read from outside."""
import contextlib
import json
import re
import sqlite3
from pathlib import Path
from typing import Any

from .program import run_poolwatch


def select(folder: Path, sql: str) -> list[Any]:
    """The first column of each row. Empty while there is no recording."""
    if not (folder / "recording.db").exists():
        return []
    with contextlib.closing(sqlite3.connect(f"{(folder / 'recording.db').as_uri()}?mode=ro", uri=True)) as db:
        try:
            return [row[0] for row in db.execute(sql)]
        except sqlite3.OperationalError:  # It has no tables yet.
            return []


def data_of(html: str) -> Any:
    return json.loads(re.findall(r'id="report">(.*?)</script>', html)[0])


def with_data(html: str, data: Any) -> str:
    return re.sub(r'(?<=id="report">).*?(?=</script>)', lambda _: json.dumps(data), html, count=1)


def report(file: Path, *flags: str) -> Any:
    made = run_poolwatch("report", "-o", file, *flags)
    assert made.returncode == 0, made.stderr
    return data_of(file.read_text())
