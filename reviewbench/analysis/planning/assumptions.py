"""Turns stated assumptions into a large imagined pilot, so that one calculation serves both ways to plan."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.tally import Array
from reviewbench.analysis.planning.pilots import MOST_REPETITIONS, Pilot, by_repetitions
from reviewbench.analysis.snapshot.study_facts import (
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    ReferenceFacts,
    RunFacts,
    Snapshot,
)
from reviewbench.domain.protocol.adoption_rule import Share
from reviewbench.domain.vocabulary import RunStatus, Severity, Verdict

FALSE_CLAIM_CHANCE = 0.3
"""How often a run makes one of a case's tempting false claims."""
CLUSTERING = 0.05
"""The correlation among one arm's claims on one case, which has good days and bad ones."""
REFERENCED = 0.6
"""The share of true defects that are references, unless their number is stated."""
TIES = 0.18
"""How often an even number of raters tie. Two who each err one time in ten disagree this often."""
_CLAIMS = 30_000
_MOST_CASES = 5_000

Rate = Annotated[Share, Field(ge=0.05, le=0.98)]


class Assumptions(Figures):
    precision: Rate = 0.65
    recall: Rate = 0.6
    findings: float = Field(default=3, ge=0.1, le=30)
    references: float | None = Field(default=None, ge=0)
    minor: Annotated[Share, Field(le=0.9)] = 0.2
    serious: Share = 0.2
    failure_rate: Annotated[Share, Field(le=0.5)] = 0.02
    unresolved: Annotated[Share, Field(le=0.5)] = 0.03
    consistency: Share = 0.3
    likeness: Share = 0.2
    challengers: int = Field(default=1, ge=1, le=20)
    raters: int = Field(default=2, ge=1, le=100)
    repetitions: int = Field(default=3, ge=1, le=MOST_REPETITIONS)

    @property
    def defects(self) -> float:
        """True ones, per case."""
        return self.findings * self.precision / self.recall

    @property
    def references_per_case(self) -> float:
        return round(REFERENCED * self.defects, 2) if self.references is None else self.references

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.likeness > self.consistency:
            raise ValueError("an arm cannot be more like another than like itself: raise --consistency to --likeness")
        if self.references_per_case > self.defects + 1e-9:
            raise ValueError(
                f"these findings, precision and recall mean {self.defects:.2g} true defects a case, which is fewer "
                "than the references. Raise --findings, or lower --references"
            )
        return self


def imagined_pilot(assumed: Assumptions) -> Pilot:
    """Of equal arms. The dice are seeded, so the same assumptions always give the same plan."""
    dice = np.random.default_rng(0)
    per_case = assumed.defects + assumed.findings * (1 - assumed.precision) / FALSE_CLAIM_CHANCE
    cases = int(np.clip(_CLAIMS / per_case, 200, _MOST_CASES))
    case = np.repeat(np.arange(cases), dice.poisson(per_case, cases))
    true = dice.random(len(case)) < assumed.defects / per_case
    failed = dice.random((assumed.challengers + 1, assumed.repetitions, cases)) < assumed.failure_rate
    raised = _raised(dice, assumed, case, true, cases) & ~failed[..., case]

    snapshot = Snapshot(ProtocolFacts(), [CaseFacts(str(at)) for at in range(cases)], [], [], [], [], [], {})
    _add_claims(snapshot, dice, assumed, case, true)
    # Every challenger is like the first, so two arms show the noise.
    for arm, repetition in np.ndindex(2, assumed.repetitions):
        first, claims = len(snapshot.runs), np.flatnonzero(raised[arm, repetition])
        snapshot.findings.extend(map(FindingFacts, (first + case[claims]).tolist(), claims.tolist()))
        snapshot.runs.extend(
            RunFacts(at, str(arm), repetition + 1, RunStatus.FAILED if fails else RunStatus.COMPLETED)
            for at, fails in enumerate(failed[arm, repetition])
        )
    return Pilot(
        by_repetitions(snapshot, assumed.repetitions),
        concerns=np.logical_or.accumulate(raised.any(axis=0)).sum(axis=1).tolist(),
        arms=assumed.challengers + 1,
        recall=assumed.recall,
        ratings_per_concern=assumed.raters + TIES * (assumed.raters % 2 == 0),
    )


def _raised(dice: np.random.Generator, assumed: Assumptions, case: Array, true: Array, cases: int) -> Array:
    """By arm, repetition and claim. A run follows its arm's habit or else chance, and a habit may be every arm's."""
    arms, claims = assumed.challengers + 1, len(case)
    usual = np.array([FALSE_CLAIM_CHANCE, assumed.recall])
    weight = 1 / CLUSTERING - 1
    chance = dice.beta(weight * usual, weight * (1 - usual), (arms, cases, 2))[:, case, true * 1]
    common = dice.random(claims) < usual[true * 1]
    is_common = dice.random((arms, claims)) ** 2 * assumed.consistency < assumed.likeness
    habit = np.where(is_common, common, dice.random((arms, claims)) < chance)
    runs = (arms, assumed.repetitions, claims)
    return np.where(dice.random(runs) ** 2 < assumed.consistency, habit[:, None], dice.random(runs) < chance[:, None])


def _add_claims(snapshot: Snapshot, dice: np.random.Generator, assumed: Assumptions, case: Array, true: Array) -> None:
    known = true & (dice.random(len(case)) < assumed.references_per_case / assumed.defects)
    unresolved = dice.random(len(case)) < assumed.unresolved
    # A match for a reference is never minor.
    minor = ~known & (dice.random(len(case)) * (1 - assumed.references_per_case / assumed.defects) < assumed.minor)
    serious = dice.random(len(case)) < assumed.serious
    for at, on in enumerate(case.tolist()):
        verdict = Verdict.UNRESOLVED if unresolved[at] else Verdict.SUPPORTED if true[at] else Verdict.UNSUPPORTED
        severity = Severity.LOW if minor[at] else Severity.HIGH if serious[at] else Severity.MEDIUM
        matched = (len(snapshot.references),) if known[at] else ()
        labelled = severity if verdict == Verdict.SUPPORTED else None
        snapshot.concerns.append(ConcernFacts(on, "", verdict, severity=labelled, references=matched))
        if known[at]:
            snapshot.references.append(ReferenceFacts(on, "", severity=severity))
