"""How much each concern and reference matters."""

from functools import cache

import numpy as np

from reviewbench.analysis.figures.tally import (
    AWAITING,
    SUPPORTED,
    UNRESOLVED,
    UNSUPPORTED,
    Array,
    ConcernTally,
    ReferenceTally,
)
from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.domain.protocol.adoption_rule import SERIOUS, AdoptionRule
from reviewbench.domain.verdict import GRAVE, is_serious
from reviewbench.domain.vocabulary import Category, Origin, Severity


@cache
def _is_serious(category: str | None, severity: str | None, origin: str | None = None) -> bool:
    """A label that nobody gave must not hide a grave defect."""
    return is_serious(category or Category.RUNTIME, severity, origin or Origin.INTRODUCED)


def reference_tally(
    snapshot: Snapshot, matches: Array, caught: Array, credible: Array, proven: Array
) -> ReferenceTally:
    references = snapshot.references
    described = {
        found
        for each in snapshot.concerns
        if each.references and _is_serious(each.category, each.severity, each.origin)
        for found in each.references
    }
    serious = [
        _is_serious(each.category, each.severity) if each.severity else at in described
        for at, each in enumerate(references)
    ]
    return ReferenceTally(
        case=np.array([each.case for each in references], dtype=int),
        caught=caught,
        credible=credible,
        proven=proven,
        matches=matches,
        serious=np.array(serious, dtype=bool),
        serious_defect=np.array([each or at in described for at, each in enumerate(serious)], dtype=bool),
        category=np.array([each.category or "" for each in references], dtype=str),
        severity=np.array([each.severity or "" for each in references], dtype=str),
    )


def concern_tally(
    snapshot: Snapshot, verdict: Array, references: ReferenceTally, published: Array, withheld: Array
) -> ConcernTally:
    concerns, ratings = snapshot.concerns, snapshot.judgments
    case = np.array([each.case for each in concerns], dtype=int)
    matched = np.array([each.references is not None for each in concerns], dtype=bool)
    supported = verdict == SUPPORTED

    def matching(among: Array) -> Array:
        concern, reference = references.matches.T
        return np.bincount(concern, among[reference], minlength=len(concerns)) > 0

    def may_yet_match(among: Array) -> Array:
        return np.asarray(~matched & (np.bincount(references.case, among, minlength=len(snapshot.cases)) > 0)[case])

    # A supported concern takes the graver of its own severity and its references'.
    serious = np.array([_is_serious(each.category, each.severity, each.origin) for each in concerns], dtype=bool)
    for at in np.flatnonzero(supported & matching(np.isin(references.severity, GRAVE))):
        serious[at] = _is_serious(concerns[at].category, Severity.HIGH, concerns[at].origin)
    every_reference = np.ones(len(references.case), dtype=bool)
    minor = supported & _are_slight(snapshot) & ~matching(every_reference)

    called_serious = np.zeros(len(concerns), dtype=bool)
    called_serious[[each.concern for each in ratings if _is_serious(each.category, each.severity, each.origin)]] = True
    timed = np.array([(each.concern, each.seconds) for each in ratings if each.seconds is not None]).reshape(-1, 2)
    timed_at = timed[:, 0].astype(int)
    seconds = np.bincount(timed_at, timed[:, 1], minlength=len(concerns))
    return ConcernTally(
        case=case,
        verdict=verdict,
        published=published,
        withheld=withheld,
        matched=matched,
        serious=serious,
        might_be_serious=(verdict == AWAITING)
        | ((verdict == UNRESOLVED) & called_serious)
        | ((verdict != UNSUPPORTED) & ~serious & may_yet_match(references.serious_defect)),
        minor=minor,
        worthwhile=supported & ~minor,
        undecided=(verdict >= UNRESOLVED) | (minor & may_yet_match(every_reference)),
        rater_seconds=np.where(np.bincount(timed_at, minlength=len(concerns)), seconds, np.nan),
        in_serious_reference=matching(references.serious_defect),
    )


def _are_slight(snapshot: Snapshot) -> Array:
    """A missing label does not make a concern slight."""
    severities = set((snapshot.plan.rule or AdoptionRule()).minor_severities)
    slight = [
        each.category == Category.COSMETIC or each.origin == Origin.PREEXISTING or each.severity in severities
        for each in snapshot.concerns
    ]
    return np.array(slight, dtype=bool)


def reference_classes(references: ReferenceTally) -> dict[str, Array]:
    """Masks of the references: serious ones, and each category and severity."""
    return (
        {SERIOUS: references.serious}
        | {str(category): references.category == category for category in Category}
        | {str(severity): references.severity == severity for severity in Severity}
    )
