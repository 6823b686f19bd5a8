"""A figure as reports hold it, and the percentiles of a set of values. Quick to import, since `smoke` uses it too."""

from collections.abc import Sequence
from statistics import quantiles

from pydantic import BaseModel, ConfigDict


class Figures(BaseModel):
    """The base of everything in a report."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Figure(Figures):
    value: float | None = None
    reason: str | None = None
    """Why the value, or else its interval, is missing."""


class Estimate(Figure):
    low: float | None = None
    high: float | None = None


def percentiles(values: Sequence[float]) -> dict[int, float]:
    """Every fifth, from 0 to 100. One that falls between two values is interpolated."""
    inner = quantiles(values, n=20, method="inclusive") if len(values) > 1 else [values[0]] * 19
    return dict(zip(range(0, 101, 5), [min(values), *inner, max(values)], strict=True))
