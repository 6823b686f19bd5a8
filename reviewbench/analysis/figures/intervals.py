"""Intervals for ratios of sums. Findings in one change are not independent, so the unit is the case family."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from math import exp, sqrt
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, stdtrit

from reviewbench.analysis.figures.estimates import Estimate, percentiles

Array = NDArray[Any]

ERROR_RATE = 0.05
MIN_FAMILIES = 5
TOO_FEW = f"no interval with fewer than {MIN_FAMILIES} case families"
NO_VARIANCE = 1e-20
_FEW_EVENTS = 3.5


class Scale(Enum):
    SHARE = auto()
    COUNT = auto()
    AMOUNT = auto()
    """Positive and skewed, such as money."""
    LOG = auto()
    """A mean of logarithms, given back as a ratio."""


@lru_cache(maxsize=4096)
def t_reach(families: int, error_rate: float, growth: float, skewed: bool = False) -> float:
    """How many of today's standard errors an interval reaches on each side.

    Skewed values say less about their own variance, so they get half the degrees of freedom.
    """
    return float(stdtrit((families * growth - 1) / (1 + skewed), 1 - error_rate / 2)) / sqrt(growth)


def finite_exp(power: float) -> float:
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
        value = finite_exp(self.value) if self.scale is Scale.LOG else self.value
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        low, high = self.bounds(error_rate, growth)
        return Estimate(value=value, low=low, high=high)

    def bounds(self, error_rate: float, growth: float = 1) -> tuple[float, float]:
        t = t_reach(self.families, error_rate, growth, self.scale is Scale.AMOUNT)
        if self.scale is Scale.SHARE:
            return self._wilson(t, error_rate, growth)
        if self.scale is Scale.COUNT:
            return self._count_score(t)
        reach = t * sqrt(self.variance)
        if self.scale is Scale.LOG:
            return finite_exp(self.value - reach), finite_exp(self.value + reach)
        factor = finite_exp(reach / self.value) if self.value else 1
        return self.value / factor, self.value * factor

    def _wilson(self, t: float, error_rate: float, growth: float) -> tuple[float, float]:
        share = min(max(self.value, 0), 1)
        size: float = self.families
        if self.variance > NO_VARIANCE and 0 < share < 1:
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
        dispersion = self.variance / self.value if self.variance > NO_VARIANCE else 1 / self.families
        pull = t * t * dispersion
        reach = sqrt(pull * self.value + pull * pull / 4)
        return max(self.value + pull / 2 - reach, 0), self.value + pull / 2 + reach


def least_upper_bound(families: int, error_rate: float) -> float:
    """How high a share could be, though it was zero in this many families."""
    if families < MIN_FAMILIES:
        return 1
    return unseen_share(t_reach(families, error_rate, 1), families)


@dataclass
class Percentile:
    """Woodruff's interval: one for the share of values past the percentile, read back on the values' own scale."""

    values: Array
    family: Array
    point: int
    """In percent."""

    @property
    def families(self) -> int:
        return len(np.unique(self.family))

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        if not len(self.values):
            return Estimate(reason="no run was timed")
        value, share = percentiles(self.values.tolist())[self.point], self.point / 100
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        within = Ratio(np.bincount(self.family, self.values <= value), np.bincount(self.family), Scale.SHARE, "")
        variance = max(within.variance, share * (1 - share) / within.total)
        reach = t_reach(self.families, error_rate, growth) * sqrt(variance)
        if share + reach > 1:
            return Estimate(value=value, reason="too few cases to bound this percentile")
        low, high = np.quantile(self.values, (max(share - reach, 0), share + reach), method="inverted_cdf").tolist()
        return Estimate(value=value, low=min(low, value), high=max(high, value))


def unseen_share(t: float, families: int) -> float:
    """The share of families that could differ from all of these, and still not have shown up."""
    return t * t / (families + t * t)
