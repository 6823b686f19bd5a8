"""The concern-by-arm matrix."""

from dataclasses import dataclass
from typing import NamedTuple

from reviewbench.analysis.defect_evidence import ArmWording, Judgment
from reviewbench.analysis.figures.coverage import CatchChange, ConcernRow, Defect, ReferenceRow
from reviewbench.analysis.study_report import Report
from reviewbench.domain.protocol.adoption_rule import SERIOUS
from reviewbench.domain.vocabulary import Verdict
from reviewbench.report.sections.blocks import Block, Cell, Note, Table, arm_order
from reviewbench.report.sections.losses_section import describe, k_of_n, labels
from reviewbench.support.writing.phrases import counted

REFERENCE = "reference"
MISSED_BY_ALL = "missed by all"
MISSED_BY = "missed by"


class Mark(NamedTuple):
    text: str
    shade: int
    """From 0, never caught, to 3, caught in every run."""
    note: str


class MatrixRow(NamedTuple):
    key: str
    claim: Cell
    kind: Cell
    marks: list[Mark]
    tags: list[str]
    """What the filters match, such as `severity:high`."""


@dataclass
class Matrix:
    report: Report

    def __post_init__(self) -> None:
        self.arms, self.defects = arm_order(self.report), self.report.coverage.defects

    def matching(self, wanted: dict[str, str]) -> list[Defect]:
        """The defects that have every wanted value, by filter."""
        tags = {f"{name}:{value}" for name, value in wanted.items()}
        return [defect for defect in self.defects if tags.issubset(self._tags(defect))] if tags else self.defects

    def filters(self) -> dict[str, list[str]]:
        """Each filter that has a choice to offer, and its values."""
        coverage = self.report.coverage
        kinds = {SERIOUS: coverage.serious(), REFERENCE: coverage.references, MISSED_BY_ALL: coverage.missed_by_all()}
        found = {
            "show": [kind for kind, rows in kinds.items() if rows]
            + [*dict.fromkeys(row.verdict for row in coverage.concerns)],
            MISSED_BY: self.arms,
            "change": [
                _changed(change, arm) for arm in self.arms if arm in self.report.comparisons for change in CatchChange
            ],
            "category": list(dict.fromkeys(row.category for row in self.defects if row.category)),
            "severity": list(dict.fromkeys(row.severity for row in self.defects if row.severity)),
            "origin": list(dict.fromkeys(row.origin for row in coverage.concerns if row.origin)),
            "case": list(coverage.runs),
        }
        return {name: values for name, values in found.items() if values}

    def row(self, defect: Defect) -> MatrixRow:
        kind = labels(defect)
        if isinstance(defect, ConcernRow) and defect.verdict != Verdict.SUPPORTED:
            kind = Cell(defect.verdict.capitalize(), "unconfirmed merge" * defect.proposed, "dim")
        elif isinstance(defect, ReferenceRow) and not defect.checked:
            kind = kind._replace(note="not matched yet")
        changes = self._changes(defect)
        marks = [self._mark(defect, arm, changes.get(arm)) for arm in self.arms]
        return MatrixRow(defect.key(), describe(defect), kind, marks, self._tags(defect))

    def _changes(self, defect: Defect) -> dict[str, CatchChange]:
        coverage, baseline = self.report.coverage, self.report.baseline
        if baseline is None or not defect.is_comparable():
            return {}
        return {arm: change for arm in self.report.comparisons if (change := coverage.change(defect, arm, baseline))}

    def _mark(self, defect: Defect, arm: str, change: CatchChange | None) -> Mark:
        coverage = self.report.coverage
        caught, runs = defect.caught.get(arm, 0), coverage.runs[defect.case].get(arm, 0)
        shade = 0 if not caught else 3 if caught == runs else 2 if 2 * caught > runs else 1
        withheld = max((concern.withheld.get(arm, 0) for concern in coverage.describing(defect)), default=0)
        notes = [str(change)] if change in (CatchChange.LOST, CatchChange.GAINED) else []
        if caught and not defect.is_caught_by(arm):
            shade, notes = 0, [*notes, "unsupported"]
        if withheld:
            notes.append(f"{withheld} withheld")
        return Mark(k_of_n(coverage, defect, arm), shade, ", ".join(notes))

    def _tags(self, defect: Defect) -> list[str]:
        coverage = self.report.coverage
        tags = [f"case:{defect.case}", f"category:{defect.category}", f"severity:{defect.severity}"]
        for concern in coverage.describing(defect):
            tags += [f"show:{concern.verdict}", f"origin:{concern.origin}"]
        if defect.serious:
            tags.append(f"show:{SERIOUS}")
        if isinstance(defect, ReferenceRow):
            tags.append(f"show:{REFERENCE}")
            if coverage.is_missed_by_all(defect):
                tags.append(f"show:{MISSED_BY_ALL}")
        if defect.is_comparable():
            missed = (arm for arm in self.arms if coverage.is_known(defect, arm) and not defect.is_caught_by(arm))
            tags += [f"{MISSED_BY}:{arm}" for arm in missed]
        return tags + [f"change:{_changed(change, arm)}" for arm, change in self._changes(defect).items()]


def _changed(change: CatchChange, arm: str) -> str:
    return f"{change} by {arm}"


def evidence_blocks(defect: Defect, wordings: list[ArmWording], judgments: list[Judgment]) -> list[Block]:
    said = [
        [
            Cell(each.arm, f"repetition {each.repetition}" + ", withheld" * (not each.published)),
            Cell(each.text, f"Its verifier: {each.verifier}" if each.verifier else ""),
        ]
        for each in wordings
    ]
    judged = [
        [
            Cell(each.rater, each.round + ", simulated" * each.simulated),
            Cell(each.verdict.capitalize(), ", ".join(filter(None, (each.category, each.severity, each.origin)))),
            Cell(each.evidence) if each.evidence else Cell("None given", tone="dim"),
        ]
        for each in judgments
    ]
    claim = Table("", ("Claim", "Kind"), [[describe(defect), labels(defect)]], prose=True)
    if not said:
        return [claim, Note("No arm's finding is matched to this reference.")]
    ratings = Table("Ratings", ("Rater", "Verdict", "Evidence"), judged, prose=True)
    return [
        claim,
        ratings if judged else Note("Nobody has rated it yet."),
        Table(f"{counted(len(said), 'wording')}, as the arms wrote them", ("Arm", "Wording"), said, prose=True),
    ]
