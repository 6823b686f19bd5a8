"""Lays out scatter charts. The templates draw them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10
from typing import NamedTuple

from reviewbench.analysis.figures.time_and_cost import Pair
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import excerpt

LEFT, TOP, BOTTOM = 58, 12, 42
_LINE_HEIGHT = 13
_LETTER_WIDTH = 6.5


class Dot(NamedTuple):
    x: float
    y: float
    title: str
    hollow: bool = False
    is_baseline: bool = False


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "start"


class Axis(NamedTuple):
    title: str
    place: Callable[[float], float]
    ticks: list[tuple[float, str]]


@dataclass
class Scatter:
    width: int
    height: int
    right: int
    """Where the plot ends."""
    x: Axis
    y: Axis
    dots: list[Dot]
    line: list[tuple[float, float]]
    labels: list[Label] = field(default_factory=list)
    bars: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Intervals, each from one point to another."""
    ties: list[tuple[float, float, float, float]] = field(default_factory=list)
    """From a dot to its name."""


def axis(title: str, ticks: list[float], unit: units.Unit, start: int, end: int, *, log: bool = False) -> Axis:
    scale: Callable[[float], float] = log10 if log else float
    low, high = scale(ticks[0]), scale(ticks[-1])

    def place(value: float) -> float:
        return round(start + (end - start) * (scale(max(value, ticks[0])) - low) / (high - low), 1)

    return Axis(title, place, [(place(tick), unit(tick)) for tick in ticks[:: ceil(len(ticks) / 7)]])


def even_ticks(highest: float) -> list[float]:
    highest = max(highest, 1e-9) if highest else 1
    size = 10.0 ** floor(log10(highest / 5))
    step = next(size * factor for factor in (1, 2, 5, 10) if highest <= 5.0001 * size * factor)
    return [step * count for count in range(ceil(highest / step - 1e-9) + 1)]


def _log_ticks(values: Sequence[float]) -> list[float]:
    low, high = (min(max(end(values, default=1), 1e-6), 1e12) for end in (min, max))
    ladder = [factor * 10.0**power for power in range(-7, 14) for factor in (1, 2, 5)]
    first, last = max(tick for tick in ladder if tick < low), min(tick for tick in ladder if tick > high)
    return [tick for tick in ladder if first <= tick <= last]


def pairs_chart(arm: str, baseline: str, pairs: list[Pair]) -> Scatter:
    width, height, right = 330, 290, 312
    ticks = _log_ticks([seconds for pair in pairs for seconds in (pair.baseline, pair.challenger) if seconds > 0])
    x = axis(f"{excerpt(baseline, 30)}, seconds", ticks, units.amount, LEFT, right, log=True)
    y = axis(f"{excerpt(arm, 28)}, seconds", ticks, units.amount, height - BOTTOM, TOP, log=True)
    dots = [
        Dot(
            x.place(pair.baseline),
            y.place(pair.challenger),
            f"{pair.case}, repetition {pair.repetition}: {pair.baseline:.1f} s and {pair.challenger:.1f} s",
            hollow=not pair.completed,
        )
        for pair in pairs
    ]
    return Scatter(width, height, right, x, y, dots, [(LEFT, height - BOTTOM), (right, TOP)])


def frontier_chart(
    points: dict[str, tuple[float, float]], frontier: list[str], quality: str, unit: units.Unit
) -> Scatter:
    width, height, right = 980, 380, 840
    costs, found = zip(*points.values(), strict=True)
    x = axis("Cost per case", even_ticks(max(costs)), lambda usd: f"${usd:g}", LEFT, right)
    y = axis(quality, even_ticks(max(found)), unit, height - BOTTOM, TOP)
    dots = {
        arm: Dot(x.place(cost), y.place(value), f"{arm}: {units.dollars(cost)}, {unit(value)}", arm not in frontier)
        for arm, (cost, value) in points.items()
    }
    labels: list[Label] = []
    for arm, dot in sorted(dots.items(), key=lambda item: item[1].y):
        label = Label(dot.x + 8, dot.y + 4, excerpt(arm, 20))
        # No dot lies above and to the left of the frontier, so its labels go there when they fit.
        start = dot.x - 6 - _LETTER_WIDTH * len(label.text)
        if arm in frontier and start > LEFT:
            label = label._replace(x=start, y=max(dot.y - 5, TOP))
        while any(_overlap(label, other) for other in labels):
            label = label._replace(y=label.y + 2)
        labels.append(label)
    return Scatter(width, height, right, x, y, list(dots.values()), [dots[arm][:2] for arm in frontier], labels)


def _overlap(first: Label, second: Label) -> bool:
    left, right = sorted((first, second))
    return abs(first.y - second.y) < _LINE_HEIGHT and right.x - left.x < _LETTER_WIDTH * len(left.text) + 10
