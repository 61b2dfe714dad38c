"""Draws one incident as SVG: threads and the longest wait over time, with a line for each target."""
import html
import math
from collections.abc import Iterator, Sequence

from .player import Outcome

COLOURS = ("#6e7781", "#d55e00", "#0072b2", "#009e73")  # Told apart with any kind of colour blindness.
LABELS = {
    "aspnet": "ASP.NET Core 9",
    "poolwatch:policy=dotnet": "poolwatch, dotnet policy",
    "poolwatch": "poolwatch, adaptive policy",
}
WIDTH, HEIGHT, MARGIN = 880, 370, 24
PLOT_TOP, PLOT_BOTTOM, PLOT_WIDTH, AXIS_LABEL_WIDTH = 110, 320, 365, 32


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{html.escape(text)}</text>'


def _round_step(most: float) -> float:
    """1, 2 or 5 times a power of ten, of which five or fewer cover `most`."""
    power = 10.0 ** math.floor(math.log10(most / 5))
    return next(factor * power for factor in (1, 2, 5, 10) if 5 * factor * power >= most)


def _panel(left: float, title: str, curves: Sequence[Sequence[float]]) -> Iterator[str]:
    """Each curve has a value for every second from the first on."""
    seconds = max(map(len, curves))
    most = max(1, *(value for curve in curves for value in curve))
    step = _round_step(most)
    steps = math.ceil(most / step)

    def x(second: float) -> float:
        return left + AXIS_LABEL_WIDTH + PLOT_WIDTH * second / seconds

    def y(value: float) -> float:
        return PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * value / (steps * step)

    yield _text(left, PLOT_TOP - 16, title, 'font-weight="600"')
    for value in (index * step for index in range(steps + 1)):
        yield f'<path d="M{x(0):.0f} {y(value):.1f}h{PLOT_WIDTH}" stroke="#e1e4e8"/>'
        yield _text(x(0) - 8, y(value) + 4, f"{value:g}", 'text-anchor="end"')
    for second in range(0, seconds + 1, math.ceil(_round_step(seconds))):
        yield _text(x(second), PLOT_BOTTOM + 22, f"{second} s", 'text-anchor="middle"')
    for curve, colour in zip(curves, COLOURS):
        points = " ".join(f"{x(second):.1f},{y(value):.1f}" for second, value in enumerate(curve, start=1))
        yield f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>'


def _legend(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for index, (outcome, colour) in enumerate(zip(outcomes, COLOURS)):
        left = MARGIN + index * (WIDTH - 2 * MARGIN) / len(COLOURS)
        yield f'<path d="M{left:.0f} 56h18" stroke="{colour}" stroke-width="3"/>'
        yield _text(left + 24, 60, LABELS.get(outcome.target, outcome.target))


def svg(outcomes: Sequence[Outcome]) -> str:
    waits = [[ms / 1e3 for ms in outcome.longest_wait_ms_each_second] for outcome in outcomes]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        f' height="{HEIGHT}" font-family="system-ui, sans-serif" font-size="13" fill="#24292f">',
        # Its own background keeps it readable on a dark page.
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="6" fill="#fff"/>',
        _text(MARGIN, 32, outcomes[0].load, 'font-size="17" font-weight="600"'),
        *_legend(outcomes),
        *_panel(MARGIN, "Threads", [outcome.threads_each_second for outcome in outcomes]),
        *_panel(WIDTH / 2 + MARGIN / 2, "Age of the oldest unanswered request, seconds", waits),
        "</svg>",
    ])
