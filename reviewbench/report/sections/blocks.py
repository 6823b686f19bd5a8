"""What a section is made of. All text in it is plain: whoever draws it escapes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.analysis.study_report import Report
from reviewbench.report.charts import Scatter
from reviewbench.support import units

UNKNOWN = "–"


class Bar(NamedTuple):
    """Places along a track, from 0 to 1."""

    value: float
    low: float
    high: float
    zero: float | None


class Cell(NamedTuple):
    text: str
    note: str = ""
    tone: str = ""
    """good, warn, bad, or none."""
    bar: Bar | None = None
    hint: str = ""
    """Why the figure is missing."""


Row = Sequence[Cell | str]


@dataclass
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Row]
    caption: str = ""
    detail: bool = False
    """Folded away until the reader asks."""
    prose: bool = False
    """Its cells hold sentences, not figures."""

    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    def hints(self) -> list[str]:
        """Each column's reasons for missing figures, once."""
        found = ((heading, cell.hint) for row in self.cells() for heading, cell in zip(self.headings, row, strict=True))
        return [f"{heading}: {hint}." for heading, hint in dict.fromkeys(found) if hint]


@dataclass
class Note:
    text: str
    tone: str = ""
    headline: bool = False


@dataclass
class Points:
    title: str
    sentences: list[str]
    detail: bool = False


@dataclass
class ArmCard:
    """What the report says of one challenger."""

    arm: str
    badge: Cell | None
    sentences: list[str]
    clauses: Table | None = None


@dataclass
class Charts:
    title: str
    caption: str
    charts: list[Scatter]


Block = Table | Note | Points | ArmCard | Charts


@dataclass
class Section:
    key: str
    title: str
    blocks: list[Block] = field(default_factory=list)


def figure(value: float | None, unit: units.Unit, note: str = "", hint: str | None = None) -> Cell:
    return Cell(UNKNOWN, note, hint=hint or "") if value is None else Cell(unit(value), note)


def estimate(found: Estimate, unit: units.Unit, track: tuple[float, float] | None = None) -> Cell:
    """The value over its interval, and drawn on a track between these two ends."""
    if found.value is None:
        return Cell(UNKNOWN, hint=found.reason or "")
    low, high = (found.value if end is None else end for end in (found.low, found.high))
    note = "" if found.low is None else units.span(low, high, unit)
    if track is None:
        return Cell(unit(found.value), note)

    def place(value: float) -> float:
        return min(max((value - track[0]) / (track[1] - track[0]), 0), 1)

    return Cell(unit(found.value), note, bar=Bar(place(found.value), place(low), place(high), place(0) or None))


def track_of(estimates: Iterable[Estimate], *, around_zero: bool = False) -> tuple[float, float]:
    reach = max((abs(end) for each in estimates for end in (each.value, each.low, each.high) if end), default=1)
    return -reach * around_zero, reach


def arm_cell(report: Report, arm: str) -> Cell:
    return Cell(arm, "baseline" if arm == report.baseline else "")


def arm_order(report: Report) -> list[str]:
    """The baseline, then the others by rank."""
    ranked = [rank.arm for rank in report.rule.ranking] if report.rule else list(report.arms)
    return sorted(ranked, key=lambda arm: arm != report.baseline)


def challengers(report: Report) -> list[str]:
    return [arm for arm in arm_order(report) if arm in report.comparisons]


def in_words(name: str) -> str:
    return {"preexisting": "pre-existing"}.get(name, name.replace("_", " "))


def simulation_warning(report: Report) -> list[Block]:
    size = report.size
    text = f"{size.simulated_ratings:,} of the {size.ratings:,} ratings here are simulated: no person made them."
    return [Note(text, "warn")] if size.simulated_ratings else []
