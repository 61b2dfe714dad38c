"""One scrape in Prometheus's text format."""
import re
from dataclasses import dataclass

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)


def _parse_sample(line: str) -> Sample:
    match = _SAMPLE.fullmatch(line)
    assert match, f"not a sample: {line!r}"
    labels = {name: _unescape(value) for name, value in _LABEL.findall(match[2] or "")}
    return Sample(match[1], labels, float(match[3]))


class Metrics:
    def __init__(self, text: str) -> None:
        self.text = text
        lines = [line for line in text.split("\n") if line]
        self.samples = [_parse_sample(line) for line in lines if not line.startswith("#")]
        # The type of each family, by name.
        self.types = {line.split()[2]: line.split()[3] for line in lines if line.startswith("# TYPE ")}

    def __contains__(self, name: str) -> bool:
        return bool(self.select(name))

    def select(self, name: str, /, **labels: str) -> list[Sample]:
        """The series of that name which have at least these labels."""
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def value(self, name: str, /, **labels: str) -> float:
        """The value of the only series that matches."""
        found = self.select(name, **labels)
        assert len(found) == 1, f"expected one series of {name} with {labels}, found {found}"
        return found[0].value

    def total(self, name: str, /, **labels: str) -> float:
        """The sum of the series that match; 0 if none does."""
        return sum(sample.value for sample in self.select(name, **labels))
