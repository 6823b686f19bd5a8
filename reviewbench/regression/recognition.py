"""Maps the findings of new runs to what people have judged."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.blinding.repeated_furniture import without_furniture
from reviewbench.concerns.proposing.proposals import THRESHOLD
from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.records import Run, wording_key
from reviewbench.intake.outputs.review import Claim
from reviewbench.regression.judged_cases import JudgedCase, KnownWording, Point
from reviewbench.smoke.matching.closest_claims import closest_claims

OWN_WEIGHT = 1.5
"""An arm is likelier to repeat its own claim than to make another arm's, so its own wordings win a near tie."""


@dataclass(eq=False)
class NewWording:
    """What one or more of the new runs published, in the same words at one place."""

    published: Claim
    claim: ComparedClaim
    repeats: KnownWording | None = None
    is_verbatim: bool = False


@dataclass
class NewRun:
    record: Run
    wordings: list[NewWording]

    @property
    def points(self) -> frozenset[Point]:
        return frozenset().union(*(each.repeats.points for each in self.wordings if each.repeats))

    @property
    def unknown(self) -> list[NewWording]:
        return [each for each in self.wordings if not each.repeats]


@dataclass
class RerunCase:
    judged: JudgedCase
    runs: list[NewRun]

    @property
    def unknown(self) -> list[NewWording]:
        return list(dict.fromkeys(each for run in self.runs for each in run.unknown))


def recognise(
    case: JudgedCase,
    reviews: Sequence[tuple[Run, Sequence[Claim]]],
    furniture: Collection[str] = (),
    threshold: float = THRESHOLD,
    own_weight: float = OWN_WEIGHT,
) -> RerunCase:
    """False claims and trifles compete for each finding too, so that one is not taken for the true claim beside it."""
    verbatim = {_key(each.finding): each for each in reversed(case.wordings) if each.finding}
    wordings = {}
    for key, claim in {_key(claim): claim for _, claims in reviews for claim in claims if claim.published}.items():
        if known := verbatim.get(key):
            wordings[key] = NewWording(claim, known.claim, known, is_verbatim=True)
        else:
            text = neutral_text(without_furniture(claim.text, furniture))
            wordings[key] = NewWording(claim, ComparedClaim(text, claim.path, claim.line, claim.end_line))

    reworded, distinct = [each for each in wordings.values() if not each.repeats], _comparable_wordings(case)
    weights = [own_weight if each.is_own else 1 for each in distinct]
    positions = closest_claims([each.claim for each in reworded], [each.claim for each in distinct], threshold, weights)
    for wording, position in zip(reworded, positions, strict=True):
        wording.repeats = None if position is None else distinct[position]
    return RerunCase(
        case,
        [
            NewRun(run, list(dict.fromkeys(wordings[_key(claim)] for claim in claims if claim.published)))
            for run, claims in reviews
        ],
    )


def _comparable_wordings(case: JudgedCase) -> list[KnownWording]:
    """Another arm's finding that made several points is left out: to be like it is not to make them all."""
    first: dict[ComparedClaim, KnownWording] = {}
    for wording in case.wordings:
        if len(wording.points) == 1 or wording.is_own:
            first.setdefault(wording.claim, wording)
    return list(first.values())


def _key(finding: Any) -> str:
    return wording_key(finding.text, finding.path, finding.line, finding.end_line, finding.side)
