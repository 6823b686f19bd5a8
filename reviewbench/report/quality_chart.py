"""Lays out the summary's chart: what each reviewer finds against how often it is right."""

from math import ceil, floor
from typing import NamedTuple

from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.report.charts import BOTTOM, LEFT, TOP, Dot, Label, Scatter, axis, even_ticks
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import excerpt

_WIDTH, _HEIGHT, _RIGHT = 620, 340, 600
_LETTER, _LINE = 7.2, 14
_LONGEST_NAME = 22

Box = tuple[float, float, float, float]


class Reviewed(NamedTuple):
    name: str
    found: Estimate
    right: Estimate
    is_baseline: bool


def quality_chart(marks: list[Reviewed], found: str, unit: units.Unit, right: str) -> Scatter:
    x = axis(found, _ticks([mark.found for mark in marks]), unit, LEFT, _RIGHT)
    y = axis(right, _ticks([mark.right for mark in marks]), units.percent, _HEIGHT - BOTTOM, TOP)
    dots, bars = [], []
    for mark in marks:
        (x0, at_x, x1), (y0, at_y, y1) = map(x.place, _ends(mark.found)), map(y.place, _ends(mark.right))
        dots.append(Dot(at_x, at_y, "", is_baseline=mark.is_baseline))
        bars += [(x0, at_y, x1, at_y), (at_x, y0, at_x, y1)]
    labels = _labels(dots, _shortened([mark.name for mark in marks]))
    # A name that had to move away is tied to its dot.
    ties = [
        (dot.x, dot.y, label.x, label.y - 4)
        for dot, label in zip(dots, labels, strict=True)
        if abs(label.y - dot.y) > _LINE + 1
    ]
    return Scatter(_WIDTH, _HEIGHT, _RIGHT, x, y, dots, [], labels, bars, ties)


def _shortened(names: list[str]) -> list[str]:
    """Long names often differ only at one end, and the cut must leave that end."""
    starts = [excerpt(name, _LONGEST_NAME) for name in names]
    ends = [name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}" for name in names]
    return next((cut for cut in (starts, ends) if len(set(cut)) == len(names)), names)


def _ends(estimate: Estimate) -> tuple[float, float, float]:
    return estimate.low or 0, estimate.value or 0, estimate.high or 0


def _ticks(estimates: list[Estimate]) -> list[float]:
    low, high = min(each.low or 0 for each in estimates), max(each.high or 0 for each in estimates)
    step = even_ticks(max(high - low, 0.2))[1]
    last = max(ceil(high / step - 1e-9), 1)
    return [step * count for count in range(min(floor(low / step), last - 1), last + 1)]


def _labels(dots: list[Dot], names: list[str]) -> list[Label]:
    """Each name takes the nearest corner of its dot that is free."""
    taken: list[Box] = [(dot.x - 5, dot.y - 5, dot.x + 5, dot.y + 5) for dot in dots]
    labels = []
    for dot, name in zip(dots, names, strict=True):
        width = _LETTER * len(name)
        corners = [
            (left, top, left + width, top + _LINE)
            for away in (0, -_LINE // 2 - 3, *range(_LINE, 6 * _LINE, _LINE // 2))
            for top in (dot.y - 3 - _LINE - away, dot.y + 3 + away)
            for left in (dot.x + 6, dot.x - 6 - width)
        ]
        inside = [box for box in corners if box[0] > LEFT and box[2] < _WIDTH and 0 < box[1] < _HEIGHT - BOTTOM - _LINE]
        box = next((box for box in inside if not any(_overlap(box, other) for other in taken)), corners[0])
        taken.append(box)
        is_left = box[0] < dot.x
        labels.append(Label(box[2] if is_left else box[0], box[3] - 3, name, "end" if is_left else "start"))
    return labels


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
