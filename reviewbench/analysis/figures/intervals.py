"""Intervals for ratios of sums. Findings in one change are not independent, so the unit is the case family."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from math import exp, inf, sqrt
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, stdtrit

from reviewbench.analysis.figures.estimates import Estimate

Array = NDArray[Any]

ERROR_RATE = 0.05
MIN_FAMILIES = 5
TOO_FEW = f"no interval with fewer than {MIN_FAMILIES} case families"
_NO_VARIANCE = 1e-20
_FEW_EVENTS = 3.5


class Scale(Enum):
    SHARE = auto()
    COUNT = auto()
    AMOUNT = auto()
    """Positive and skewed, such as money."""
    LOG = auto()
    """A mean of logarithms, given back as a ratio."""


@lru_cache(maxsize=4096)
def _reach(families: int, error_rate: float, growth: float, skewed: bool = False) -> float:
    """How many of today's standard errors an interval reaches on each side.

    Skewed values say less about their own variance, so they get half the degrees of freedom.
    """
    return float(stdtrit((families * growth - 1) / (1 + skewed), 1 - error_rate / 2)) / sqrt(growth)


def _exp(power: float) -> float:
    """Stays finite, whatever was imported."""
    return exp(min(power, 100))


class Evidence(Protocol):
    @property
    def families(self) -> int: ...

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        """With `growth`, the interval that so many times the cases would give, if they were like these."""


@dataclass
class Ratio:
    """A sum over another sum, each held by family."""

    top: Array
    bottom: Array
    scale: Scale
    undefined: str
    """The reason to give when the bottom is nothing."""
    observations: float = 0
    """For a share of weighted sums, how many observations stand behind it."""

    def __post_init__(self) -> None:
        self.families = int(np.count_nonzero(self.bottom))
        self.total = float(self.bottom.sum())
        self.value = float(self.top.sum()) / self.total if self.families else 0.0
        # How the value moves when each family is left out.
        rest = self.total - self.bottom
        self.shifts: Array = (self.value * self.bottom - self.top) / np.maximum(rest, 1e-9)
        self.spread = float(self.shifts @ self.shifts)
        self.variance = self.spread * (self.families - 1) / max(self.families, 1)

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        if not self.families:
            return Estimate(reason=self.undefined)
        value = _exp(self.value) if self.scale is Scale.LOG else self.value
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        low, high = self.bounds(error_rate, growth)
        return Estimate(value=value, low=low, high=high)

    def bounds(self, error_rate: float, growth: float = 1) -> tuple[float, float]:
        t = _reach(self.families, error_rate, growth, self.scale is Scale.AMOUNT)
        if self.scale is Scale.SHARE:
            return self._wilson(t, error_rate, growth)
        if self.scale is Scale.COUNT:
            return self._count_score(t)
        reach = t * sqrt(self.variance)
        if self.scale is Scale.LOG:
            return _exp(self.value - reach), _exp(self.value + reach)
        factor = _exp(reach / self.value) if self.value else 1
        return self.value / factor, self.value * factor

    def _wilson(self, t: float, error_rate: float, growth: float) -> tuple[float, float]:
        share = min(max(self.value, 0), 1)
        size: float = self.families
        if self.variance > _NO_VARIANCE and 0 < share < 1:
            size = min(share * (1 - share) / self.variance, max(self.total, self.observations, self.families))
        pull = t * t / size
        reach = sqrt(pull * share * (1 - share) + pull * pull / 4)
        low, high = (share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)
        # Wilson's end is too bold after a few events, so Poisson's replaces it there.
        size *= growth
        if 0 < share * size < _FEW_EVENTS:
            low = min(low, float(gammaincinv(share * size, error_rate)) / size)
        if 0 < (1 - share) * size < _FEW_EVENTS:
            high = max(high, 1 - float(gammaincinv((1 - share) * size, error_rate)) / size)
        return max(min(low, share), 0), min(max(high, share), 1)

    def _count_score(self, t: float) -> tuple[float, float]:
        """Wilson's idea for counts: the variance grows with the mean, so a run of zeros does not look certain."""
        dispersion = self.variance / self.value if self.variance > _NO_VARIANCE else 1 / self.families
        pull = t * t * dispersion
        reach = sqrt(pull * self.value + pull * pull / 4)
        return max(self.value + pull / 2 - reach, 0), self.value + pull / 2 + reach


@dataclass
class Contrast:
    """A challenger's ratio against the baseline's, over the same families."""

    challenger: Ratio
    baseline: Ratio

    @property
    def families(self) -> int:
        return min(self.challenger.families, self.baseline.families)

    @property
    def undefined(self) -> str:
        return f"for the baseline, {self.baseline.undefined}" if self.challenger.families else self.challenger.undefined


class Difference(Contrast):
    @property
    def value(self) -> float:
        return self.challenger.value - self.baseline.value

    @property
    def shifts(self) -> Array:
        return np.asarray(self.challenger.shifts - self.baseline.shifts)

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        """Joins the two intervals by MOVER, with the correlation that leaving out each family shows."""
        first, second, value = self.challenger, self.baseline, self.value
        if not self.families:
            return Estimate(reason=self.undefined)
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        correlation = self._correlation()

        def join(ours: float, theirs: float) -> float:
            return sqrt(max(ours * ours + theirs * theirs - 2 * correlation * ours * theirs, 0))

        first_low, first_high = first.bounds(error_rate, growth)
        second_low, second_high = second.bounds(error_rate, growth)
        least_down, least_up = self._least_reach(_reach(self.families, error_rate, growth))
        low = value - max(join(first.value - first_low, second_high - second.value), least_down)
        high = value + max(join(first_high - first.value, second.value - second_low), least_up)
        widest = 1 if first.scale is Scale.SHARE else inf
        return Estimate(value=value, low=max(low, -widest), high=min(high, widest))

    def _least_reach(self, t: float) -> tuple[float, float]:
        """MOVER is too narrow for arms that agree except on a few cases, as when one skips large changes.

        So each side reaches as far as a score interval that allows for the skew, and as far as a share of unseen
        families, too small to have shown up, could move it if one arm found nothing there.
        """
        shifts = self.shifts
        spread = float(shifts @ shifts)
        lean = t * t * float(shifts @ (shifts * shifts)) / spread / 2 if spread > _NO_VARIANCE else 0
        reach = sqrt(lean * lean + t * t * spread * (1 - 1 / self.families))
        unseen = min(self.challenger.value, self.baseline.value) * t * t / (self.families + t * t)
        return max(reach + lean, unseen), max(reach - lean, unseen)

    def _correlation(self) -> float:
        first, second = self.challenger, self.baseline
        if min(first.variance, second.variance) <= _NO_VARIANCE:
            return 1 if max(first.variance, second.variance) <= _NO_VARIANCE else 0
        return float(first.shifts @ second.shifts) / sqrt(first.spread * second.spread)


class Quotient(Contrast):
    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        """A t interval on the log scale."""
        ours, theirs = self.challenger, self.baseline
        if not self.families:
            return Estimate(reason=self.undefined)
        if ours.value and not theirs.value:
            return Estimate(reason="the baseline's is zero")
        value = ours.value / theirs.value if theirs.value else 1
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        shifts = ours.shifts / (ours.value or 1) - theirs.shifts / (theirs.value or 1)
        factor = _exp(_reach(self.families, error_rate, growth, skewed=True) * sqrt(shifts @ shifts))
        return Estimate(value=value, low=value / factor, high=value * factor)


@dataclass
class Percentile:
    """Woodruff's interval: one for the share of values past the percentile, read back on the values' own scale."""

    values: Array
    weights: Array
    family: Array
    share: float

    @property
    def families(self) -> int:
        return len(np.unique(self.family))

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        if not len(self.values):
            return Estimate(reason="no run was timed")
        value = self._at(self.share)
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        totals = np.bincount(self.family, self.weights)
        within = Ratio(np.bincount(self.family, self.weights * (self.values <= value)), totals, Scale.SHARE, "")
        variance = max(within.variance, self.share * (1 - self.share) / within.total)
        reach = _reach(self.families, error_rate, growth) * sqrt(variance)
        if self.share + reach > 1:
            return Estimate(value=value, reason="too few cases to bound this percentile")
        return Estimate(value=value, low=self._at(max(self.share - reach, 0)), high=self._at(self.share + reach))

    def _at(self, share: float) -> float:
        return float(np.quantile(self.values, share, weights=self.weights, method="inverted_cdf"))
