"""The chance of meeting the rule's margins with so many case families, from the intervals that the rule itself uses."""

from bisect import bisect_left
from dataclasses import dataclass
from math import prod, sqrt

import numpy as np
from scipy.special import ndtr

from reviewbench.analysis.decision.clauses import Bound
from reviewbench.analysis.decision.margins import Pairing, failure_margin, precision_margin, yield_margin
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Difference, Ratio, Scale
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support.errors import UserError

MOST_FAMILIES = 100_000
_GAINING = ("precision_margin", "recall_margin")
_NEVER_FAILS = Ratio(np.zeros(MIN_FAMILIES), np.ones(MIN_FAMILIES), Scale.SHARE, "")


@dataclass(frozen=True)
class Margin:
    """Only the pilot's noise is used, never which arm led in it."""

    name: str
    noise: Difference
    room: float
    """From the expected difference to the limit, less what unresolved concerns take."""

    def power(self, error_rate: float, growth: float) -> float:
        noise = self.noise
        if noise.families * growth < MIN_FAMILIES:
            return 0
        interval = noise.estimate(error_rate, growth)
        assert interval.low is not None and interval.high is not None
        spare = self.room - (interval.high - interval.low) / 2
        error = sqrt(float(noise.shifts @ noise.shifts) * (1 - 1 / noise.families) / growth)
        return float(ndtr(spare / max(error, 1e-9)))


class Margins:
    def __init__(self, pairing: Pairing, rule: AdoptionRule, gain: float, error_rate: float) -> None:
        bounds = (check(pairing, rule) for check in (precision_margin, yield_margin, failure_margin))
        self.margins = [_margin(bound, gain) for bound in bounds]
        self.error_rate, self.failure_margin = error_rate, rule.failure_margin
        self.pilot_families = pairing.tally.count_families(pairing.tally.chosen)

    def powers(self, families: int) -> dict[str, float]:
        powers = {each.name: each.power(self.error_rate, families / self.pilot_families) for each in self.margins}
        # A small study often sees no failure, and its interval is then wider than a pilot's failures would suggest.
        unseen = _NEVER_FAILS.bounds(self.error_rate, max(families / MIN_FAMILIES, 1))[1]
        return powers | ({"failure_margin": 0} if unseen > self.failure_margin else {})

    def hardest(self, families: int) -> str:
        """The margin that most stands in the way of a slightly smaller study."""
        powers = self.powers(families - 1)
        return min(powers, key=powers.__getitem__)

    def families_for(self, power: float) -> int:
        """The margins are taken as independent. They tend to be met together, so this errs toward more cases."""
        found = bisect_left(range(MOST_FAMILIES), power, key=lambda families: prod(self.powers(families).values()))
        if found == MOST_FAMILIES:
            raise UserError(
                f"No study of up to {MOST_FAMILIES:,} case families would meet {self.hardest(found)} that often. "
                "Widen the margin, or leave fewer concerns unresolved."
            )
        return found


def _margin(bound: Bound, gain: float) -> Margin:
    assert isinstance(bound.evidence, Difference)
    if bound.evidence.families < MIN_FAMILIES:
        raise UserError(f"Fewer than {MIN_FAMILIES} case families bear on {bound.subject}, too few to plan from.")
    worst, best = (extreme.estimate().value or 0 for extreme in bound.extremes or (bound.evidence,) * 2)
    room = abs(bound.limit) + gain * (bound.name in _GAINING) - abs(best - worst) / 2
    return Margin(bound.name, bound.evidence, room)
