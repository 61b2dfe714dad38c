"""Measurements, their targets, and the Markdown table that shows them."""
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    """Bounds apply to the ratio of medians if the row has a `baseline`, and to our median if not."""

    measure: str
    ours: Sequence[float]
    others: Mapping[str, Sequence[float]] = field(default_factory=dict)
    baseline: str | None = None  # A key of `others`, missing there if that peer was skipped.
    at_most: float | None = None
    at_least: float | None = None

    def ratio(self) -> float | None:
        if self.baseline is None or self.baseline not in self.others:
            return None
        return statistics.median(self.ours) / statistics.median(self.others[self.baseline])

    def target(self) -> str:
        if self.at_most is None and self.at_least is None:
            return ""
        bound = ", ".join(f"{sign} {limit:g}" for sign, limit in (("≥", self.at_least), ("≤", self.at_most))
                          if limit is not None)
        return f"{bound} × {self.baseline}" if self.baseline else bound

    def result(self) -> str:
        if not self.target():
            return ""
        value = self.ratio() if self.baseline else statistics.median(self.ours)
        if value is None:
            return "no peer"
        too_high = self.at_most is not None and value > self.at_most
        too_low = self.at_least is not None and value < self.at_least
        return "MISSED" if too_high or too_low else "met"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _spread(values: Sequence[float]) -> str:
    median = _number(statistics.median(values))
    return median if len(values) == 1 else f"{median} ({_number(min(values))} to {_number(max(values))})"


def _lines(row: Row) -> list[list[str]]:
    """One line, and another for each further peer."""
    first, *further = [f"{name}: {_spread(values)}" for name, values in row.others.items()] or [""]
    ratio = row.ratio()
    shown_ratio = "" if ratio is None else f"{ratio:.2f}"
    return [[row.measure, _spread(row.ours), first, shown_ratio, row.target(), row.result()],
            *(["", "", other, "", "", ""] for other in further)]


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """The first line is the headings."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    ruled = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in ruled)


def table(rows: Iterable[Row]) -> str:
    lines = [["Measure", "poolwatch", "Beside", "Ratio", "Target", "Result"]]
    return markdown(lines + [line for row in rows for line in _lines(row)])
