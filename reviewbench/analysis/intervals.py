"""Intervals for ratios of sums. Findings in one change are not independent, so the unit is the case family."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from math import exp, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.special import stdtrit

Array = NDArray[Any]

ERROR_RATE = 0.05
MIN_FAMILIES = 5
TOO_FEW = f"no interval with fewer than {MIN_FAMILIES} case families"
_NO_VARIANCE = 1e-20


class Figures(BaseModel):
    """The base of everything in a report."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Estimate(Figures):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    """Why the value, or else its interval, is missing."""


class Scale(Enum):
    SHARE = auto()
    COUNT = auto()
    AMOUNT = auto()
    """Positive and skewed, such as money."""
    LOG = auto()
    """A mean of logarithms, given back as a ratio."""


@lru_cache(maxsize=4096)
def t_quantile(families: int, error_rate: float) -> float:
    return float(stdtrit(families - 1, 1 - error_rate / 2))


@dataclass(frozen=True)
class Ratio:
    """A sum over another sum, each held by family."""

    top: Array
    bottom: Array
    scale: Scale
    undefined: str
    """The reason to give when the bottom is nothing."""

    @cached_property
    def total(self) -> float:
        return float(self.bottom.sum())

    @cached_property
    def value(self) -> float:
        return float(self.top.sum()) / self.total

    @cached_property
    def families(self) -> int:
        return int(np.count_nonzero(self.bottom))

    @cached_property
    def shifts(self) -> Array:
        """How the value moves when each family is left out."""
        rest = self.total - self.bottom
        return np.asarray((self.value * self.bottom - self.top) / np.where(rest > 1e-12, rest, np.inf))

    @cached_property
    def variance(self) -> float:
        return float(self.shifts @ self.shifts) * (self.families - 1) / self.families

    def estimate(self, error_rate: float = ERROR_RATE) -> Estimate:
        if not self.families:
            return Estimate(reason=self.undefined)
        value = exp(self.value) if self.scale is Scale.LOG else self.value
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        low, high = self.bounds(error_rate)
        return Estimate(value=value, low=low, high=high)

    def bounds(self, error_rate: float) -> tuple[float, float]:
        t = t_quantile(self.families, error_rate)
        if self.scale is Scale.SHARE:
            return self._wilson(t)
        if self.scale is Scale.COUNT:
            return self._count_score(t)
        reach = t * sqrt(self.variance)
        if self.scale is Scale.LOG:
            return exp(self.value - reach), exp(min(self.value + reach, 700))
        factor = exp(min(reach / self.value, 100)) if self.value else 1
        return self.value / factor, self.value * factor

    def _wilson(self, t: float) -> tuple[float, float]:
        share = min(max(self.value, 0), 1)
        size: float = self.families
        if self.variance > _NO_VARIANCE:
            size = min(share * (1 - share) / self.variance, max(self.total, self.families))
        pull = t * t / size
        reach = sqrt(pull * share * (1 - share) + pull * pull / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return max(min(low, share), 0), min(max(high, share), 1)

    def _count_score(self, t: float) -> tuple[float, float]:
        """Wilson's idea for counts: the variance grows with the mean, so a run of zeros does not look certain."""
        dispersion = self.variance / self.value if self.variance > _NO_VARIANCE else 1 / self.families
        pull = t * t * dispersion
        reach = sqrt(pull * self.value + pull * pull / 4)
        return max(self.value + pull / 2 - reach, 0), self.value + pull / 2 + reach


@dataclass(frozen=True)
class Difference:
    """A challenger's ratio less the baseline's, over the same families."""

    challenger: Ratio
    baseline: Ratio

    @property
    def families(self) -> int:
        return min(self.challenger.families, self.baseline.families)

    @property
    def shifts(self) -> Array:
        return np.asarray(self.challenger.shifts - self.baseline.shifts)

    def estimate(self, error_rate: float = ERROR_RATE) -> Estimate:
        """Joins the two intervals by MOVER, with the correlation that leaving out each family shows."""
        first, second = self.challenger, self.baseline
        if not self.families:
            return Estimate(reason=second.undefined if first.families else first.undefined)
        value = first.value - second.value
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        (first_low, first_high), (second_low, second_high) = first.bounds(error_rate), second.bounds(error_rate)
        return Estimate(
            value=value,
            low=value - self._join(first.value - first_low, second_high - second.value),
            high=value + self._join(first_high - first.value, second.value - second_low),
        )

    @cached_property
    def _correlation(self) -> float:
        first, second = self.challenger, self.baseline
        if min(first.variance, second.variance) <= _NO_VARIANCE:
            return 0
        found = float(first.shifts @ second.shifts) / sqrt(
            (first.shifts @ first.shifts) * (second.shifts @ second.shifts)
        )
        # Arms that agree on every family so far may yet differ on the next, so the correlation is never taken as 1.
        return found * (1 - 2 / self.families) if found > 0 else found

    def _join(self, first: float, second: float) -> float:
        return sqrt(max(first * first + second * second - 2 * self._correlation * first * second, 0))


def ratio_of_amounts(challenger: Ratio, baseline: Ratio, error_rate: float = ERROR_RATE) -> Estimate:
    """A t interval on the log scale."""
    if not challenger.families or not baseline.families:
        return Estimate(reason=baseline.undefined if challenger.families else challenger.undefined)
    if not baseline.value and challenger.value:
        return Estimate(reason="the baseline's is zero")
    value = challenger.value / baseline.value if baseline.value else 1
    if baseline.families < MIN_FAMILIES:
        return Estimate(value=value, reason=TOO_FEW)
    shifts = challenger.shifts / (challenger.value or 1) - baseline.shifts / (baseline.value or 1)
    factor = exp(min(t_quantile(baseline.families, error_rate) * sqrt(shifts @ shifts), 100))
    return Estimate(value=value, low=value / factor, high=value * factor)
