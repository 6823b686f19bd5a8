"""Intervals for a challenger's figure against the baseline's, over the same case families."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.analysis.figures.intervals import (
    ERROR_RATE,
    MIN_FAMILIES,
    NO_VARIANCE,
    TOO_FEW,
    Array,
    Ratio,
    Scale,
    finite_exp,
    t_reach,
    unseen_share,
)

_FARTHEST_MULTIPLE = 100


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
        least_down, least_up = self._least_reach(t_reach(self.families, error_rate, growth))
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
        down, up = _skewed_reach(t, float(shifts @ shifts), -float(shifts @ (shifts * shifts)), 1 - 1 / self.families)
        unseen = min(self.challenger.value, self.baseline.value) * unseen_share(t, self.families)
        return max(down, unseen), max(up, unseen)

    def _correlation(self) -> float:
        first, second = self.challenger, self.baseline
        if min(first.variance, second.variance) <= NO_VARIANCE:
            return 1 if max(first.variance, second.variance) <= NO_VARIANCE else 0
        return float(first.shifts @ second.shifts) / sqrt(first.spread * second.spread)


class Quotient(Contrast):
    """For amounts, which are above zero on every case."""

    @property
    def shifts(self) -> Array:
        """On the log scale."""
        ours, theirs = self.challenger, self.baseline
        return np.asarray(ours.shifts / (ours.value or 1) - theirs.shifts / (theirs.value or 1))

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
        shifts = self.shifts
        factor = finite_exp(t_reach(self.families, error_rate, growth, skewed=True) * sqrt(shifts @ shifts))
        return Estimate(value=value, low=value / factor, high=value * factor)


class Multiple:
    """How many times as many things the challenger counts as the baseline, with Fieller's interval.

    The interval holds each k for which Σ(ours − k × theirs) over the families could be zero.
    """

    def __init__(self, ours: Array, theirs: Array, undefined: str) -> None:
        self.ours, self.theirs, self.undefined = ours, theirs, undefined
        self.total, self.baseline_total = float(ours.sum()), float(theirs.sum())
        self.value = self.total / self.baseline_total if self.baseline_total else 0.0
        bearing = (ours + theirs) > 0
        self.families = int(np.count_nonzero(bearing))
        b, a = ours[bearing] - self.total / max(self.families, 1), theirs[bearing]
        a = a - self.baseline_total / max(self.families, 1)
        self._squares = float(b @ b), float(b @ a), float(a @ a)
        self._cubes = float(b * b @ b), float(b * b @ a), float(a * a @ b), float(a * a @ a)

    @property
    def shifts(self) -> Array:
        return np.asarray((self.value * self.theirs - self.ours) / np.maximum(self.baseline_total - self.theirs, 1e-9))

    def estimate(self, error_rate: float = ERROR_RATE, growth: float = 1) -> Estimate:
        value = self.value
        if not self.baseline_total:
            return Estimate(reason=self.undefined)
        if self.families < MIN_FAMILIES:
            return Estimate(value=value, reason=TOO_FEW)
        t = t_reach(self.families, error_rate, growth)
        unseen, farthest = unseen_share(t, self.families), _FARTHEST_MULTIPLE * max(value, 1)
        low = _edge(lambda k: self._could_be(k, t), max(value * (1 - unseen), 0), 0)
        high = _edge(lambda k: self._could_be(k, t), max(value / (1 - unseen), unseen), farthest)
        return Estimate(value=value, low=low, high=high if high < farthest else None)

    def _could_be(self, k: float, t: float) -> bool:
        (bb, ba, aa), (bbb, bba, baa, aaa) = self._squares, self._cubes
        squares, cubes = bb - k * (2 * ba - k * aa), bbb - k * (3 * bba - k * (3 * baa - k * aaa))
        # Rounding leaves a trace of variance where there is none, and its skew could be anything.
        if squares < 1e-9 * (bb + k * k * aa):
            squares = 0
        down, up = _skewed_reach(t, squares, cubes, self.families / (self.families - 1))
        return -up <= self.total - k * self.baseline_total <= down


def _edge(is_inside: Callable[[float], bool], near: float, far: float) -> float:
    """Where an interval ends, going outward from `near`, which it reaches at least."""
    if not is_inside(near):
        return near
    if is_inside(far):
        return far
    while abs(far - near) > 1e-6 * max(near, 1):
        middle = (near + far) / 2
        near, far = (middle, far) if is_inside(middle) else (near, middle)
    return far


def _skewed_reach(t: float, squares: float, cubes: float, correction: float) -> tuple[float, float]:
    """How far a score interval reaches down and up, from the sums of the families' deviations squared and cubed."""
    if squares <= NO_VARIANCE:
        return 0, 0
    lean = t * t * cubes / squares / 2
    reach = sqrt(lean * lean + t * t * squares * correction)
    return reach - lean, reach + lean
