"""How much each concern and reference matters."""

from functools import cache

import numpy as np

from reviewbench.analysis.figures.tally import AWAITING, UNRESOLVED, Array, ConcernTally, ReferenceTally
from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.domain.protocol.adoption_rule import SERIOUS
from reviewbench.domain.verdict import is_serious
from reviewbench.domain.vocabulary import Category, Origin, Severity


@cache
def _is_serious(category: str | None, severity: str | None, origin: str | None = None) -> bool:
    """A label that nobody gave must not hide a grave defect."""
    return is_serious(category or Category.RUNTIME, severity, origin or Origin.INTRODUCED)


def reference_tally(snapshot: Snapshot, caught: Array) -> ReferenceTally:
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
        serious=np.array(serious, dtype=bool),
        category=np.array([each.category or "" for each in references], dtype=str),
        severity=np.array([each.severity or "" for each in references], dtype=str),
    )


def concern_tally(
    snapshot: Snapshot, verdict: Array, references: ReferenceTally, published: Array, withheld: Array
) -> ConcernTally:
    concerns, ratings = snapshot.concerns, snapshot.judgments
    serious_references = set(np.flatnonzero(references.serious).tolist())
    called_serious = np.zeros(len(concerns), dtype=bool)
    called_serious[[each.concern for each in ratings if _is_serious(each.category, each.severity, each.origin)]] = True
    timed = np.array([(each.concern, each.seconds) for each in ratings if each.seconds is not None]).reshape(-1, 2)
    timed_at = timed[:, 0].astype(int)
    seconds = np.bincount(timed_at, timed[:, 1], minlength=len(concerns))
    return ConcernTally(
        case=np.array([each.case for each in concerns], dtype=int),
        verdict=verdict,
        published=published,
        withheld=withheld,
        matched=np.array([each.references is not None for each in concerns], dtype=bool),
        serious=np.array([_is_serious(each.category, each.severity, each.origin) for each in concerns], dtype=bool),
        might_be_serious=(verdict == AWAITING) | ((verdict == UNRESOLVED) & called_serious),
        minor=np.array(
            [each.category == Category.COSMETIC or each.origin == Origin.PREEXISTING for each in concerns], bool
        ),
        rater_seconds=np.where(np.bincount(timed_at, minlength=len(concerns)), seconds, np.nan),
        in_serious_reference=np.array(
            [not serious_references.isdisjoint(each.references or ()) for each in concerns], dtype=bool
        ),
    )


def reference_classes(references: ReferenceTally) -> dict[str, Array]:
    """Masks of the references: serious ones, and each category and severity."""
    return (
        {SERIOUS: references.serious}
        | {str(category): references.category == category for category in Category}
        | {str(severity): references.severity == severity for severity in Severity}
    )
