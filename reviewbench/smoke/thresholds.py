"""Holds each arm's figures to the limits that were set for CI."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isclose

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.smoke_settings import Bounds
from reviewbench.smoke.smoke_figures import Summary
from reviewbench.support.errors import UserError
from reviewbench.support.phrases import counted, excerpt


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


def overridden(bounds: Bounds, options: Iterable[str], option_name: str) -> Bounds:
    """Each option reads FIGURE=NUMBER."""
    values = bounds.model_dump()
    for option in options:
        name, equals, number = option.partition("=")
        if not equals:
            raise UserError(f"{option_name} {excerpt(option)}: write FIGURE=NUMBER, such as flags=0.8.")
        values[name.strip()] = number.strip()
    try:
        return Bounds.model_validate(values)
    except ValidationError as error:
        raise UserError(f"{option_name}: {explain(error)}") from error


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
