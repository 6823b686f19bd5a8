"""What people have settled about each finished case, and what one arm's stored runs said there."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from reviewbench.analysis.figures.gravity import concern_tally, reference_tally
from reviewbench.analysis.figures.tally import VERDICTS, ConcernTally, ReferenceTally
from reviewbench.analysis.snapshot.snapshot_reading import snapshot_from
from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.blinding.repeated_furniture import without_furniture
from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.vocabulary import PENDING, RunStatus, Verdict
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.derived.answered_runs import TOOK_PART
from reviewbench.store.derived.current_state import IS_OWN, UNIT
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.tables import concerns, findings, runs

_RUNS = select(runs).where(IS_COUNTED, TOOK_PART).order_by(runs.c.repetition)
_FINDINGS = (
    select(findings, UNIT, concerns.c.verdict)
    .outerjoin_from(findings, concerns)
    .where(findings.c.counted, IS_OWN)
    .order_by(findings.c.id)
)


class Worth(Enum):
    TRUE = auto()
    """A reference, or a worthwhile concern that describes none."""
    FALSE = auto()
    TRIFLE = auto()
    NO_CLAIM = auto()
    UNDECIDED = auto()
    """Unresolved, or matched to no reference and not rated."""


@dataclass(frozen=True, eq=False)
class Point:
    """One thing that a review can say of a case. It counts once in a run, in whatever words."""

    worth: Worth
    claim: ComparedClaim
    is_reference: bool = False
    is_serious: bool = False


class KnownWording(NamedTuple):
    claim: ComparedClaim
    points: frozenset[Point]
    finding: AnyRow | None = None
    """None for a reference's own words."""
    is_own: bool = False
    """Whether the arm that is checked wrote it."""


class StoredRun(NamedTuple):
    row: AnyRow
    points: frozenset[Point]
    findings: list[AnyRow]
    """Those that it published, with a split one's parts in its place."""

    @property
    def failed(self) -> bool:
        return bool(self.row.status != RunStatus.COMPLETED)


@dataclass
class JudgedCase:
    id: int
    name: str
    split: str | None
    family: str | None
    runs: list[StoredRun] = field(default_factory=list)
    wordings: list[KnownWording] = field(default_factory=list)
    """The arm's own come first, so that they win a tie."""
    raised_once: frozenset[Point] = frozenset()
    """The concerns that are known from a single run of any arm."""


def read_judged_cases(
    connection: Connection, arm: str, cases: Sequence[AnyRow], furniture: Collection[str]
) -> tuple[list[JudgedCase], int]:
    """The finished cases, and how many more the arm ran on."""
    snapshot, case_ids = snapshot_from(connection), [case.id for case in cases]
    references, by_finding = _points(snapshot)
    families = {case.name: case.family for case in snapshot.cases}
    made, said = defaultdict(list), defaultdict(list)
    for run in rows_where_in(connection, _RUNS.where(runs.c.arm == arm), runs.c.case_id, case_ids):
        made[run.case_id].append(run)
    for finding in rows_where_in(connection, _FINDINGS, findings.c.case_id, made):
        said[finding.case_id].append(finding)

    finished = []
    for row in cases:
        case, points = JudgedCase(row.id, row.name, row.split, families[row.name]), _by_name(said[row.id], by_finding)
        live = [each for each in said[row.id] if each.published and not each.retired]
        own = [(run, [each for each in live if each.run_id == run.id]) for run in made[row.id]]
        if not own or any(each.name not in points for _, published in own for each in published):
            continue
        case.runs = [
            StoredRun(run, frozenset().union(*(points[each.name] for each in published)), published)
            for run, published in own
        ]
        own_ids = {run.id for run in made[row.id]}
        judged = sorted((each for each in said[row.id] if each.name in points), key=lambda f: f.run_id not in own_ids)
        case.wordings = [
            KnownWording(_claim(each, furniture), points[each.name], each, each.run_id in own_ids) for each in judged
        ]
        case.wordings += [KnownWording(point.claim, frozenset([point])) for point in references[row.name]]
        case.raised_once = _raised_once(case.wordings)
        finished.append(case)
    return finished, sum(map(bool, made.values())) - len(finished)


def _claim(finding: AnyRow, furniture: Collection[str]) -> ComparedClaim:
    text = finding.neutral_text or neutral_text(without_furniture(finding.text, furniture))
    return ComparedClaim(text, finding.path, finding.line, finding.end_line)


def _raised_once(wordings: list[KnownWording]) -> frozenset[Point]:
    raisers = defaultdict(set)
    for wording in wordings:
        for point in wording.points:
            if wording.finding and not point.is_reference:
                raisers[point].add(wording.finding.run_id)
    return frozenset(point for point, run_ids in raisers.items() if len(run_ids) == 1)


def _by_name(rows: list[AnyRow], by_finding: dict[str, frozenset[Point]]) -> dict[str, frozenset[Point]]:
    """What each judged finding of a case says. One that was split says what its parts say."""
    by_unit = {row.unit: by_finding[row.name] for row in rows if row.name in by_finding}
    for row in rows:
        if row.confirmed and row.verdict == Verdict.NOT_A_CLAIM:
            by_unit[row.unit] = frozenset([Point(Worth.NO_CLAIM, ComparedClaim(row.text))])
    points = {row.name: by_unit[row.unit] for row in rows if row.unit in by_unit and not row.retired}
    # Parts are newer than what they were split from, and may have been split again.
    for row in reversed(rows):
        if row.part_of and row.name in points:
            points[row.part_of] = points.get(row.part_of, frozenset()) | points[row.name]
    return points


def _points(snapshot: Snapshot) -> tuple[dict[str, list[Point]], dict[str, frozenset[Point]]]:
    """Each case's references, and what each judged concern says, by the name of the finding that stands for it."""
    known, raised = _gravity(snapshot)
    references = [
        Point(Worth.TRUE, ComparedClaim(each.text or "", each.path, each.line, each.end_line), True, bool(is_serious))
        for each, is_serious in zip(snapshot.references, known.serious_defect, strict=True)
    ]
    by_case = defaultdict(list)
    for each, point in zip(snapshot.references, references, strict=True):
        by_case[snapshot.cases[each.case].name].append(point)

    by_finding = {}
    for at, concern in enumerate(snapshot.concerns):
        has_references = bool(by_case[snapshot.cases[concern.case].name])
        is_judged = concern.references is not None if has_references else concern.verdict != PENDING
        if not (is_judged and concern.finding):
            continue
        claim = ComparedClaim(concern.text or "", concern.path, concern.line, concern.end_line)
        if concern.verdict == Verdict.UNSUPPORTED:
            points = [Point(Worth.FALSE, claim)]
        elif concern.references:
            points = [references[each] for each in concern.references]
        elif raised.worthwhile[at]:
            points = [Point(Worth.TRUE, claim, is_serious=bool(raised.serious[at]))]
        else:
            points = [Point(Worth.TRIFLE if raised.minor[at] else Worth.UNDECIDED, claim)]
        by_finding[concern.finding] = frozenset(points)
    return by_case, by_finding


def _gravity(snapshot: Snapshot) -> tuple[ReferenceTally, ConcernTally]:
    """Gravity does not depend on who raised what, so no arm's counts are made."""
    pairs = [(at, found) for at, concern in enumerate(snapshot.concerns) for found in concern.references or ()]
    verdicts = np.array([VERDICTS.index(concern.verdict) for concern in snapshot.concerns], dtype=int)
    no_counts = np.zeros((0, 0))
    references = reference_tally(snapshot, np.array(pairs, dtype=int).reshape(-1, 2), no_counts, no_counts, no_counts)
    return references, concern_tally(snapshot, verdicts, references, no_counts, no_counts)
