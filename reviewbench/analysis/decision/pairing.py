"""What a challenger and the baseline each count on every case. It is worked out once, for any choice of cases."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from reviewbench.analysis.decision.clauses import Scenarios
from reviewbench.analysis.figures.tally import UNSUPPORTED, Array, Tally

T = TypeVar("T")


class Both(NamedTuple):
    ours: Array
    theirs: Array


def in_each(scenarios: Scenarios[Both], make: Callable[[Both], T]) -> Scenarios[T]:
    plain = make(scenarios.plain)
    if scenarios.worst is scenarios.plain:
        return Scenarios(plain, plain, plain)
    return Scenarios(plain, make(scenarios.worst), make(scenarios.best))


class Pairing:
    def __init__(self, tally: Tally, arm: int, baseline: int) -> None:
        self.tally, self.arm, self.baseline = tally, arm, baseline
        self.arms = (arm, baseline)
        self.weights = Both(tally.weights(arm), tally.weights(baseline))
        """By concern: the share of each arm's runs that publish it."""
        self.undecided = tally.concerns.undecided & (self.weights.ours + self.weights.theirs > 0)
        self._kept: dict[tuple[str, float], Scenarios[Both]] = {}

    def worthwhile(self, factor: float) -> Scenarios[Both]:
        """For a comparison of our count with `factor` times theirs."""
        return self._bounded("worthwhile", self.tally.concerns.worthwhile, factor, more_is_better=True)

    def minor(self, factor: float) -> Scenarios[Both]:
        return self._bounded("minor", self.tally.concerns.minor, factor, more_is_better=False)

    @cached_property
    def not_minor(self) -> Scenarios[Both]:
        """What the precision clause divides by. In the two extremes, no undecided concern proves minor."""
        concerns = self.tally.concerns
        judged = concerns.worthwhile | (concerns.verdict == UNSUPPORTED)
        plain = self.by_case(judged)
        whole = self.by_case(judged | self.undecided) if self.undecided.any() else plain
        return Scenarios(plain, whole, whole)

    def by_case(self, among: Array) -> Both:
        cases = self.tally.concerns.case[among]
        return Both(*(self.tally.by_case(cases, weights[among]) for weights in self.weights))

    def _bounded(self, name: str, sure: Array, factor: float, *, more_is_better: bool) -> Scenarios[Both]:
        """An undecided concern that both arms raised falls the same way for both."""
        if (name, factor) not in self._kept:
            plain = worst = best = self.by_case(sure)
            if self.undecided.any():
                helps = (self.weights.ours > factor * self.weights.theirs) == more_is_better
                worst, best = (self.by_case(np.where(self.undecided, granted, sure)) for granted in (~helps, helps))
            self._kept[name, factor] = Scenarios(plain, worst, best)
        return self._kept[name, factor]
