"""Which arm caught which concern and reference, and what a challenger loses or gains."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property, partial
from itertools import takewhile
from typing import Annotated

import numpy as np
from pydantic import Field, PlainSerializer, SkipValidation

from reviewbench.analysis.figures.deferred_rows import DeferredRows
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.tally import SUPPORTED, UNSUPPORTED, Array, Tally
from reviewbench.domain.vocabulary import PENDING, Category, Origin, Severity, Verdict
from reviewbench.support.hashing import digest

_VERDICT_ORDER = {name: at for at, name in enumerate((Verdict.SUPPORTED, Verdict.UNRESOLVED, PENDING))}
# An unlabelled defect may be anything, so it comes after the grave ones and before the slight ones.
_CATEGORY_ORDER: dict[str | None, int] = {
    name: at for at, name in enumerate((Category.RUNTIME, None, *list(Category)[1:]))
}
_SEVERITY_ORDER: dict[str | None, int] = {
    name: at for at, name in enumerate((*list(Severity)[:2], None, *list(Severity)[2:]))
}


class CatchChange(StrEnum):
    SHARED = "shared"
    LOST = "lost"
    GAINED = "gained"


class Defect(Figures):
    case: str
    name: str
    text: str | None
    path: str | None
    line: int | None
    end_line: int | None
    category: str | None
    severity: str | None
    serious: bool
    caught: dict[str, int]
    """In how many runs each arm published it. An arm that never did is absent."""

    def key(self) -> str:
        """Names the row even after new ratings have moved it."""
        return digest(type(self).__name__, self.case, self.name, self.text)

    def is_caught_by(self, arm: str) -> bool:
        return arm in self.caught

    def is_comparable(self) -> bool:
        """Whether missing it is known to be a loss."""
        return True


class ConcernRow(Defect):
    finding: str | None
    side: str | None
    verdict: str
    origin: str | None
    proposed: bool
    references: list[str]
    withheld: dict[str, int]

    def is_comparable(self) -> bool:
        return self.verdict == Verdict.SUPPORTED


class ReferenceRow(Defect):
    checked: bool
    """Whether its case has been matched. Until then, a catch may be missing."""
    unsupported_matches: list[str]
    """Concerns that describe it and that raters found unsupported."""
    falsely_caught: list[str]
    """The arms that caught it only with such concerns. The decision gives them no credit."""

    def is_caught_by(self, arm: str) -> bool:
        return arm in self.caught and arm not in self.falsely_caught


class Coverage(Figures):
    runs: dict[str, dict[str, int]]
    """By case and arm: the n in "k of n runs"."""
    references: list[ReferenceRow]
    concerns: Annotated[Sequence[ConcernRow], SkipValidation, PlainSerializer(list, list[ConcernRow])]
    """A large study has so many that they are made only for a page that shows them."""
    notable: list[ConcernRow] = Field(exclude=True, repr=False)
    """The concerns that are serious or match a reference, which is all that the summary needs."""
    unsettled: dict[str, list[str]]
    """By case that is yet to be matched: the arms whose findings there may prove to be any of its concerns."""
    unmatched: dict[str, list[str]] = Field(exclude=True, repr=False)
    """Likewise, the arms whose findings may prove to describe any of its references."""

    def is_known(self, defect: Defect, arm: str) -> bool:
        """Whether it can be said that the arm did or did not catch it."""
        waiting = self.unmatched if isinstance(defect, ReferenceRow) else self.unsettled
        return arm in self.runs[defect.case] and (arm in defect.caught or arm not in waiting.get(defect.case, ()))

    def change(self, defect: Defect, arm: str, baseline: str) -> CatchChange | None:
        if not (self.is_known(defect, arm) and self.is_known(defect, baseline)):
            return None
        if defect.is_caught_by(arm):
            return CatchChange.SHARED if defect.is_caught_by(baseline) else CatchChange.GAINED
        return CatchChange.LOST if defect.is_caught_by(baseline) else None

    def describing(self, defect: Defect) -> list[ConcernRow]:
        """The concerns that match a reference. A concern describes itself."""
        return [defect] if isinstance(defect, ConcernRow) else self._matching.get((defect.case, defect.name), [])

    @cached_property
    def _matching(self) -> dict[tuple[str, str], list[ConcernRow]]:
        matching = defaultdict(list)
        for row in self.notable:
            for name in row.references:
                matching[row.case, name].append(row)
        return dict(matching)

    @cached_property
    def defects(self) -> list[Defect]:
        """One row for each: a reference stands for the concerns that match it. Serious ones lead."""
        return self._defects_among(self.concerns)

    @cached_property
    def _serious(self) -> list[Defect]:
        return list(takewhile(lambda row: row.serious, self._defects_among(self.notable)))

    def _defects_among(self, concerns: Sequence[ConcernRow]) -> list[Defect]:
        references = [
            row.model_copy(update={"serious": True})
            if not row.serious and any(each.serious for each in self.describing(row))
            else row
            for row in self.references
        ]
        # Both lists are gravest first already, and a stable sort keeps that.
        return sorted([*references, *(row for row in concerns if not row.references)], key=lambda row: not row.serious)

    def serious(self) -> list[Defect]:
        return self._serious

    def missed_by_all(self) -> list[ReferenceRow]:
        return [row for row in self.references if self.is_missed_by_all(row)]

    def is_missed_by_all(self, reference: ReferenceRow) -> bool:
        return reference.checked and bool(self.runs[reference.case]) and not reference.caught

    def losses(self, arm: str, baseline: str, *, serious_only: bool = False) -> list[Defect]:
        """What the baseline caught and this arm never did. Serious ones lead, and then those caught most often."""
        caught = (row for row in (self.serious() if serious_only else self.defects) if baseline in row.caught)
        lost = [row for row in caught if row.is_comparable() and self.change(row, arm, baseline) == CatchChange.LOST]
        return sorted(lost, key=lambda row: (not row.serious, -row.serious * row.caught[baseline]))


class Overlap(Figures):
    shared: int
    lost: int
    gained: int


def overlap(ours: Array, theirs: Array, among: Array) -> Overlap:
    ours, theirs = (ours > 0) & among, (theirs > 0) & among
    shared = int(np.count_nonzero(ours & theirs))
    return Overlap(shared=shared, lost=np.count_nonzero(theirs) - shared, gained=np.count_nonzero(ours) - shared)


def concern_overlap(tally: Tally, arm: int, baseline: int, among: Array | None = None) -> Overlap:
    concerns = tally.concerns
    among = concerns.verdict == SUPPORTED if among is None else among
    return overlap(
        concerns.published[arm], concerns.published[baseline], among & tally.ran(arm, baseline)[concerns.case]
    )


def reference_overlap(tally: Tally, arm: int, baseline: int) -> Overlap:
    references = tally.references
    among = (tally.ran(arm, baseline) & tally.checked)[references.case]
    return overlap(references.caught[arm], references.caught[baseline], among)


def coverage(tally: Tally) -> Coverage:
    runs = _by_column(tally, tally.sums.runs)
    cases, concerns = tally.snapshot.cases, tally.concerns
    is_open = ~tally.checked | np.array([case.needs_matching for case in cases], dtype=bool)
    is_open[[each.case for each in tally.snapshot.concerns if not each.grouped]] = True
    raised = [tally.by_case(concerns.case, each) for each in concerns.published]
    spoke = np.reshape(raised, (len(tally.arms), len(cases))) > 0
    notable = concerns.serious.copy()
    notable[tally.references.matches[:, 0]] = True
    matched = np.reshape([tally.matched(arm) for arm in range(len(tally.arms))], spoke.shape) > 0

    def arms_by_case(table: Array) -> dict[str, list[str]]:
        return {cases[at].name: list(arms) for at, arms in enumerate(_by_column(tally, table)) if arms}

    return Coverage(
        unsettled=arms_by_case(spoke & is_open),
        unmatched=arms_by_case(spoke & ~matched),
        runs={case.name: runs[at] for at, case in enumerate(tally.snapshot.cases)},
        references=sorted(_reference_rows(tally), key=_gravity),
        concerns=DeferredRows(partial(_concern_rows, tally, np.arange(len(notable)))),
        notable=_concern_rows(tally, np.flatnonzero(notable)),
    )


def _gravity(row: Defect) -> tuple[bool, int, int]:
    return not row.serious, _CATEGORY_ORDER[row.category], _SEVERITY_ORDER[row.severity]


def _by_column(tally: Tally, table: Array) -> list[dict[str, int]]:
    columns: list[dict[str, int]] = [{} for _ in range(table.shape[1])]
    arms, places = np.nonzero(table)
    for arm, place, runs in zip(arms.tolist(), places.tolist(), table[arms, places].tolist(), strict=True):
        columns[place][tally.arms[arm]] = runs
    return columns


def _concern_rows(tally: Tally, chosen: Array) -> list[ConcernRow]:
    """Supported ones lead, gravest first."""
    snapshot, concerns = tally.snapshot, tally.concerns
    facts, serious_ones = [snapshot.concerns[at] for at in chosen.tolist()], concerns.serious[chosen].tolist()
    columns = (_by_column(tally, table[:, chosen]) for table in (concerns.published, concerns.withheld))
    rows = [
        ConcernRow.model_validate(
            concern._asdict()
            | {
                "case": snapshot.cases[concern.case].name,
                "references": [snapshot.references[at].name for at in concern.references or ()],
                "serious": serious,
                "caught": caught,
                "withheld": withheld,
            }
        )
        for concern, caught, withheld, serious in zip(facts, *columns, serious_ones, strict=True)
    ]
    return sorted(
        rows, key=lambda row: (_VERDICT_ORDER.get(row.verdict, 3), row.origin == Origin.PREEXISTING, _gravity(row))
    )


def _reference_rows(tally: Tally) -> list[ReferenceRow]:
    snapshot = tally.snapshot
    doubted = defaultdict(list)
    for at in np.flatnonzero(tally.concerns.verdict == UNSUPPORTED).tolist():
        for reference in snapshot.concerns[at].references or ():
            doubted[reference].append(snapshot.concerns[at].name)
    caught, credible = (_by_column(tally, table) for table in (tally.references.caught, tally.references.credible))
    return [
        ReferenceRow.model_validate(
            reference._asdict()
            | {
                "case": snapshot.cases[reference.case].name,
                "serious": bool(tally.references.serious[at]),
                "checked": bool(tally.checked[reference.case]),
                "caught": caught[at],
                "unsupported_matches": doubted[at],
                "falsely_caught": [arm for arm in caught[at] if arm not in credible[at]],
            }
        )
        for at, reference in enumerate(snapshot.references)
    ]
