"""What a section is made of. All text in it is plain: whoever draws it escapes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reviewbench.analysis.by_arm import ArmFigures
from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.analysis.figures.intervals import TOO_FEW
from reviewbench.analysis.leaderboard import Entry
from reviewbench.analysis.study_report import Report
from reviewbench.report.charts import Scatter
from reviewbench.support.writing import units

UNKNOWN = "–"
TOO_FEW_CASES = "Too few cases"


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

    def __post_init__(self) -> None:
        """A column with nothing in it goes, and its reason stays."""
        cells = [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]
        found = ((heading, cell.hint) for row in cells for heading, cell in zip(self.headings, row, strict=True))
        self._hints = [f"{heading}: {hint}." for heading, hint in dict.fromkeys(found) if hint]
        kept = [
            at
            for at in range(len(self.headings))
            if any(row[at].text not in ("", UNKNOWN) or row[at].note for row in cells)
        ]
        self.headings, self._cells = [self.headings[at] for at in kept], [[row[at] for at in kept] for row in cells]

    def cells(self) -> list[list[Cell]]:
        return self._cells

    def hints(self) -> list[str]:
        """Each column's reasons for missing figures, once."""
        return self._hints


@dataclass
class Note:
    text: str
    tone: str = ""
    """As for a cell; or text, dim or next, for the summary's running text."""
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
    if found.low is None or found.high is None:
        # A dot with no interval would look exact.
        return Cell(unit(found.value), TOO_FEW_CASES if found.reason == TOO_FEW else "")
    low, high, note = found.low, found.high, units.span(found.low, found.high, unit)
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
    """The baseline, then the others by place."""
    return sorted((entry.arm for entry in report.leaderboard), key=lambda arm: arm != report.baseline)


def places(entry: Entry, report: Report) -> Cell:
    if entry.place is None:
        return Cell(UNKNOWN if report.ranked_by.of(report.arms[entry.arm]).value is None else TOO_FEW_CASES)
    return Cell("–".join(dict.fromkeys(map(str, (entry.best_place, entry.worst_place)))))


def challengers(report: Report) -> list[str]:
    return [arm for arm in arm_order(report) if arm in report.comparisons]


def in_words(name: str) -> str:
    return {"preexisting": "pre-existing"}.get(name, name.replace("_", " "))


def weighting_note(report: Report) -> str:
    """Where the counts, divided, do not give the precision beside them."""

    def differs(figures: ArmFigures) -> bool:
        judged, value = figures.published.supported + figures.published.unsupported, figures.precision.value
        return value is not None and units.percent(value) != units.percent(figures.published.supported / judged)

    if not any(map(differs, report.arms.values())):
        return ""
    return "Some cases were repeated more often than others. Shares weigh every case the same, and counts do not."


def simulation_warning(report: Report) -> list[Block]:
    size = report.size
    text = f"{size.simulated_ratings:,} of the {size.ratings:,} ratings here are simulated: no person made them."
    return [Note(text, "warn")] if size.simulated_ratings else []


FEW_SERIOUS = 10
