"""The chance of adoption with so many case families, from the clauses and intervals that the rule itself uses."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, log, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from reviewbench.analysis.decision.clauses import Bound, ClauseKind
from reviewbench.analysis.decision.deciding import Checks, Trial
from reviewbench.analysis.decision.gains import Gain
from reviewbench.analysis.decision.serious_defects import SeriousMargin
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Evidence, Ratio, Scale, least_upper_bound
from reviewbench.analysis.figures.paired_intervals import Difference, Multiple, Quotient
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support.errors import UserError

MOST_FAMILIES = 100_000
_DRAWS = 4000


class Prospect(NamedTuple):
    """What the challenger is expected to be."""

    gain: float
    """In precision and in recall."""
    recall: float
    """The baseline's."""
    same_price: bool
    """It is neither plainly faster nor plainly cheaper, so its gain must be in quality."""


@dataclass(frozen=True)
class Hurdle:
    """One clause. Only the pilot's noise is used, never which arm led in it. A ratio is taken as its logarithm."""

    name: str
    noise: Evidence
    at_least: bool
    room: float
    """From the expected figure to the limit, less what unresolved concerns take."""
    is_gain: bool = False
    thinning: float = 1
    """Below 1 where the clause rests on a part of what `noise` counts."""

    def spare(self, error_rate: float, growth: float) -> float:
        """By how many standard errors the interval is expected to clear the limit."""
        growth *= self.thinning
        if self.noise.families * growth < MIN_FAMILIES:
            return -inf
        reach, shifts = self._reach(error_rate, growth), self.shifts()
        if reach == inf:
            return -inf
        if shifts is None or isinstance(self.noise, Multiple):
            # Such an interval widens unevenly, so an error is how much further it reaches at one more of them.
            error = self._reach(2 * float(ndtr(ndtri(error_rate / 2) - 1)), growth) - reach
        else:
            error = sqrt(float(shifts @ shifts) * (1 - 1 / self.noise.families) / growth)
        return (self.room - reach) / max(error, 1e-9)

    def _reach(self, error_rate: float, growth: float) -> float:
        found = self.noise.estimate(error_rate, growth)
        end = found.low if self.at_least else found.high
        if found.value is None or end is None:
            return inf
        return abs(_scaled(self.noise, end) - _scaled(self.noise, found.value))

    def shifts(self) -> Array | None:
        """Toward meeting the clause, when each family is left out."""
        if not isinstance(self.noise, Ratio | Difference | Quotient | Multiple):
            return None
        return np.asarray(self.noise.shifts * (1 if self.at_least else -1))


class Course:
    """Every hurdle between a challenger and adoption, and seeded draws of how their figures err together."""

    def __init__(self, checks: Checks, mirrored: Checks, prospect: Prospect) -> None:
        self.hurdles = list(_hurdles(checks, mirrored, prospect))
        self._ways = len(checks.benefit.ways) if checks.benefit else 1
        shifts = [hurdle.shifts() if hurdle.thinning == 1 else None for hurdle in self.hurdles]
        correlation = np.array([[_cosine(one, other) for other in shifts] for one in shifts])
        np.fill_diagonal(correlation, 1)
        self._errors = np.random.default_rng(0).multivariate_normal(np.zeros(len(shifts)), correlation, _DRAWS)

    def cleared(self, error_rate: float, growth: float) -> Array:
        """By draw and hurdle."""
        spare = [each.spare(error_rate / (self._ways if each.is_gain else 1), growth) for each in self.hurdles]
        return np.asarray(self._errors + spare >= 0)

    def power(self, error_rate: float, growth: float) -> float:
        cleared, is_gain = self.cleared(error_rate, growth), np.array([each.is_gain for each in self.hurdles])
        gains = cleared[:, is_gain].any(axis=1) if is_gain.any() else True
        return float(np.mean(cleared[:, ~is_gain].all(axis=1) & gains))


class Power:
    """Either arm of the pilot takes the challenger's place in turn, so that it does not matter which was better."""

    def __init__(
        self,
        tally: Tally,
        arms: tuple[int, int],
        rule: AdoptionRule,
        prospect: Prospect,
        rate_at: Callable[[int], float],
    ) -> None:
        """`rate_at` gives a challenger's error rate in a study of so many families."""
        one, other = (
            Trial(rule, tally, tally.arms[base]).checks(arm, tally.chosen) for arm, base in (arms, arms[::-1])
        )
        self._courses = [Course(one, other, prospect), Course(other, one, prospect)]
        self._rate_at, self._failure_margin = rate_at, rule.failure_margin
        self.pilot_families = tally.count_families(tally.chosen)

    def at(self, families: int) -> float:
        if not self._can_rule_out_failures(families):
            return 0
        return fmean(each.power(self._rate_at(families), families / self.pilot_families) for each in self._courses)

    def hardest(self, families: int) -> str:
        """The clause that most stands in the way of a slightly smaller study."""
        families -= 1
        if not self._can_rule_out_failures(families):
            return "failure_margin"
        chances: dict[str, list[float]] = {}
        for course in self._courses:
            cleared = course.cleared(self._rate_at(families), families / self.pilot_families).mean(axis=0)
            best = {each.name: chance for chance, each in sorted(zip(cleared, course.hurdles, strict=True), key=_first)}
            for name, chance in best.items():
                chances.setdefault(name, []).append(chance)
        return min(sorted(chances), key=lambda name: fmean(chances[name]))

    def families_for(self, power: float) -> int:
        found = bisect_left(range(MOST_FAMILIES), power, key=self.at)
        if found == MOST_FAMILIES:
            raise UserError(
                f"No study of up to {MOST_FAMILIES:,} case families would meet {self.hardest(found)} that often. "
                "Widen the margin, expect a larger gain, or leave fewer concerns unresolved."
            )
        return found

    def _can_rule_out_failures(self, families: int) -> bool:
        """A small study often sees no failure, and its interval is then wider than a pilot's failures would suggest."""
        return least_upper_bound(families, self._rate_at(families)) <= self._failure_margin


def _hurdles(checks: Checks, mirrored: Checks, prospect: Prospect) -> Iterator[Hurdle]:
    bounds, theirs = _bounds(checks), _bounds(mirrored)
    more = max(1 + prospect.gain / prospect.recall, 1e-9)
    expected = {"precision_margin": prospect.gain, "recall_margin": prospect.gain}
    expected |= dict.fromkeys(("yield_margin", "serious_margin"), log(more))
    for name, bound in bounds.items():
        if bound.evidence.plain.families >= MIN_FAMILIES:
            is_paired = isinstance(bound.evidence.plain, Difference) or _is_ratio(bound.evidence.plain)
            level = fmean(_value(each.evidence.plain) for each in (bound, theirs.get(name, bound)))
            yield _hurdle(name, bound, expected.get(name, 0) if is_paired else level)
        elif name == "serious_margin":
            yield from _few_serious(bound, bounds.get("yield_margin"), expected[name])
        elif bound.kind != ClauseKind.PRICE:
            raise UserError(f"Fewer than {MIN_FAMILIES} case families bear on {name}, too few to plan from.")
    for way in checks.benefit.ways if checks.benefit and prospect.same_price else ():
        (bound, *_), noise = way.bounds, way.bounds[0].evidence.plain
        if way.gain in (Gain.MORE_PRECISE, Gain.MORE_THOROUGH) and isinstance(noise, Difference):
            lead = prospect.gain if way.gain == Gain.MORE_PRECISE else noise.baseline.value * (more - 1)
            yield _hurdle("benefit", bound, lead)


def _few_serious(serious: Bound, found: Bound | None, expected: float) -> Iterator[Hurdle]:
    """Too few to show their own noise are taken to vary as worthwhile concerns do."""
    few, many = serious.evidence.plain, found and found.evidence.plain
    if isinstance(few, Multiple) and isinstance(many, Multiple) and few.families and serious.limit:
        thinning = (few.total + few.baseline_total) / (many.total + many.baseline_total)
        yield Hurdle(serious.name, many, True, expected - log(serious.limit), thinning=min(thinning, 0.99))


def _bounds(checks: Checks) -> dict[str, Bound]:
    bounds = (check.bound if isinstance(check, SeriousMargin) else check for check in checks.each)
    return {bound.name: bound for bound in bounds if isinstance(bound, Bound)}


def _hurdle(name: str, bound: Bound, expected: float) -> Hurdle:
    plain, worst, _ = bound.evidence
    room = (expected - _scaled(plain, bound.limit)) * (1 if bound.at_least else -1) - abs(_value(worst) - _value(plain))
    return Hurdle(name, plain, bound.at_least, room, is_gain=bound.kind == ClauseKind.BENEFIT)


def _is_ratio(evidence: Evidence) -> bool:
    return isinstance(evidence, Multiple | Quotient) or (isinstance(evidence, Ratio) and evidence.scale is Scale.LOG)


def _scaled(evidence: Evidence, value: float) -> float:
    return log(max(value, 1e-9)) if _is_ratio(evidence) else value


def _value(evidence: Evidence) -> float:
    return _scaled(evidence, evidence.estimate().value or 0)


def _cosine(one: Array | None, other: Array | None) -> float:
    if one is None or other is None:
        return 0
    lengths = sqrt(float(one @ one) * float(other @ other))
    return float(one @ other) / lengths if lengths > 1e-18 else 0


def _first(pair: tuple[float, Hurdle]) -> float:
    return pair[0]
