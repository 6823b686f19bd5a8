"""Whether a change in what an arm finds is beyond what repetition and the matcher's errors explain."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

import numpy as np

from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Array
from reviewbench.analysis.figures.paired_intervals import Multiple
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.regression.judged_cases import Point, Worth
from reviewbench.regression.recognition import RerunCase
from reviewbench.support.phrases import counted
from reviewbench.support.units import percent

_MATCHER_MISSES = 0.1
"""The share of true findings that the matcher is always allowed to have missed, if as many are unknown."""

_TOO_GREAT_TO_PASS = 0.5
"""A loss of this share never passes for want of proof."""


class CheckOutcome(StrEnum):
    PASSED = "passed"
    REGRESSED = "regressed"
    UNDECIDED = "undecided"


class GateRuling(NamedTuple):
    outcome: CheckOutcome
    reasons: list[str]
    credit: float
    """How many unknown findings were taken as true."""


class Counts(NamedTuple):
    """By family: the sum over its cases of what a run says, on average."""

    before: Array
    now: Array


def counts_of(cases: Sequence[RerunCase], worth: Worth) -> Counts:
    def mean(runs: Iterable[frozenset[Point]]) -> float:
        return fmean(sum(point.worth is worth for point in points) for points in runs)

    return Counts(
        _by_family(cases, lambda case: mean(run.points for run in case.judged.runs)),
        _by_family(cases, lambda case: mean(run.points for run in case.runs)),
    )


def unknown_by_family(cases: Sequence[RerunCase]) -> Array:
    return _by_family(cases, lambda case: fmean(len(run.unknown) for run in case.runs))


def rule_on(cases: Sequence[RerunCase], serious_lost: int, settings: CheckSettings) -> GateRuling:
    true, credit = counts_of(cases, Worth.TRUE), _credit(cases)
    kept = Multiple(true.now + credit, true.before, "")
    # Each test takes one side of an interval, so the two together keep to the error rate.
    highest = kept.estimate(settings.error_rate).high
    known_loss = 1 - float(true.now.sum() / true.before.sum()) if true.before.any() else 0
    reasons = []
    if highest is not None and highest < 1 and 1 - kept.value > settings.max_loss:
        reasons.append(f"{_fewer(known_loss)}, which is more than chance or the matcher's errors explain.")
    if rise := _rise_in_false_claims(cases, settings):
        reasons.append(f"It makes {rise:.2f} more known false claims in a review, which is more than chance explains.")
    if settings.max_serious_lost is not None and serious_lost > settings.max_serious_lost:
        reasons.append(
            f"It has lost {counted(serious_lost, 'serious defect')}, and the limit is {settings.max_serious_lost}."
        )
    if reasons:
        outcome = CheckOutcome.REGRESSED
    elif doubt := _too_little(true, known_loss, settings):
        outcome, reasons = CheckOutcome.UNDECIDED, [doubt]
    else:
        outcome, reasons = CheckOutcome.PASSED, [_why_it_passed(known_loss, credit, settings)]
    return GateRuling(outcome, reasons, float(credit.sum()))


def _credit(cases: Sequence[RerunCase]) -> Array:
    """How many of the unknown findings to take as true, by family.

    People judged all that the stored runs said. A new run of the same arm would say some true things that nobody has
    judged, and others in words that the matcher misses. So unknown findings count as true at the rate at which the
    stored ones were, but only up to what a stored run would have lacked if the study had not held it.
    """

    def stored(among: Callable[[RerunCase, Point], bool]) -> float:
        return sum(fmean(sum(among(case, p) for p in run.points) for run in case.judged.runs) for case in cases)

    said = stored(lambda case, point: True)
    true = stored(lambda case, point: point.worth is Worth.TRUE)
    novel = stored(lambda case, point: point in case.judged.raised_once)
    novel_and_true = stored(lambda case, point: point.worth is Worth.TRUE and point in case.judged.raised_once)
    unknown = unknown_by_family(cases)
    if not (true and unknown.any()):
        return np.zeros_like(unknown)
    rate = max(true / said, novel_and_true / novel if novel else 0)
    most = novel_and_true + _MATCHER_MISSES * true
    return np.asarray(unknown * min(rate, most / unknown.sum()))


def _rise_in_false_claims(cases: Sequence[RerunCase], settings: CheckSettings) -> float | None:
    false = counts_of(cases, Worth.FALSE)
    rise = float(false.now.sum() - false.before.sum()) / len(cases)
    if rise <= settings.max_more_false:
        return None
    # This way round, it is defined for an arm that made no false claim before.
    highest = Multiple(false.before, false.now, "").estimate(settings.error_rate).high
    return rise if highest is not None and highest < 1 else None


def _too_little(true: Counts, known_loss: float, settings: CheckSettings) -> str | None:
    if (families := int(np.count_nonzero(true.before))) < MIN_FAMILIES:
        return (
            f"The stored runs made a true finding on {families} of these cases, counting a family of cases as one. "
            f"It takes {MIN_FAMILIES} to tell a loss from chance, so check more cases."
        )
    if known_loss >= _TOO_GREAT_TO_PASS and known_loss > settings.max_loss:
        return (
            f"{_fewer(known_loss)}, but this study has too few cases or verdicts to tell whether that is a real loss. "
            "Have people rate a follow-up study."
        )
    return None


def _why_it_passed(known_loss: float, credit: Array, settings: CheckSettings) -> str:
    if known_loss < 1e-9:
        return "It makes at least as many true findings as before."
    if known_loss <= settings.max_loss:
        return f"{_fewer(known_loss)}, and up to {percent(settings.max_loss)} is allowed."
    if credit.any():
        return f"{_fewer(known_loss)}. Chance and its new findings, some of which may be true, can explain that."
    return f"{_fewer(known_loss)}, which chance can explain."


def _fewer(loss: float) -> str:
    return f"It makes {percent(loss)} fewer findings that are known to be true"


def _by_family(cases: Sequence[RerunCase], value: Callable[[RerunCase], float]) -> Array:
    numbers: dict[object, int] = {}
    families = [numbers.setdefault(case.judged.family or case.judged.id, len(numbers)) for case in cases]
    return np.bincount(families, [value(case) for case in cases])
