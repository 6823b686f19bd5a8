"""Holds each arm's figures to the limits that were set for CI."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.smoke_settings import Bounds, SmokeSettings
from reviewbench.smoke.smoke_figures import Summary
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted


@dataclass
class Threshold:
    arm: str
    figure: str
    bound: str
    """at_least or at_most."""
    limit: float
    value: float | None
    passed: bool
    reason: str | None
    """Why it failed, where the value does not show it."""


def with_bounds(
    settings: SmokeSettings, at_least: Mapping[str, object], at_most: Mapping[str, object]
) -> SmokeSettings:
    """The protocol's limits, with these in place of any for the same figure."""
    bounds = {}
    for name, given in (("at_least", at_least), ("at_most", at_most)):
        try:
            bounds[name] = Bounds.model_validate(getattr(settings, name).model_dump() | dict(given))
        except ValidationError as error:
            raise UserError(f"{option(name)}: {explain(error)}") from error
    return settings.model_copy(update=bounds)


def check_thresholds(arms: Mapping[str, Summary], at_least: Bounds, at_most: Bounds) -> list[Threshold]:
    return [
        _check(arm, summary, figure, bound, limit)
        for arm, summary in arms.items()
        for bound, bounds in (("at_least", at_least), ("at_most", at_most))
        for figure, limit in bounds.model_dump(exclude_none=True).items()
    ]


def _check(arm: str, summary: Summary, name: str, bound: str, limit: float) -> Threshold:
    """Nothing passes for want of evidence."""
    value, reason = summary.figures[name].value, summary.figures[name].reason
    if summary.missing:
        reason = f"it lacks {counted(summary.missing, 'run')}"
    elif not summary.completed:
        reason = "no run was completed"
    holds = value is not None and (isclose(value, limit) or (value > limit) == (bound == "at_least"))
    return Threshold(arm, name, bound, limit, value, passed=holds and not reason, reason=reason)
